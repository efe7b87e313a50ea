package snapshotfs

import (
	"context"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/table"
)

// Every [RowReader] also gives its tasks, for a command that reads them column by column.
var _ = []table.SelectionNode{(*dataDir)(nil), (*liveDir)(nil), (*dataFile)(nil), (*packFile)(nil)}

func (d *dataDir) selection(tasks []iceberg.Task) table.Selection {
	return table.Selection{Set: d.rows, Tasks: tasks, Warn: d.warn, Fail: d.fail}
}

func (d *dataDir) Selection(ctx context.Context) (table.Selection, error) {
	l, err := d.checkedListing(ctx)
	if err != nil {
		return table.Selection{}, err
	}
	return d.selection(l.EveryTask()), nil
}

func (d *liveDir) Selection(ctx context.Context) (table.Selection, error) {
	dir, _, err := d.showLatest(ctx)
	if err != nil {
		return table.Selection{}, err
	}
	return dir.Selection(ctx)
}

func (f *dataFile) Selection(ctx context.Context) (table.Selection, error) {
	return f.dir.selection([]iceberg.Task{f.task}), f.dir.checkAccess(ctx)
}

func (f *packFile) Selection(ctx context.Context) (table.Selection, error) {
	if err := f.dir.checkAccess(ctx); err != nil {
		return table.Selection{}, err
	}
	p, err := f.pack(ctx)
	if err != nil {
		return table.Selection{}, f.dir.fail(ctx, err)
	}
	tasks := make([]iceberg.Task, len(p.Members))
	for i, m := range p.Members {
		tasks[i] = m.Task
	}
	return f.dir.selection(tasks), nil
}
