package snapshotfs

import (
	"cmp"
	"context"
	"io/fs"
	"slices"
	"time"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/views"
	"github.com/bergfs/bergfs/resolve"
	"github.com/bergfs/bergfs/storage"
)

const (
	addedName   = "added"
	removedName = "removed"
	summaryName = "summary.json"
)

var (
	_ Dir  = changesDir{}
	_ Dir  = (*diffDir)(nil)
	_ Dir  = liveDiffDir{}
	_ File = summaryFile{}
)

// A changesDir is changes/. It lists each commit, and looks up any pair.
type changesDir struct{ part }

func (d changesDir) List(ctx context.Context) ([]Entry, error) {
	v, err := d.version(ctx)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, 0, len(v.Snapshots))
	for _, s := range v.Snapshots {
		name, ok := commitName(v.Metadata, s)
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
	dir, err := d.findByID(ctx, func(v *version) (Dir, error) { return d.open(v, name) })
	if err != nil {
		return nil, d.refuse(name, err)
	}
	return dir, nil
}

func (d changesDir) open(v *version, name string) (Dir, error) {
	p, err := v.pair(name)
	switch {
	case err != nil:
		return nil, err
	case p.live:
		return liveDiffDir{d.sub(name), name}, nil
	}
	return newDiffDir(d.child(name), p), nil
}

// A diffDir is changes/<from>..<to> for two fixed states.
type diffDir struct {
	place
	pair
	id      uint64
	content digest
}

func newDiffDir(at place, p pair) *diffDir {
	shows := p.shows()
	return &diffDir{at, p, digestOf(at.path, shows).inode(), digestOf(p.to.shape.digest, shows)}
}

func (d *diffDir) ID() uint64                { return d.id }
func (d *diffDir) TTL() time.Duration        { return Forever }
func (d *diffDir) Stat(context.Context) Attr { return Attr{Mode: dirMode, ModTime: d.modTime()} }

func (d *diffDir) modTime() time.Time {
	if s := cmp.Or(d.to.snapshot, d.from.snapshot); s != nil {
		return s.Time
	}
	return sharedTime
}

func (d *diffDir) children() children {
	return children{addedName: d.side(addedName), removedName: d.side(removedName), summaryName: summaryFile{d}}
}

func (d *diffDir) List(context.Context) ([]Entry, error) { return d.children().list(), nil }

func (d *diffDir) Lookup(_ context.Context, name string) (Node, error) {
	return d.children().lookup(name)
}

// compare finds the files that may hold the rows by which the states differ,
// with the planner's warnings. It reads manifests, and no rows.
func (d *diffDir) compare(ctx context.Context, planner iceberg.Planner) (*resolve.Changes, []string, error) {
	if err := cmp.Or(d.from.broken, d.to.broken); err != nil {
		return nil, nil, err
	}
	from, to, err := planner.PlanPair(ctx, d.from.snapshot, d.to.snapshot)
	if err != nil {
		return nil, nil, err
	}
	view := d.tree.resolver.View(planner.Table, d.schema())
	return view.Changes(from.Tasks, to.Tasks), slices.Concat(from.Warnings, to.Warnings), nil
}

func (d *diffDir) schema() *iceberg.Schema { return resolve.ChangesSchema(d.from.schema, d.to.schema) }

// side returns added or removed.
func (d *diffDir) side(name string) *dataDir {
	return &dataDir{
		place:   d.child(name),
		id:      digestOf(d.id, name).inode(),
		modTime: d.modTime(),
		schema:  d.schema(),
		content: digestOf(d.content, name),
		source:  side{d, name == addedName},
	}
}

// A side is the rows that one state of a pair has beyond those of the other.
type side struct {
	dir   *diffDir
	added bool
}

// A sideListing keeps a side's view with its files. Were they cached apart, a
// tight budget would have each evict the other at every stat.
type sideListing struct {
	*listing
	view *resolve.View
}

func (s side) load(ctx context.Context, content digest) (sideListing, error) {
	// The view reads through the table's store, which a newer version replaces.
	type key struct {
		content digest
		table   *iceberg.Table
	}
	planner := s.dir.to.shape.planner(nil)
	return cache.Memo(ctx, s.dir.tree.cache, key{content, planner.Table}, func(ctx context.Context) (sideListing, int64, error) {
		c, warnings, err := s.dir.compare(ctx, planner)
		if err != nil {
			return sideListing{}, 0, err
		}
		own := c.Removed
		if s.added {
			own = c.Added
		}
		l := newListing(&iceberg.Plan{Tasks: own.Tasks, Warnings: warnings}, own.View.ID)
		// The view holds the files of both sides, and the table's metadata.
		held := tasksFootprint(c.Added.Tasks) + tasksFootprint(c.Removed.Tasks) + int64(len(planner.Table.JSON))
		return sideListing{l, own.View}, l.footprint() + held, nil
	})
}

func (s side) list(ctx context.Context, content digest) (*listing, error) {
	l, err := s.load(ctx, content)
	return l.listing, err
}

func (s side) view(ctx context.Context, content digest) (*resolve.View, error) {
	l, err := s.load(ctx, content)
	return l.view, err
}

// A summaryFile is summary.json. Counting may read every changed row, so it
// waits for Open, and the file has one size whatever the counts.
type summaryFile struct{ dir *diffDir }

func (f summaryFile) ID() uint64 { return digestOf(f.dir.content, summaryName, views.Version).inode() }

func (f summaryFile) render(added, removed int64) ([]byte, error) {
	from, to := f.dir.from, f.dir.to
	return views.Summary(views.State{Snapshot: from.snapshot, Schema: from.schema}, views.State{Snapshot: to.snapshot, Schema: to.schema}, added, removed)
}

func (f summaryFile) Stat(ctx context.Context) Attr {
	text, err := f.render(0, 0)
	if err != nil {
		return f.dir.child(summaryName).guess(ctx, err, f.dir.modTime())
	}
	return Attr{Mode: fileMode, Size: int64(len(text)), ModTime: f.dir.modTime()}
}

func (f summaryFile) Open(ctx context.Context) (storage.Object, error) {
	type key digest
	text, err := cache.Memo(ctx, f.dir.tree.cache, key(f.dir.content), func(ctx context.Context) ([]byte, int64, error) {
		c, _, err := f.dir.compare(ctx, f.dir.to.shape.planner(nil))
		if err != nil {
			return nil, 0, err
		}
		added, removed, err := c.Count(ctx)
		if err != nil {
			return nil, 0, err
		}
		text, err := f.render(added, removed)
		return text, int64(cap(text)), err
	})
	return f.dir.child(summaryName).opened(ctx, storage.Bytes(text), err)
}

// A liveDiffDir is changes/<from>..<to> where an end is a ref.
type liveDiffDir struct {
	part
	name string
}

func (d liveDiffDir) at(v *version) (*diffDir, error) {
	p, err := v.pair(d.name)
	if err != nil {
		return nil, err
	}
	return newDiffDir(d.place, p), nil
}

func (d liveDiffDir) children(ctx context.Context) (children, error) {
	v, err := d.version(ctx)
	if err != nil {
		return nil, err
	}
	now, err := d.at(v)
	if err != nil {
		return nil, d.report(err)
	}
	c := children{summaryName: summaryFile{now}}
	for _, name := range []string{addedName, removedName} {
		c[name] = &liveDir{part: d.sub(name), at: func(v *version) (*dataDir, error) {
			dir, err := d.at(v)
			if err != nil {
				return nil, err
			}
			return dir.side(name), nil
		}}
	}
	return c, nil
}

func (d liveDiffDir) Lookup(ctx context.Context, name string) (Node, error) {
	c, err := d.children(ctx)
	if err != nil {
		return nil, err
	}
	return c.lookup(name)
}

func (d liveDiffDir) List(ctx context.Context) ([]Entry, error) {
	c, err := d.children(ctx)
	if err != nil {
		return nil, err
	}
	return c.list(), nil
}
