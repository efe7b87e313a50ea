package diff

import (
	"context"
	"iter"
	"slices"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/report/rowdiff"
	"github.com/bergfs/bergfs/internal/report/views"
	"github.com/bergfs/bergfs/internal/table"
)

// A comparison is two states of a table, however they were found.
type comparison struct {
	meta      *iceberg.Metadata
	from, to  *iceberg.Schema
	schema    *iceberg.Schema // of the rows
	hasRowIDs bool            // each row has one more value than it has columns

	// read compares the rows that a query on the schema leaves of both states.
	read func(table.Query) (sides, error)
}

// sides are the rows that only one of two states has.
type sides struct {
	counts         changeCounts
	removed, added rowdiff.Rows
}

// changeCounts is the number of changes of each [rowdiff.Kind].
type changeCounts [3]int64

func (s sides) hasBoth() bool { return s.counts[rowdiff.Removed] > 0 && s.counts[rowdiff.Added] > 0 }

// A report is what a query shows of a comparison, with its rows paired if they can be.
type report struct {
	sides
	fields        []iceberg.Field // to show; a row may have more values after theirs
	schemaChanges []views.SchemaChange
	key           rowdiff.Key
	paired        iter.Seq2[rowdiff.Change, error] // or nil
	scratch       []*rowdiff.Pairs
}

func (r *report) isEmpty() bool { return r.counts == changeCounts{} && len(r.schemaChanges) == 0 }

func (r *report) close() {
	for _, pairs := range r.scratch {
		pairs.Close()
	}
}

// fill reads the comparison. The caller closes the report, also after an error.
func (r *report) fill(ctx context.Context, c *cache.Cache, d *comparison, q table.Query) (err error) {
	r.fields, r.schemaChanges = d.schema.Fields, views.SchemaChanges(d.from, d.to)
	schema, someColumns := d.schema, q.Columns != nil
	if someColumns {
		r.fields, r.schemaChanges = q.Columns, views.SchemaChanges(onlyColumns(d.from, q.Columns), onlyColumns(d.to, q.Columns))
		q.Columns = columnsToRead(d.schema, q, r.key)
		schema = &iceberg.Schema{Fields: q.Columns}
		if r.key.IsRowID() {
			r.key = rowdiff.RowIDKey(schema)
		} else if r.key != nil {
			r.key = r.key.In(schema)
		}
	}
	if r.sides, err = d.read(q); err != nil {
		return err
	}
	// If rows were only added or only removed, there is nothing to pair, and no need to read them all.
	if r.key == nil || r.counts == (changeCounts{}) || !r.hasBoth() && len(q.Filter) == 0 {
		return nil
	}
	pairs, err := r.pair(ctx, c, r.sides)
	if err != nil {
		return err
	}
	r.paired = pairs.All(ctx)

	// An update that moves a row into or out of the filter has its other half outside.
	filter, mayBeCut, err := pairs.WiderFilter(ctx, schema, r.key, q.Filter)
	if err != nil {
		return err
	}
	if mayBeCut {
		wider, err := d.read(table.Query{Filter: filter, Columns: q.Columns})
		if err != nil {
			return err
		}
		if wider.hasBoth() {
			halves, err := r.pair(ctx, c, wider)
			if err != nil {
				return err
			}
			r.paired = pairs.Completed(ctx, r.key, halves)
		}
	}
	if !someColumns {
		return nil
	}
	r.paired = withoutUnseenUpdates(r.paired, r.fields)
	return r.countUpdates()
}

func (r *report) pair(ctx context.Context, c *cache.Cache, s sides) (*rowdiff.Pairs, error) {
	pairs, err := rowdiff.Pair(ctx, c, r.key, s.removed, s.added)
	if err == nil {
		r.scratch = append(r.scratch, pairs)
	}
	return pairs, err
}

// columnsToRead returns the query's columns, followed by those that pairing needs: the key's,
// and the filter's, which tell a row that has left the filter from one that is gone. Row ids
// take no part in comparing rows, so then only all the columns keep rows apart.
func columnsToRead(schema *iceberg.Schema, q table.Query, key rowdiff.Key) []iceberg.Field {
	if key == nil {
		return q.Columns
	}
	columns := slices.Clone(q.Columns)
	for _, f := range schema.Fields {
		only := &iceberg.Schema{Fields: []iceberg.Field{f}}
		inKey := slices.ContainsFunc(key, func(c rowdiff.Column) bool { return rowdiff.Key{c}.In(only) != nil })
		inFilter := slices.ContainsFunc(q.Filter, func(p iceberg.Predicate) bool { return p.Path[0].ID == f.ID })
		if (inKey || inFilter || key.IsRowID()) && !hasField(q.Columns, f) {
			columns = append(columns, f)
		}
	}
	return columns
}

func hasField(fields []iceberg.Field, f iceberg.Field) bool {
	return slices.ContainsFunc(fields, func(other iceberg.Field) bool { return other.ID == f.ID })
}

func onlyColumns(s *iceberg.Schema, columns []iceberg.Field) *iceberg.Schema {
	return &iceberg.Schema{Fields: slices.DeleteFunc(slices.Clone(s.Fields), func(f iceberg.Field) bool { return !hasField(columns, f) })}
}

// withoutUnseenUpdates leaves out the updates that change none of the fields that are shown.
func withoutUnseenUpdates(changes iter.Seq2[rowdiff.Change, error], shown []iceberg.Field) iter.Seq2[rowdiff.Change, error] {
	return func(yield func(rowdiff.Change, error) bool) {
		for c, err := range changes {
			unseen := err == nil && c.Kind == rowdiff.Updated && len(rowdiff.Edits(shown, c.Before, c.After)) == 0
			if !unseen && !yield(c, err) {
				return
			}
		}
	}
}

// countUpdates moves the rows that are paired to the count of updates.
func (r *report) countUpdates() error {
	if r.paired == nil {
		return nil
	}
	r.counts = changeCounts{}
	for c, err := range r.paired {
		if err != nil {
			return err
		}
		r.counts[c.Kind]++
	}
	return nil
}
