package snapshotfs

import (
	"context"
	"sync"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/parallel"
)

// An Explanation is what a data directory skips at each level: manifests, then
// files, then row groups. Sizes are those of the source files.
type Explanation struct {
	// Pruning is zero for a side of changes, which has two plans.
	iceberg.Pruning

	Listed iceberg.FileCount // the data files that are left
	Whole  iceberg.FileCount // those of them in which every row is known to match

	RowGroups RowGroups // of the listed files
}

// RowGroups counts row groups, and those that a filter skips unread.
type RowGroups struct {
	Total, Skipped      int
	Bytes, SkippedBytes int64 // as stored
}

// explainWorkers is how many footers are read at once.
const explainWorkers = 64

func (d *dataDir) Explain(ctx context.Context) (Explanation, error) {
	l, err := d.checkedListing(ctx)
	if err != nil {
		return Explanation{}, err
	}
	view, err := d.rows.View(ctx)
	if err != nil {
		return Explanation{}, d.fail(ctx, err)
	}
	var mu sync.Mutex
	e := Explanation{Pruning: l.Pruning}
	tasks := l.EveryTask()
	err = parallel.For(ctx, len(tasks), explainWorkers, func(ctx context.Context, i int) error {
		task := tasks[i]
		if task.Data == nil {
			return nil
		}
		groups, err := view.RowGroups(ctx, task)
		if err != nil {
			if i >= len(l.Files) { // a member of a pack
				return d.fail(ctx, err)
			}
			return d.child(l.Files[i].Name).fail(ctx, err)
		}
		mu.Lock()
		defer mu.Unlock()
		e.add(task, RowGroups(groups))
		return nil
	})
	if err != nil {
		return Explanation{}, err
	}
	return e, nil
}

func (e *Explanation) add(task iceberg.Task, groups RowGroups) {
	size := max(task.Data.SizeBytes, 0)
	e.Listed.Count++
	e.Listed.Bytes += size
	if len(task.Filter) == 0 {
		e.Whole.Count++
		e.Whole.Bytes += size
	}
	e.RowGroups.Total += groups.Total
	e.RowGroups.Skipped += groups.Skipped
	e.RowGroups.Bytes += groups.Bytes
	e.RowGroups.SkippedBytes += groups.SkippedBytes
}
