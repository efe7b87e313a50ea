package table

import (
	"context"
	"iter"
	"time"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/digest"
	"github.com/bergfs/bergfs/internal/resolve"
)

// A RowSet is rows that never change, held by a flat list of Parquet files: a
// [Scan], or the [ChangedRows] of one direction.
type RowSet interface {
	Schema() *iceberg.Schema

	// Time is when the rows were committed.
	Time() time.Time

	// Identity is equal for sets with the same rows and columns.
	Identity() digest.Digest

	// Digest is equal for sets that are also planned alike, and so have one listing.
	Digest() digest.Digest

	// List plans the files, or finds them in the cache.
	List(ctx context.Context) (*Listing, error)

	// View reads the listing's tasks. Ask for it at each use, since a view holds
	// one version of the table, with that version's credentials.
	View(ctx context.Context) (*resolve.View, error)
}

// A RowsNode is a part of a front end's tree that stands for a set of rows.
type RowsNode interface {
	RowSet(ctx context.Context) (RowSet, error)
}

// RowOptions say how [Rows] reads.
type RowOptions struct {
	// WithID adds a value to the end of each row: its row id as an int64, or nil
	// if it has none, as before format version 3.
	WithID bool

	// Warn gets what looks wrong in the files, maybe in parallel. It may be nil.
	Warn func(string)
}

// Rows yields the live rows of some of a set's tasks, as iceberg values, and
// ends at the first error.
func Rows(ctx context.Context, set RowSet, tasks []iceberg.Task, opts RowOptions) iter.Seq2[[]any, error] {
	return viewRows(ctx, set.View, tasks, opts)
}

func viewRows(ctx context.Context, latest func(context.Context) (*resolve.View, error), tasks []iceberg.Task, opts RowOptions) iter.Seq2[[]any, error] {
	read := (*resolve.View).Rows
	if opts.WithID {
		read = (*resolve.View).RowsWithID
	}
	return func(yield func([]any, error) bool) {
		for _, task := range tasks {
			if task.Data == nil {
				continue
			}
			view, err := latest(ctx)
			if err != nil {
				yield(nil, WithRemedy(err))
				return
			}
			for row, err := range read(view.WithWarnings(opts.Warn), ctx, task) {
				if err != nil {
					yield(nil, WithRemedy(err))
					return
				}
				if !yield(row, nil) {
					return
				}
			}
		}
	}
}
