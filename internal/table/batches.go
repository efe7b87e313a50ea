package table

import (
	"context"
	"iter"
	"math"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/parallel"
	"github.com/bergfs/bergfs/internal/resolve"
	"github.com/bergfs/bergfs/internal/resolve/project"
)

// NoLimit is the limit that lets every row through.
const NoLimit = math.MaxUint64

// BatchOptions say how [Selection.Batches] reads.
type BatchOptions struct {
	// Limit is the most rows to yield. Nothing beyond it is read, so damage there is no error.
	Limit uint64

	// Served asks for the types of the served files, in place of the table's own.
	Served bool
}

// Each open file holds a page of every column, so few are read at once.
const (
	maxFilesAtOnce   = 4
	maxColumnsAtOnce = 512 // in all of them, unless one alone has more
	batchesAhead     = 8   // in each of them
)

func filesAtOnce(fields []iceberg.Field, processors int) int {
	return max(1, min(processors, maxFilesAtOnce, maxColumnsAtOnce/countLeaves(fields)))
}

// countLeaves returns at least 1.
func countLeaves(fields []iceberg.Field) (n int) {
	for _, f := range fields {
		n += countLeaves(f.Type.Fields)
	}
	return max(1, n)
}

// Batches yields the live rows in the order of [Rows], and ends at the first error.
func (s Selection) Batches(ctx context.Context, opts BatchOptions) iter.Seq2[*project.Batch, error] {
	return func(yield func(*project.Batch, error) bool) {
		batches := s.firstBatches(ctx, opts)
		if opts.Limit == NoLimit {
			batches = parallel.FlatMap(ctx, filesAtOnce(s.Fields(), parallel.Processors()), batchesAhead, s.eachTask,
				func(ctx context.Context, t iceberg.Task) iter.Seq2[*project.Batch, error] {
					return s.taskBatches(ctx, t, opts)
				})
		}
		for b, err := range batches {
			if err != nil {
				yield(nil, s.Fail(ctx, WithRemedy(err)))
				return
			}
			blame := b.Blame
			b.Blame = func(err error) error { return s.Fail(ctx, WithRemedy(blame(err))) }
			if !yield(b, nil) {
				return
			}
		}
	}
}

// firstBatches reads one file at a time, since any may be the last that is needed.
func (s Selection) firstBatches(ctx context.Context, opts BatchOptions) iter.Seq2[*project.Batch, error] {
	return func(yield func(*project.Batch, error) bool) {
		for _, t := range s.Tasks {
			for b, err := range s.taskBatches(ctx, t, opts) {
				if b != nil {
					opts.Limit -= uint64(b.Rows)
				}
				if !yield(b, err) {
					return
				}
			}
		}
	}
}

func (s Selection) eachTask(context.Context) iter.Seq2[iceberg.Task, error] {
	return func(yield func(iceberg.Task, error) bool) {
		for _, t := range s.Tasks {
			if !yield(t, nil) {
				return
			}
		}
	}
}

func (s Selection) taskBatches(ctx context.Context, t iceberg.Task, opts BatchOptions) iter.Seq2[*project.Batch, error] {
	read := (*resolve.View).Batches
	if opts.Served {
		read = (*resolve.View).ServedBatches
	}
	return func(yield func(*project.Batch, error) bool) {
		if t.Data == nil || opts.Limit == 0 {
			return
		}
		view, err := s.View(ctx)
		if err != nil {
			yield(nil, err)
			return
		}
		read(view, ctx, t, opts.Limit)(yield)
	}
}
