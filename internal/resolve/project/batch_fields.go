package project

import (
	"context"

	"github.com/bergfs/bergfs/internal/format/parquet"
)

// Primitive returns the leaf and the entries of a top-level field, one for each row, or nil if the field is nested.
func (b *Batch) Primitive(field int) (*parquet.Node, *parquet.Batch) {
	if n := b.target.fields[field].node; n != nil && !n.Group {
		return n, &b.Leaves[n.First]
	}
	return nil, nil
}

// Values returns a top-level field as Iceberg values, one for each row. With an
// error, it returns those of the rows before it.
func (b *Batch) Values(ctx context.Context, field int) ([]any, error) {
	f := b.target.fields[field]
	if f.node == nil {
		return make([]any, b.Rows), nil
	}
	a := make(assembler, f.node.End)
	for i := f.node.First; i < f.node.End; i++ {
		ended := &Reader{column: &Column{Leaf: b.target.Schema.Leaves[i]}}
		a[i] = cursor{Reader: ended, batch: &b.Leaves[i], entries: len(b.Leaves[i].Def)}
	}
	values := make([]any, 0, b.Rows)
	for range b.Rows {
		v, err := a.value(ctx, f)
		if err != nil {
			return values, b.Blame(err)
		}
		values = append(values, v)
	}
	return values, nil
}

// CheckNesting fails unless the leaves of each struct, list and map agree on where it is null
// and how long it is. A writer that copies levels would otherwise pass the damage on.
func (b *Batch) CheckNesting() error {
	leaves := b.target.Schema.Leaves
	for i := 1; i < len(leaves); i++ {
		shared := leaves[i].Parent
		for shared.Parent != nil && shared.First == i {
			shared = shared.Parent
		}
		if shared.Parent != nil && !agree(shared, &b.Leaves[i-1], &b.Leaves[i]) {
			return b.Blame(&ColumnError{leaves[i], parquet.Damagedf("its nulls disagree with the columns beside it")})
		}
	}
	return nil
}

// agree reports whether two leaves say the same of a group that holds both.
func agree(group *parquet.Node, a, b *parquet.Batch) bool {
	next := func(rep []uint8, i int) int {
		for i < len(rep) && rep[i] > group.MaxRep {
			i++
		}
		return i
	}
	for i, j := 0, 0; ; i, j = next(a.Rep, i+1), next(b.Rep, j+1) {
		if i == len(a.Rep) || j == len(b.Rep) {
			return i == len(a.Rep) && j == len(b.Rep)
		}
		if a.Rep[i] != b.Rep[j] || min(a.Def[i], group.MaxDef) != min(b.Def[j], group.MaxDef) {
			return false
		}
	}
}
