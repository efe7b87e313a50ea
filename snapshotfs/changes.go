package snapshotfs

import (
	"cmp"
	"context"
	"io/fs"
	"slices"
	"time"

	"github.com/bergfs/bergfs/internal/table"
)

const (
	addedName   = "added"
	removedName = "removed"
	summaryName = "summary.json"
)

var (
	_ Dir = changesDir{}
	_ Dir = pairDir{}
	_ Dir = livePairDir{}
)

// changedRows are the two data directories of a pair.
var changedRows = map[string]func(*table.Changes) *table.ChangedRows{
	addedName:   (*table.Changes).Added,
	removedName: (*table.Changes).Removed,
}

// A changesDir is changes/. It lists each commit, and looks up any pair.
type changesDir struct{ nodePath }

func (d changesDir) List(ctx context.Context) ([]Entry, error) {
	v, err := d.version(ctx)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, 0, len(v.Snapshots))
	for _, s := range v.Snapshots {
		name, ok := v.CommitRange(s)
		if !ok {
			continue
		}
		dir, err := d.open(v, name)
		if err != nil {
			return nil, err
		}
		entries = append(entries, Entry{Name: name, Type: fs.ModeDir, ID: dir.ID()})
	}
	return slices.Compact(sortEntries(entries)), nil
}

func (d changesDir) Lookup(ctx context.Context, name string) (Node, error) {
	dir, err := table.Find(ctx, d.table.live, func(v *table.Version) (Dir, error) { return d.open(v, name) })
	if err != nil {
		return nil, d.reject(name, err)
	}
	return dir, nil
}

func (d changesDir) open(v *table.Version, name string) (Dir, error) {
	c, err := v.Changes(name)
	switch {
	case err != nil:
		return nil, err
	case c.Live:
		return livePairDir{d.child(name), name}, nil
	}
	return pairDir{d.child(name), c}, nil
}

// A pairDir is changes/<from>..<to> for two fixed states.
type pairDir struct {
	nodePath
	changes *table.Changes
}

func (d pairDir) ID() uint64                { return inode(d.changes.Identity().Text(d.path)) }
func (d pairDir) TTL() time.Duration        { return Forever }
func (d pairDir) Stat(context.Context) Attr { return Attr{Mode: dirMode, ModTime: d.modTime()} }
func (d pairDir) modTime() time.Time        { return cmp.Or(d.changes.Time(), sharedTime) }

func (d pairDir) children() children {
	c := children{summaryName: summaryFile{d}, pairGuard: guardFile{d.child(pairGuard), pairGuardText}}
	for name, rows := range changedRows {
		c[name] = &dataDir{d.child(name), rows(d.changes)}
	}
	return c
}

func (d pairDir) List(ctx context.Context) ([]Entry, error) {
	if err := d.checkAccess(ctx); err != nil {
		return nil, err
	}
	return d.children().list(), nil
}

func (d pairDir) Lookup(_ context.Context, name string) (Node, error) {
	return d.children().lookup(name)
}

// A livePairDir is changes/<from>..<to> where a commit can move an end.
type livePairDir struct {
	nodePath
	name string
}

func (d livePairDir) children(ctx context.Context) (children, error) {
	v, err := d.version(ctx)
	if err != nil {
		return nil, err
	}
	now, err := v.Changes(d.name)
	if err != nil {
		return nil, d.reportBadName(err)
	}
	c := pairDir{d.nodePath, now}.children()
	for name, rows := range changedRows {
		c[name] = &liveDir{nodePath: d.child(name), rowsIn: func(v *table.Version) (table.RowSet, error) {
			changes, err := v.Changes(d.name)
			if err != nil {
				return nil, err
			}
			return rows(changes), nil
		}}
	}
	return c, nil
}

func (d livePairDir) Lookup(ctx context.Context, name string) (Node, error) {
	return lookupChild(ctx, d, name)
}

func (d livePairDir) List(ctx context.Context) ([]Entry, error) {
	return listChildren(ctx, d)
}
