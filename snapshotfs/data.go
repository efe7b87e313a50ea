package snapshotfs

import (
	"cmp"
	"context"
	"iter"
	"time"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/table"
)

// A dataDir is a flat directory of Parquet files that never changes. It holds
// the recipe for its listing, and the cache holds the listing.
type dataDir struct {
	nodePath
	rows table.RowSet
}

var _ interface {
	DataDir
	table.RowsNode
} = (*dataDir)(nil)

func (d *dataDir) ID() uint64         { return inode(d.rows.Identity().Text(d.path)) }
func (d *dataDir) TTL() time.Duration { return Forever }

func (d *dataDir) Stat(context.Context) Attr {
	return Attr{Mode: dirMode, ModTime: cmp.Or(d.rows.Time(), sharedTime)}
}

func (d *dataDir) RowSet(context.Context) (table.RowSet, error) { return d.rows, nil }

// listing is for a caller that has just checked the table. Others use checkedListing.
func (d *dataDir) listing(ctx context.Context) (*table.Listing, error) {
	l, err := d.rows.List(ctx)
	if err != nil {
		return nil, d.fail(ctx, err)
	}
	d.warnAll(l.Warnings)
	return l, nil
}

func (d *dataDir) checkedListing(ctx context.Context) (*table.Listing, error) {
	if err := d.checkAccess(ctx); err != nil {
		return nil, err
	}
	return d.listing(ctx)
}

func (d *dataDir) List(ctx context.Context) ([]Entry, error) {
	l, err := d.checkedListing(ctx)
	if err != nil {
		return nil, err
	}
	return fileEntries(l), nil
}

func fileEntries(l *table.Listing) []Entry {
	entries := make([]Entry, len(l.Files))
	for i, f := range l.Files {
		entries[i] = Entry{Name: f.Name, ID: inodeOfHash(f.Hash)}
	}
	return entries
}

func (d *dataDir) Lookup(ctx context.Context, name string) (Node, error) {
	switch {
	case table.IsPacked(d.rows):
	case name == packedName:
		return &dataDir{d.child(name), d.tree.source.Packed(d.rows)}, nil
	case name == whereName, name == lineageName:
		return lookupDerived(ctx, d, d.nodePath, name)
	}
	l, err := d.checkedListing(ctx)
	if err != nil {
		return nil, err
	}
	if f := d.find(l, name); f != nil {
		return f, nil
	}
	return nil, d.absent(ctx, name)
}

func (d *dataDir) Rows(ctx context.Context) (*iceberg.Schema, iter.Seq2[[]any, error], error) {
	return d.allRows(ctx, false)
}

func (d *dataDir) RowsWithID(ctx context.Context) (*iceberg.Schema, iter.Seq2[[]any, error], error) {
	return d.allRows(ctx, true)
}

func (d *dataDir) allRows(ctx context.Context, withID bool) (*iceberg.Schema, iter.Seq2[[]any, error], error) {
	l, err := d.checkedListing(ctx)
	if err != nil {
		return nil, nil, err
	}
	return d.rows.Schema(), d.readRows(ctx, l.EveryTask(), withID), nil
}

// readRows is [table.Rows], with its warnings and its error kept for the status.
func (d *dataDir) readRows(ctx context.Context, tasks []iceberg.Task, withID bool) iter.Seq2[[]any, error] {
	return func(yield func([]any, error) bool) {
		for row, err := range table.Rows(ctx, d.rows, tasks, table.RowOptions{WithID: withID, Warn: d.warn}) {
			if err != nil {
				err = d.fail(ctx, err)
			}
			if !yield(row, err) {
				return
			}
		}
	}
}
