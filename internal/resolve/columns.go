package resolve

import (
	"cmp"
	"context"
	"sync"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/resolve/project"
)

// WithColumns returns a view of the same rows with only some of the top-level fields, in the
// given order. It reads no others, unless a filter or a delete needs them. Nil keeps them all.
func (v *View) WithColumns(columns []iceberg.Field) *View {
	if columns == nil {
		return v
	}
	narrow := *v
	narrow.allColumns = v.whole()
	narrow.setSchema((&iceberg.Schema{ID: v.schema.ID, Fields: columns}).InlineCRS(v.files.Table.Properties), v.plain() != nil)
	return &narrow
}

// whole returns the view with all the columns of its schema.
func (v *View) whole() *View { return cmp.Or(v.allColumns, v) }

func (v *View) hasLineage() bool { return v.whole().schema.HasLineage() }

func (v *View) setSchema(s *iceberg.Schema, plainTypes bool) {
	v.schema = s
	v.target = sync.OnceValues(func() (*project.Target, error) { return project.NewTarget(s.Fields, v.files.Table.NameMapping) })
	v.plain = sync.OnceValue(func() *project.Target {
		if !plainTypes {
			return nil
		}
		return v.plainTarget()
	})
	v.schemaHash = sync.OnceValue(func() ID { return v.schemaID(s) })
}

// Count returns the number of the task's live rows. It reads the footer, since a manifest's count
// can be wrong, and beyond that only the deletes and what the filter cannot tell from statistics.
func (v *View) Count(ctx context.Context, t iceberg.Task) (int64, error) {
	if t.Data == nil {
		return 0, nil
	}
	src, err := v.openMasked(ctx, t)
	if err != nil {
		return 0, err
	}
	return src.Mask.Live(0, src.Rows), src.Object.Close()
}
