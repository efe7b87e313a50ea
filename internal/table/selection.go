package table

import (
	"context"
	"sync/atomic"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/parallel"
	"github.com/bergfs/bergfs/internal/resolve"
)

// A Query narrows rows. The zero Query leaves them as they are.
type Query struct {
	Filter  []iceberg.Predicate
	Columns []iceberg.Field // top-level fields, or nil for all
}

// A Binder makes the query for one of a table's schemas.
type Binder func(*iceberg.Metadata, *iceberg.Schema) (Query, error)

// A SelectionNode is a part of a front end's tree that holds rows: a directory of them, or one file.
type SelectionNode interface {
	// Select plans only the files that the query's filter leaves.
	Select(ctx context.Context, bind Binder) (Selection, error)
}

// A Selection is some of the tasks of a set, or all, and some of its columns.
type Selection struct {
	Set     RowSet
	Tasks   []iceberg.Task
	Columns []iceberg.Field // nil for all

	// Warn gets what looks wrong in the files, maybe in parallel.
	Warn func(string)

	// Fail gets the error that ends a read, and returns it as it is to be shown.
	Fail func(context.Context, error) error
}

// Filter returns the rows of a set that pass all of some predicates.
func Filter(set RowSet, predicates []iceberg.Predicate) RowSet {
	if len(predicates) == 0 {
		return set
	}
	switch set := set.(type) {
	case *Scan:
		return set.Filter(predicates...)
	case *ChangedRows:
		return set.Filter(predicates...)
	}
	packed := set.(packedRows)
	return packedRows{Filter(packed.RowSet, predicates), packed.cache}
}

// Fields returns the selected columns.
func (s Selection) Fields() []iceberg.Field {
	if s.Columns != nil {
		return s.Columns
	}
	return s.Set.Schema().Fields
}

// View reads the selected columns of the tasks. As with [RowSet.View], ask for it at each use.
func (s Selection) View(ctx context.Context) (*resolve.View, error) {
	view, err := s.Set.View(ctx)
	if err != nil {
		return nil, err
	}
	return view.WithWarnings(s.Warn).WithColumns(s.Columns), nil
}

// filesCountedAtOnce is high because counting mostly waits for footers.
const filesCountedAtOnce = 16

// Count returns the number of live rows, or the limit if there are more. It then opens no more files.
func (s Selection) Count(ctx context.Context, limit uint64) (uint64, error) {
	workers := filesCountedAtOnce
	if limit != NoLimit {
		workers = 1 // any file may be the last that is needed
	}
	var total atomic.Uint64
	err := parallel.For(ctx, len(s.Tasks), workers, func(ctx context.Context, i int) error {
		if total.Load() >= limit {
			return nil
		}
		view, err := s.View(ctx)
		if err != nil {
			return err
		}
		n, err := view.Count(ctx, s.Tasks[i])
		total.Add(uint64(n))
		return err
	})
	if err != nil {
		return 0, s.Fail(ctx, WithRemedy(err))
	}
	return min(total.Load(), limit), nil
}

// HasRows reports whether the scan has at least n rows. It opens no more files than that takes.
func (s *Scan) HasRows(ctx context.Context, n uint64) (bool, error) {
	l, err := s.List(ctx)
	if err != nil {
		return false, WithRemedy(err)
	}
	all := Selection{Set: s, Tasks: l.EveryTask(), Warn: func(string) {}, Fail: func(_ context.Context, err error) error { return err }}
	found, err := all.Count(ctx, n)
	return found == n, err
}
