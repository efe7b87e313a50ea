package resolve

import (
	"context"
	"errors"
	"slices"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/format/parquet"
	"github.com/bergfs/bergfs/internal/resolve/datafile"
	"github.com/bergfs/bergfs/internal/resolve/project"
)

// A source is an open data file, projected onto the view's schema.
type source struct {
	project.File
	target  *project.Target
	columns []project.Column
}

// openSource opens a task's data file, with every row live. The caller closes its Object.
func (v *View) openSource(ctx context.Context, t iceberg.Task) (src source, err error) {
	if _, err = v.target(); err != nil {
		return src, err
	}
	if src.File, err = v.files.Open(ctx, t.Data); err != nil {
		return src, datafile.Blame(t.Data, err)
	}
	// Whether a file fits the table shows in all of its columns, however few are read.
	if err = v.whole().project(&src, t.Data); err == nil {
		err = v.checkColumnsMatch(src, t.Data)
	}
	if err == nil && v.allColumns != nil {
		err = v.project(&src, t.Data)
	}
	if err != nil {
		return src, datafile.Blame(t.Data, errors.Join(err, src.Object.Close()))
	}
	return src, nil
}

func (v *View) project(src *source, e *iceberg.Entry) (err error) {
	if src.target, err = v.target(); err == nil {
		src.columns, err = src.target.Project(src.Schema, e)
	}
	return err
}

// checkColumnsMatch refuses a file that seems to belong to another table, or to have the wrong
// field ids. Its columns would otherwise be read as null.
func (v *View) checkColumnsMatch(src source, e *iceberg.Entry) error {
	// A sound table may have a wrong row count, or a file with none of the current columns, but
	// not both.
	stored := func(c project.Column) bool { return c.Fill == nil }
	if src.Rows != e.RecordCount && !slices.ContainsFunc(src.columns, stored) {
		return parquet.Damagedf("it has none of the table's columns, and %d rows where its manifest declares %d", src.Rows, e.RecordCount)
	}
	// Field ids only grow. A column with the same name and a smaller id was dropped and added
	// again, which is fine; a larger id that the table never had is not.
	for _, want := range src.target.Schema.Root.Children {
		if stored(src.columns[want.First]) {
			continue
		}
		for _, n := range src.Schema.Root.Children {
			if n.Name == want.Name && n.ID > want.ID && v.files.Table.FieldPath(n.ID) == nil {
				return fault.Errorf("its column %s has field id %d, which the table never had, in place of %d", n, n.ID, want.ID).
					WithRemedy("have the tool that made the table's metadata write it again")
			}
		}
	}
	return nil
}

// openMasked is like openSource, with the task's deletes applied.
func (v *View) openMasked(ctx context.Context, t iceberg.Task) (source, error) {
	mask, err := v.mask(ctx, t)
	if err != nil {
		return source{}, err
	}
	src, err := v.openSource(ctx, t)
	src.Mask = mask
	return src, err
}
