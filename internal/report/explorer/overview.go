package explorer

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bergfs/bergfs/internal/base/intmath"
	"github.com/bergfs/bergfs/internal/base/secret"
	"github.com/bergfs/bergfs/internal/report/history"
	"github.com/bergfs/bergfs/internal/table"
	"github.com/bergfs/bergfs/internal/table/names"
)

// maxCommits keeps the timeline below the height that browsers can scroll.
const maxCommits = 50_000

// An overview is the part "table". It comes from the metadata file alone.
type overview struct {
	Page          string         `json:"page"` // the version of the page that can read these parts
	Name          string         `json:"name"`
	Path          string         `json:"path"`
	FormatVersion int            `json:"formatVersion"`
	UUID          string         `json:"uuid"`
	Location      string         `json:"location"`
	MetadataFile  string         `json:"metadataFile"`
	Updated       int64          `json:"updated"`
	Properties    [][2]string    `json:"properties"`
	Refs          []ref          `json:"refs"`
	Commits       list[commit]   `json:"commits"` // children before their parent
	Log           list[logEntry] `json:"log"`     // the snapshot log, newest first
	CurrentSchema int            `json:"currentSchema"`
	Withheld      bool           `json:"withheld,omitempty"` // the other parts hold no values of rows

	Expirable      int     `json:"expirable"` // snapshots
	ExpirableBytes float64 `json:"expirableBytes"`
}

type ref struct {
	Name     string `json:"name"`
	Dir      string `json:"dir"` // within the table's directory
	IsTag    bool   `json:"isTag"`
	Snapshot string `json:"snapshot"`
}

// A logEntry says that main moved to a snapshot.
type logEntry struct {
	Time     int64  `json:"time"`
	Snapshot string `json:"snapshot"`
}

// A commit has the counts of its writer's summary, where that has them.
type commit struct {
	ID        string   `json:"id"`
	Parent    string   `json:"parent,omitempty"`
	Seq       int64    `json:"seq"`
	Time      int64    `json:"time"`
	Operation string   `json:"operation,omitempty"`
	Schema    int      `json:"schema"`
	Notes     []string `json:"notes,omitempty"`

	Effect  effect `json:"effect"`
	Rows    *int64 `json:"rows,omitempty"`
	Files   *int64 `json:"files,omitempty"`
	Bytes   *int64 `json:"bytes,omitempty"`
	Deletes *int64 `json:"deletes,omitempty"`
}

func (t *Table) overview() overview {
	o := overview{
		Page:          pageVersion(),
		Name:          strings.Join(t.Name, "."),
		Path:          t.Path,
		FormatVersion: t.FormatVersion,
		UUID:          t.UUID,
		Location:      secret.Locations(t.Location),
		MetadataFile:  secret.Locations(t.MetadataLocation),
		Updated:       t.LastUpdated.UnixMilli(),
		Properties:    properties(t.Properties),
		Refs:          []ref{},
		CurrentSchema: t.CurrentSchemaID,
	}
	if o.Name == "" {
		o.Name = path.Base(o.Location)
	}
	for _, name := range slices.Sorted(maps.Keys(t.Refs)) {
		r, dir := t.Refs[name], "branches/"
		if r.IsTag {
			dir = "tags/"
		}
		o.Refs = append(o.Refs, ref{name, dir + names.Escape(name), r.IsTag, formatID(r.SnapshotID)})
	}
	commits := history.Of(t.Metadata)
	expiry := history.ExpiryOf(t.Metadata, commits)
	o.Expirable, o.ExpirableBytes = expiry.Snapshots, expiry.Bytes
	effects := summaryEffects(commits)
	for _, c := range commits {
		limit := maxCommits
		if c.IsNamed() {
			limit = len(t.Snapshots)
		}
		o.Commits.add(limit, func() commit { return t.commit(c, effects[c.ID]) })
	}
	for _, e := range slices.Backward(table.SortLog(t.SnapshotLog)) {
		o.Log.add(maxCommits, func() logEntry { return logEntry{e.Time.UnixMilli(), formatID(e.SnapshotID)} })
	}
	return o
}

func (t *Table) commit(c *history.Commit, e effect) commit {
	out := commit{
		ID:        formatID(c.ID),
		Seq:       c.Seq,
		Time:      c.Time.UnixMilli(),
		Operation: shorten(c.Operation),
		Schema:    t.SchemaOf(c.Snapshot).ID,
		Notes:     c.Notes(),
		Effect:    e,
		Rows:      c.Counter("total-records"),
		Files:     c.Counter("total-data-files"),
		Bytes:     c.Counter("total-files-size"),
		Deletes:   sum(c.Counter("total-position-deletes"), c.Counter("total-equality-deletes")),
	}
	if c.ParentID != nil {
		out.Parent = formatID(*c.ParentID)
	}
	return out
}

// sum is nil if neither number was recorded.
func sum(a, b *int64) *int64 {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	return new(intmath.AddCount(*a, *b))
}
