package snapshotfs

import (
	"context"
	"slices"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/table"
)

// Every [RowReader] also gives its tasks, for a command that reads them column by column.
var _ = []table.SelectionNode{(*dataDir)(nil), (*liveDir)(nil), (*dataFile)(nil), (*packFile)(nil)}

func (d *dataDir) Select(ctx context.Context, bind table.Binder) (table.Selection, error) {
	return d.selectAmong(ctx, bind, nil)
}

func (d *liveDir) Select(ctx context.Context, bind table.Binder) (table.Selection, error) {
	v, err := d.version(ctx)
	if err != nil {
		return table.Selection{}, err
	}
	dir, err := d.dirIn(v)
	if err != nil {
		return table.Selection{}, d.reportBadName(err)
	}
	return dir.Select(ctx, bind)
}

func (f *dataFile) Select(ctx context.Context, bind table.Binder) (table.Selection, error) {
	return f.dir.selectAmong(ctx, bind, []iceberg.Task{f.task})
}

func (f *packFile) Select(ctx context.Context, bind table.Binder) (table.Selection, error) {
	tasks, err := f.tasks(ctx)
	if err != nil {
		return table.Selection{}, err
	}
	return f.dir.selectAmong(ctx, bind, tasks)
}

func (f *packFile) tasks(ctx context.Context) ([]iceberg.Task, error) {
	if err := f.dir.checkAccess(ctx); err != nil {
		return nil, err
	}
	p, err := f.pack(ctx)
	if err != nil {
		return nil, f.dir.fail(ctx, err)
	}
	tasks := make([]iceberg.Task, len(p.Members))
	for i, m := range p.Members {
		tasks[i] = m.Task
	}
	return tasks, nil
}

// selectAmong applies a query to some of the directory's tasks, or to all if among is nil.
func (d *dataDir) selectAmong(ctx context.Context, bind table.Binder, among []iceberg.Task) (table.Selection, error) {
	v, err := d.version(ctx)
	if err != nil {
		return table.Selection{}, err
	}
	q, err := bind(v.Metadata, d.rows.Schema())
	if err != nil {
		return table.Selection{}, err
	}
	filtered := &dataDir{d.nodePath, table.Filter(d.rows, q.Filter)}
	l, err := filtered.listing(ctx)
	if err != nil {
		return table.Selection{}, err
	}
	tasks := l.EveryTask()
	if among != nil {
		tasks = ofSameFiles(tasks, among)
	}
	return table.Selection{Set: filtered.rows, Tasks: tasks, Columns: q.Columns, Warn: d.warn, Fail: d.fail}, nil
}

// ofSameFiles returns the tasks that read the data files of others, in the order of those.
func ofSameFiles(tasks, others []iceberg.Task) []iceberg.Task {
	type file struct {
		path string
		copy int
	}
	byFile := make(map[file]iceberg.Task, len(tasks))
	for _, t := range tasks {
		if t.Data != nil {
			byFile[file{t.Data.Path, t.Copy}] = t
		}
	}
	same := slices.Clone(others)
	for i, t := range same {
		if t.Data != nil {
			same[i] = byFile[file{t.Data.Path, t.Copy}] // or the zero Task, which has no rows
		}
	}
	return same
}
