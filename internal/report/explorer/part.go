package explorer

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/secret"
	"github.com/bergfs/bergfs/internal/table"
	"github.com/bergfs/bergfs/internal/table/names"
)

// A Table is one version of a table, as a tree holds it.
type Table struct {
	*iceberg.Table
	Source
	Name []string // in its catalog; empty if the source is this table alone
	Path string   // of its directory in the tree
}

// A Source is what the tree knows of a table, and keeps.
type Source interface {
	Manifests(context.Context, *iceberg.Snapshot) ([]table.Manifest, error)
	Planner() iceberg.Planner

	// FileName is the name that a snapshot's directory gives a task.
	FileName(*iceberg.Snapshot, iceberg.Task) string

	// Remember returns the survey of a snapshot. It calls build if it has none,
	// or only one from before that keep rejects.
	Remember(ctx context.Context, s *iceberg.Snapshot, keep func(*Survey) bool, build func(context.Context) (*Survey, error)) (*Survey, error)

	// rememberEvolution calls build once for each version of the table, unless that meets a failure.
	rememberEvolution(ctx context.Context, build func(context.Context) *evolution) (*evolution, error)

	// CommitChanges compares a snapshot with its parent. It returns nil if that has expired.
	CommitChanges(*iceberg.Snapshot) (*table.Changes, error)
	Cache() *cache.Cache
}

type partKind string

const (
	tableKind     partKind = "table"
	evolutionKind partKind = "evolution"
	schemaKind    partKind = "schema"
	snapshotKind  partKind = "snapshot"
	filesKind     partKind = "files"
	findKind      partKind = "find"
	changesKind   partKind = "changes"
	changesByKind partKind = "changes-by"
)

// A Part names one piece of the page's data.
type Part struct {
	kind           partKind
	id             int64 // of a schema or a snapshot
	manifest, page int
	key            int    // the field id of the column that pairs changed rows
	search         string // as it was typed
}

// ParseScriptName returns the part in the script of that name. Each has one spelling.
func ParseScriptName(name string) (Part, bool) {
	if len(name) > names.Max { // A URL may be far longer, and each word of a search is tried on every file.
		return Part{}, false
	}
	fields := append(strings.Split(name, "."), "", "", "")
	// What is malformed comes out as something else, and so fails the last test.
	number := func(i int) int {
		n, _ := strconv.ParseUint(fields[i], 10, 24)
		return int(n)
	}
	p := Part{kind: partKind(fields[0])}
	p.id, _ = strconv.ParseInt(fields[1], 10, 64)
	switch p.kind {
	case filesKind:
		p.manifest, p.page = number(2), number(3)
	case findKind:
		search, _ := base64.RawURLEncoding.DecodeString(fields[3])
		p.page, p.search = number(2), string(search)
	case changesByKind:
		p.key = number(2)
	}
	return p, p.String()+".js" == name
}

func (p Part) String() string {
	switch p.kind {
	case evolutionKind:
		return string(p.kind)
	case schemaKind, snapshotKind, changesKind:
		return fmt.Sprintf("%s.%d", p.kind, p.id)
	case changesByKind:
		return fmt.Sprintf("%s.%d.%d", p.kind, p.id, p.key)
	case filesKind:
		return fmt.Sprintf("%s.%d.%d.%d", p.kind, p.id, p.manifest, p.page)
	case findKind:
		return fmt.Sprintf("%s.%d.%d.%s", p.kind, p.id, p.page, base64.RawURLEncoding.EncodeToString([]byte(p.search)))
	}
	return string(tableKind)
}

// Script returns the script that hands a part to the page. There is one even
// with an error: it holds what could be had, and the error's text.
func (t *Table) Script(ctx context.Context, p Part) ([]byte, error) {
	data, err := t.load(ctx, p)
	return p.script(data, err), err
}

// Failure returns the script of a part whose table could not be loaded.
func (p Part) Failure(err error) []byte { return p.script(nil, err) }

func (p Part) script(data any, err error) []byte {
	return fmt.Appendf(nil, "bergfs(%q, %s);\n", p, encode(data, err))
}

// encode escapes <, > and &, so its result may stand inside a script element.
func encode(data any, err error) []byte {
	envelope := struct {
		Data  any    `json:"data"`
		Error string `json:"error,omitempty"`
	}{Data: data}
	if err != nil {
		envelope.Error = secret.Locations(err.Error())
	}
	encoded, _ := json.Marshal(envelope) // Parts hold only text, finite numbers and booleans.
	return encoded
}

func (t *Table) load(ctx context.Context, p Part) (any, error) {
	switch p.kind {
	case tableKind:
		return t.overview(), nil
	case evolutionKind:
		return t.rememberEvolution(ctx, t.evolution)
	case schemaKind:
		return t.columns(p.id)
	}
	s := t.Snapshot(p.id)
	if s == nil {
		return nil, fault.Errorf("the table has no snapshot %d", p.id).WithRemedy("if it has just expired, reload the page")
	}
	switch p.kind {
	case snapshotKind:
		return t.snapshot(ctx, s)
	case findKind:
		return t.find(ctx, s, p.search, p.page)
	case changesKind:
		return t.changedRows(ctx, s, nil)
	case changesByKind:
		return t.changedRows(ctx, s, []int{p.key})
	}
	return t.files(ctx, s, p.manifest, p.page)
}

// A list is the first items of something that may be long.
type list[T any] struct {
	Items []T `json:"items,omitempty"`
	Count int `json:"count"`
}

// add counts an item, and makes it only if the list has fewer than limit.
func (l *list[T]) add(limit int, item func() T) {
	if l.Count++; len(l.Items) < limit {
		l.Items = append(l.Items, item())
	}
}
