package log

import (
	"iter"
	"slices"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/report/history"
	"github.com/bergfs/bergfs/internal/report/rowdiff"
)

// changeKinds is the order in which a commit's changes are printed.
var changeKinds = [...]rowdiff.Kind{rowdiff.Removed, rowdiff.Added, rowdiff.Updated}

// A rowCommit is one entry of a row history.
type rowCommit struct {
	*history.Commit
	schema  *iceberg.Schema // as the commit knew it
	columns columnOrder
	key     rowdiff.Key // or nil

	// oldest is set if the parent has expired. The changes then add
	// the rows that the snapshot has, whichever commit wrote them.
	oldest bool

	// changes may be used more than once. It may yield other kinds too.
	changes func(rowdiff.Kind) iter.Seq2[rowdiff.Change, error]
}

// of yields the changes of one kind, without updates of columns that were not asked for.
func (c rowCommit) of(kind rowdiff.Kind) iter.Seq2[rowdiff.Change, error] {
	return func(yield func(rowdiff.Change, error) bool) {
		for change, err := range c.changes(kind) {
			skip := err == nil && (change.Kind != kind ||
				kind == rowdiff.Updated && len(rowdiff.Edits(c.columns.wanted, change.Before, change.After)) == 0)
			if !skip && !yield(change, err) {
				return
			}
		}
	}
}

// has reports whether there is a change of one of some kinds.
func (c rowCommit) has(kinds ...rowdiff.Kind) (bool, error) {
	for _, kind := range kinds {
		for _, err := range c.of(kind) {
			return err == nil, err
		}
	}
	return false, nil
}

// A columnOrder moves the columns of --columns to the front of a commit's rows.
// The others stay behind them, since the key may be there.
type columnOrder struct {
	schema  *iceberg.Schema // in the new order
	wanted  []iceberg.Field // the first of its fields
	sources []int           // the old position of each field
}

// orderColumns takes nil for all columns. The others may be from another schema of the table.
func orderColumns(s *iceberg.Schema, wanted []iceberg.Field) columnOrder {
	if wanted == nil {
		return columnOrder{schema: s, wanted: s.Fields}
	}
	o := columnOrder{schema: new(*s)}
	o.schema.Fields = nil
	take := func(fields []iceberg.Field) {
		for _, f := range fields {
			if i := slices.IndexFunc(s.Fields, func(own iceberg.Field) bool { return own.ID == f.ID }); i >= 0 && !slices.Contains(o.sources, i) {
				o.schema.Fields, o.sources = append(o.schema.Fields, s.Fields[i]), append(o.sources, i)
			}
		}
	}
	take(wanted)
	o.wanted = slices.Clip(o.schema.Fields)
	take(s.Fields)
	return o
}

// shown returns the columns to print. For a commit that is older than all the wanted ones, that is every column.
func (o columnOrder) shown() []iceberg.Field {
	if len(o.wanted) == 0 {
		return o.schema.Fields
	}
	return o.wanted
}

// apply reorders rows. A row id stays at the end.
func (o columnOrder) apply(rows rowdiff.Rows) rowdiff.Rows {
	return func(yield func([]any, error) bool) {
		for row, err := range rows {
			if old := row; err == nil && o.sources != nil {
				row = slices.Clone(old)
				for i, source := range o.sources {
					row[i] = old[source]
				}
			}
			if !yield(row, err) {
				return
			}
		}
	}
}
