package snapshotfs

import (
	"context"
	"errors"
	"iter"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/table"
)

// A liveDir is one inode that shows a different data directory whenever a ref
// has moved: a branch or a tag, a filter of one, or a side of its changes.
type liveDir struct {
	nodePath
	isRef    bool
	isPacked bool
	rowsIn   func(*table.Version) (table.RowSet, error) // reads nothing
}

var _ interface {
	DataDir
	table.RowsNode
} = (*liveDir)(nil)

// dirIn returns what the directory is in v.
func (d *liveDir) dirIn(v *table.Version) (*dataDir, error) {
	rows, err := d.rowsIn(v)
	if err != nil {
		return nil, err
	}
	return &dataDir{d.nodePath, rows}, nil
}

func (d *liveDir) RowSet(ctx context.Context) (table.RowSet, error) {
	v, err := d.version(ctx)
	if err != nil {
		return nil, err
	}
	return d.rowsIn(v)
}

func (d *liveDir) Stat(ctx context.Context) Attr {
	if rows, err := d.RowSet(ctx); err == nil {
		return (&dataDir{d.nodePath, rows}).Stat(ctx)
	}
	attr := d.nodePath.Stat(ctx)
	attr.Inexact = true
	return attr
}

// show plans what the directory is in v, and notes that readers have seen it.
func (d *liveDir) show(ctx context.Context, v *table.Version) (*dataDir, *table.Listing, error) {
	var l *table.Listing
	var previous plannedDir
	former := d.table.formerNames(v)
	dir, err := d.dirIn(v)
	switch {
	case err == nil:
		// The previous listing is taken first, since that of a huge table pushes it out of the cache.
		previous = former.replacedBy(ctx, d, dir)
		l, err = dir.listing(ctx)
	case errors.Is(err, ErrNoEntry):
		return nil, nil, err
	}
	if err := former.show(ctx, d, plannedDir{dir, l}, previous); err != nil {
		return nil, nil, err
	}
	return dir, l, err
}

// showLatest is show for the latest version.
func (d *liveDir) showLatest(ctx context.Context) (*dataDir, *table.Listing, error) {
	v, err := d.version(ctx)
	if err != nil {
		return nil, nil, err
	}
	dir, l, err := d.show(ctx, v)
	return dir, l, d.reportBadName(err)
}

func (d *liveDir) List(ctx context.Context) ([]Entry, error) {
	_, l, err := d.showLatest(ctx)
	if err != nil {
		return nil, err
	}
	return fileEntries(l), nil
}

func (d *liveDir) Lookup(ctx context.Context, name string) (Node, error) {
	switch {
	case d.isPacked:
	case name == packedName:
		return d.packed(), nil
	case name == whereName, name == lineageName:
		return lookupDerived(ctx, d, d.nodePath, name)
	}
	v, err := d.version(ctx)
	if err != nil {
		return nil, err
	}
	dir, l, err := d.show(ctx, v)
	if err == nil {
		if f := dir.find(l, name); f != nil {
			return f, nil
		}
	}
	if earlier := d.table.formerNames(v).find(d.path, name); earlier != nil {
		return earlier.Lookup(ctx, name)
	}
	if err != nil {
		return nil, d.reportBadName(err)
	}
	return nil, d.absent(ctx, name)
}

func (d *liveDir) Rows(ctx context.Context) (*iceberg.Schema, iter.Seq2[[]any, error], error) {
	dir, _, err := d.showLatest(ctx)
	if err != nil {
		return nil, nil, err
	}
	return dir.Rows(ctx)
}

func (d *liveDir) RowsWithID(ctx context.Context) (*iceberg.Schema, iter.Seq2[[]any, error], error) {
	dir, _, err := d.showLatest(ctx)
	if err != nil {
		return nil, nil, err
	}
	return dir.RowsWithID(ctx)
}

func (d *liveDir) Explain(ctx context.Context) (Explanation, error) {
	dir, _, err := d.showLatest(ctx)
	if err != nil {
		return Explanation{}, err
	}
	return dir.Explain(ctx)
}
