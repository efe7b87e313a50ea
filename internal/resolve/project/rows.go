package project

import (
	"context"
	"iter"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/format/parquet"
	"github.com/bergfs/bergfs/internal/format/variant"
)

// Rows yields the live rows of f as Iceberg values, given the target's columns in it.
func (t *Target) Rows(ctx context.Context, f File, columns []Column) iter.Seq2[[]any, error] {
	return func(yield func([]any, error) bool) {
		for i := range f.Groups {
			if !t.groupRows(ctx, f, &f.Groups[i], columns, yield) {
				return
			}
		}
	}
}

func (t *Target) groupRows(ctx context.Context, f File, g *parquet.RowGroup, columns []Column, yield func([]any, error) bool) bool {
	cursors := f.openCursors(g, columns)
	defer closeCursors(cursors)
	for range f.Live(g) {
		row, err := assembler(cursors).values(ctx, t.fields)
		if !yield(row, err) || err != nil {
			return false
		}
	}
	return true
}

// An assembler puts values together from the entries of a target's leaves.
type assembler []cursor

func (a assembler) values(ctx context.Context, fields []*field) (values []any, err error) {
	values = make([]any, len(fields))
	for i, f := range fields {
		if values[i], err = a.value(ctx, f); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (a assembler) value(ctx context.Context, f *field) (any, error) {
	n := f.node
	if n == nil {
		return nil, nil
	}
	first := &a[n.First]
	if err := first.need(ctx); err != nil {
		return nil, err
	}
	def := first.batch.Def[first.entry]
	switch kind := f.Type.Kind; {
	case def < n.MaxDef:
		return nil, a.skip(ctx, n, def)
	case !n.Group:
		first.entry++
		first.value++
		return Decode(&n.Element, &first.batch.Values, first.value-1), nil
	case kind == iceberg.Struct:
		return a.values(ctx, f.children)
	case kind == iceberg.Variant:
		parts, err := a.values(ctx, f.children)
		if err != nil {
			return nil, err
		}
		metadata, _ := parts[0].([]byte)
		value, _ := parts[1].([]byte)
		if _, err := variant.AppendJSON(nil, metadata, value); err != nil { // which printing cannot report
			return nil, &ColumnError{n, damageIfInvalid(err)}
		}
		return iceberg.VariantValue{Metadata: metadata, Value: value}, nil
	}
	list, entries := []any{}, []iceberg.MapEntry{}
	if def == n.MaxDef {
		if err := a.skip(ctx, n, def); err != nil {
			return nil, err
		}
	}
	for more := def > n.MaxDef; more; more = !first.done && first.batch.Rep[first.entry] > n.MaxRep {
		item, err := a.values(ctx, f.children)
		if err == nil {
			err = first.load(ctx)
		}
		if err != nil {
			return nil, err
		}
		if f.Type.Kind == iceberg.Map {
			entries = append(entries, iceberg.MapEntry{Key: item[0], Value: item[1]})
		} else {
			list = append(list, item[0])
		}
	}
	if f.Type.Kind == iceberg.Map {
		return entries, nil
	}
	return list, nil
}

// skip passes the one entry that each leaf has for a null or empty n.
func (a assembler) skip(ctx context.Context, n *parquet.Node, def uint8) error {
	for i := n.First; i < n.End; i++ {
		c := &a[i]
		if err := c.need(ctx); err != nil {
			return err
		}
		if c.batch.Def[c.entry] != def {
			return &ColumnError{c.column.Leaf, parquet.Damagedf("its nulls disagree with the columns beside it")}
		}
		c.entry++
	}
	return nil
}
