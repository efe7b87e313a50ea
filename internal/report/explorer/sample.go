package explorer

import (
	"iter"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/report/rowdiff"
)

const (
	sampleRows    = 20 // of each kind of change
	sampleColumns = 200
	maxCellText   = 200 // bytes
)

type sampleColumn struct {
	ID    int    `json:"id"`
	Name  string `json:"name"`
	IsKey bool   `json:"isKey,omitempty"`
}

// A cell is a value, or the values before and after if an update changed it. Nil is null.
type cell []*string

// A sampler counts changes, and keeps the first of each kind as text.
type sampler struct {
	fields []iceberg.Field
	lists  [3]*list[[]cell] // by [rowdiff.Kind]
}

func (out *changedRows) newSampler(schema *iceberg.Schema, key rowdiff.Key) sampler {
	inKey := map[int]bool{}
	for _, c := range key {
		out.Key, inKey[c.ID()] = append(out.Key, c.Name), true
	}
	for _, f := range schema.Fields {
		out.Columns.add(sampleColumns, func() sampleColumn { return sampleColumn{f.ID, f.Name, inKey[f.ID]} })
	}
	return sampler{
		fields: schema.Fields[:len(out.Columns.Items)],
		lists:  [...]*list[[]cell]{rowdiff.Removed: &out.Removed, rowdiff.Added: &out.Added, rowdiff.Updated: &out.Updated},
	}
}

func (s sampler) takeAll(changes iter.Seq2[rowdiff.Change, error]) error {
	for c, err := range changes {
		if err != nil {
			return err
		}
		s.take(c)
	}
	return nil
}

// takeFirst reads no more than it keeps of rows whose number is known.
func (s sampler) takeFirst(kind rowdiff.Kind, count int64, rows rowdiff.Rows) error {
	if count == 0 {
		return nil
	}
	for c, err := range rowdiff.Unpaired(kind, rows) {
		if err != nil {
			return err
		}
		if s.take(c); int64(s.lists[kind].Count) == min(count, sampleRows) {
			break
		}
	}
	s.lists[kind].Count = int(count)
	return nil
}

func (s sampler) take(c rowdiff.Change) {
	s.lists[c.Kind].add(sampleRows, func() []cell {
		cells := make([]cell, len(s.fields))
		for i, f := range s.fields {
			if c.Kind == rowdiff.Updated && len(rowdiff.Edits(s.fields[i:i+1], c.Before[i:], c.After[i:])) > 0 {
				cells[i] = cell{cellText(f.Type, c.Before[i])}
			}
			cells[i] = append(cells[i], cellText(f.Type, c.Row()[i]))
		}
		return cells
	})
}

func cellText(t iceberg.Type, v any) *string {
	if v == nil {
		return nil
	}
	return new(shortenTo(maxCellText, iceberg.FormatValue(t, v)))
}
