package snapshotfs

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bergfs/bergfs/catalog"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/table"
	"github.com/bergfs/bergfs/internal/table/names"
	"github.com/bergfs/bergfs/internal/table/watch"
)

const namespaceSuffix = ".namespace"

// A namespaceDir is a directory of tables and other namespaces.
type namespaceDir struct {
	nodePath
	name    []string
	members *watch.Value[members]

	mu     sync.Mutex
	opened map[string]openedMember // by file name; they hold what the catalog said of them

	// Why the catalog would not load this name as a table, if it refused. See probe.
	tableRefusal error
}

var _ Dir = (*namespaceDir)(nil)

// members is one listing of a namespace.
type members struct {
	entries []Entry
	byName  map[string]member
	refusal error // why the namespace may not be listed
	partial bool  // the catalog may have names beyond these
}

type member struct {
	name    string // as the catalog has it
	isTable bool
}

type openedMember struct {
	member
	dir    Dir
	probed time.Time // when it was found, if that was without a listing
}

func newNamespaceDir(at nodePath, name []string) *namespaceDir {
	n := &namespaceDir{nodePath: at, name: name, opened: map[string]openedMember{}}
	n.members = watch.New(at.tree.source.Watches, n.load, checkObserver{at})
	return n
}

func (n *namespaceDir) TTL() time.Duration { return n.members.TTL() }

// Table fails for a name that the catalog refuses both as a table and as a namespace.
func (n *namespaceDir) Table(ctx context.Context) (*table.Table, error) {
	if _, err := n.members.Get(ctx); err != nil {
		return nil, err
	}
	return nil, n.fail(ctx, n.tableRefusal)
}

func (n *namespaceDir) List(ctx context.Context) ([]Entry, error) {
	m, err := n.members.Get(ctx)
	if err != nil {
		return nil, err
	}
	if m.refusal != nil {
		return nil, n.fail(ctx, cmp.Or(n.tableRefusal, m.refusal))
	}
	return m.entries, nil
}

func (n *namespaceDir) Lookup(ctx context.Context, name string) (Node, error) {
	all, err := n.members.Get(ctx)
	if err != nil {
		return nil, err
	}
	m, ok := all.byName[name]
	if !ok {
		if all.partial {
			if node, err := n.lookupUnlisted(ctx, name); !errors.Is(err, ErrNoEntry) {
				return node, err
			}
		}
		return n.lookupOtherCase(all, name)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if o, ok := n.opened[name]; ok && o.member == m {
		return o.dir, nil
	}
	var dir Dir
	if full := append(slices.Clip(n.name), m.name); m.isTable {
		dir = newTableDir(n.child(name), full)
	} else {
		dir = newNamespaceDir(n.child(name), full)
	}
	n.opened[name] = openedMember{member: m, dir: dir}
	return dir, nil
}

// lookupOtherCase answers a name that one member has in another letter case. The
// answer is a link, since a directory must not have two paths.
func (n *namespaceDir) lookupOtherCase(all *members, name string) (Node, error) {
	var fits []string
	for _, e := range all.entries {
		if strings.EqualFold(e.Name, name) {
			fits = append(fits, e.Name)
		}
	}
	switch {
	case len(fits) == 0 || isProbe(name):
		return nil, ErrNoEntry
	case n.tree.replaced.covers(n.child(name).path): // the readers of a dropped table must not get another's rows
		return nil, ErrNoEntry
	case len(fits) > 1:
		return nil, n.reject(name, &table.NameError{Kind: ErrNoEntry, Reason: fault.Errorf("%q could be any of %s", name, strings.Join(fits, ", ")).
			WithRemedy("use the letter case of one of them")})
	}
	return link{n.child(name), fits[0]}, nil
}

func (n *namespaceDir) load(ctx context.Context, known *members) (*members, error) {
	listing, err := n.tree.source.Catalog.List(ctx, n.name)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return &members{refusal: err, partial: true}, nil
	case errors.Is(err, catalog.ErrNotFound) && known != nil && len(n.name) == 0:
		return nil, fault.Opaque(err) // A source cannot be dropped, only be out of reach.
	case err != nil:
		return nil, err
	}
	n.warnAll(listing.Warnings)
	all := &members{byName: nameMembers(listing.Namespaces, listing.Tables)}
	// To a login that may not list, some catalogs show nothing in place of a refusal.
	all.partial = len(listing.Warnings) > 0 || len(all.byName) == 0
	for name, m := range all.byName {
		e := n.dirEntry(name)
		if m.isTable {
			e.ID = tableID(n.child(name))
		}
		all.entries = append(all.entries, e)
	}
	sortEntries(all.entries)

	n.mu.Lock()
	defer n.mu.Unlock()
	for name, o := range n.opened {
		if m, ok := all.byName[name]; ok && m != o.member || !ok && !all.partial {
			delete(n.opened, name)
			n.tree.replaced.add(n.child(name).path)
			n.tree.problems.forgetStale(n.child(name).path)
		}
	}
	return all, nil
}

// nameMembers gives every member a file name of its own. A namespace yields to
// a table, and takes the suffix as often as it must to displace nobody else.
func nameMembers(namespaces, tables []string) map[string]member {
	byName := make(map[string]member, len(namespaces)+len(tables))
	for _, name := range tables {
		byName[names.Escape(name)] = member{name, true}
	}
	var displaced []string
	for _, space := range namespaces {
		if name := names.Escape(space); byName[name].isTable {
			displaced = append(displaced, space)
		} else {
			byName[name] = member{name: space}
		}
	}
	for _, space := range displaced {
		name := names.Escape(space)
		for taken := true; taken; _, taken = byName[name] {
			name = names.Fit(name + namespaceSuffix)
		}
		byName[name] = member{name: space}
	}
	return byName
}
