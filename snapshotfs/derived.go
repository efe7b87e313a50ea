package snapshotfs

import (
	"context"
	"errors"
	"time"

	"github.com/bergfs/bergfs/internal/base/digest"
	"github.com/bergfs/bergfs/internal/table"
)

// The names that a data directory answers, and does not list.
const (
	whereName   = "where"
	lineageName = "with-lineage"
)

// A deriveStep makes one set of rows from another. It reads nothing.
type deriveStep func(table.RowSet) (table.RowSet, error)

// A deriver is a data directory from which others can be derived.
type deriver interface {
	Dir
	derive(ctx context.Context, at nodePath, step deriveStep) (Dir, error)
}

// lookupDerived answers where and with-lineage in parent, whose path is at.
func lookupDerived(ctx context.Context, parent deriver, at nodePath, name string) (Node, error) {
	if name == whereName {
		return whereDir{at.child(name), parent}, nil
	}
	dir, err := parent.derive(ctx, at.child(name), func(rows table.RowSet) (table.RowSet, error) {
		if s, ok := rows.(*table.Scan); ok {
			return s.WithLineage()
		}
		return nil, ErrNoEntry
	})
	if err != nil {
		return nil, at.reject(name, err)
	}
	return dir, nil
}

func (d *dataDir) derive(_ context.Context, at nodePath, step deriveStep) (Dir, error) {
	rows, err := step(d.rows)
	if err != nil {
		return nil, err
	}
	return &dataDir{at, rows}, nil
}

func (d *liveDir) derive(ctx context.Context, at nodePath, step deriveStep) (Dir, error) {
	v, err := d.version(ctx)
	if err != nil {
		return nil, err
	}
	// The step is taken anew in each version, since the schema may change.
	derived := &liveDir{nodePath: at, rowsIn: func(v *table.Version) (table.RowSet, error) {
		rows, err := d.rowsIn(v)
		if err != nil {
			return nil, err
		}
		return step(rows)
	}}
	// A query that is running must outlive the renaming of its filter's column.
	if _, err := derived.rowsIn(v); err != nil && (errors.Is(err, ErrNoEntry) || !d.table.formerNames(v).anyWithin(at.path)) {
		return nil, err
	}
	return derived, nil
}

// A whereDir lists nothing, and takes each name that is looked up for a filter.
// Neither step plans its parent, so a filter reads only the manifests it needs.
type whereDir struct {
	nodePath
	parent deriver
}

var _ Dir = whereDir{}

func (d whereDir) ID() uint64                            { return inode(digest.Of(whereName).Int(int64(d.parent.ID()))) }
func (d whereDir) TTL() time.Duration                    { return d.parent.TTL() }
func (d whereDir) List(context.Context) ([]Entry, error) { return nil, nil }

func (d whereDir) Lookup(ctx context.Context, name string) (Node, error) {
	dir, err := d.parent.derive(ctx, d.child(name), func(rows table.RowSet) (table.RowSet, error) { return table.Where(rows, name) })
	if err != nil {
		return nil, d.reject(name, err)
	}
	return dir, nil
}
