package resolve

import (
	"cmp"
	"context"
	"iter"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/format/parquet"
	"github.com/bergfs/bergfs/internal/resolve/datafile"
	"github.com/bergfs/bergfs/internal/resolve/project"
)

// Batches yields the task's first live rows, up to the limit, in the table's own types.
func (v *View) Batches(ctx context.Context, t iceberg.Task, limit uint64) iter.Seq2[*project.Batch, error] {
	return func(yield func(*project.Batch, error) bool) {
		if t.Data == nil {
			return
		}
		src, err := v.openMasked(ctx, t)
		if err != nil {
			yield(nil, err)
			return
		}
		defer src.Object.Close()
		blame := func(err error) error { return datafile.Blame(t.Data, err) }
		for b, err := range src.target.Batches(ctx, src.File, src.columns, limit) {
			if b != nil {
				b.Blame = blame
			}
			if !yield(b, blame(err)) {
				return
			}
		}
	}
}

// ServedBatches is like Batches, under the [View.ServedSchema].
func (v *View) ServedBatches(ctx context.Context, t iceberg.Task, limit uint64) iter.Seq2[*project.Batch, error] {
	return v.withServedTypes().Batches(ctx, t, limit)
}

// ServedSchema returns the Parquet schema of the view's files.
func (v *View) ServedSchema() (*parquet.Schema, error) {
	target, err := v.withServedTypes().target()
	if err != nil {
		return nil, err
	}
	return target.Schema, nil
}

// TableIdentity tells the view's table from others: by its UUID, or by its location if it is too old to have one.
func (v *View) TableIdentity() string { return cmp.Or(v.files.Table.UUID, v.files.Table.Location) }
