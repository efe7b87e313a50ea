package resolve

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/datafile"
	"github.com/bergfs/bergfs/internal/parquet"
	"github.com/bergfs/bergfs/internal/project"
)

// A source is an open data file, projected onto the view's schema.
type source struct {
	project.File
	target  *project.Target
	columns []project.Column
}

// openSource opens a task's data file, with every row live. The caller closes its Object.
func (v *View) openSource(ctx context.Context, t iceberg.Task) (src source, err error) {
	if src.target, err = v.target(); err != nil {
		return src, err
	}
	if src.File, err = v.files.Open(ctx, t.Data); err != nil {
		return src, datafile.Blame(t.Data, err)
	}
	if src.columns, err = src.target.Project(src.Schema, t.Data); err == nil {
		err = v.checkBelongs(src, t.Data)
	}
	if err != nil {
		return src, datafile.Blame(t.Data, errors.Join(err, src.Object.Close()))
	}
	return src, nil
}

// checkBelongs refuses a file whose columns would read as null only because
// it is not the file that the table takes it for.
func (v *View) checkBelongs(src source, e *iceberg.Entry) error {
	// Either alone happens in sound tables.
	stored := func(c project.Column) bool { return c.Fill == nil }
	if src.Rows != e.RecordCount && !slices.ContainsFunc(src.columns, stored) {
		return parquet.Damagedf("it has none of the table's columns, and %d rows where its manifest declares %d", src.Rows, e.RecordCount)
	}
	// Ids only grow, so a namesake with a smaller one is a column that was dropped.
	for _, want := range src.target.Schema.Root.Children {
		if stored(src.columns[want.First]) {
			continue
		}
		for _, n := range src.Schema.Root.Children {
			if n.Name == want.Name && n.ID > want.ID && v.files.Table.FieldPath(n.ID) == nil {
				return fmt.Errorf("its column %s has field id %d, which the table never had, in place of %d; "+
					"have the tool that made the table's metadata write it again", n, n.ID, want.ID)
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
