// Package rowfilter works out which rows of a data file fail a filter. It
// decides whole row groups by their statistics where it can, and reads the
// filter's columns in the others.
package rowfilter

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/parallel"
	"github.com/bergfs/bergfs/internal/format/parquet"
	"github.com/bergfs/bergfs/internal/resolve/project"
	"github.com/bergfs/bergfs/internal/resolve/rowmask"
)

// A Filter is the predicates of one task, bound to its data file.
type Filter []term

type term struct {
	iceberg.Predicate
	column  *project.Column
	claimed bool // the manifest says that every row passes
}

// test says which rows of a group pass, by its statistics.
func (t term) test(g *parquet.RowGroup) iceberg.Match {
	r := t.column.Range(g)
	// Some writers record zero nulls for "unknown", so believe that count only if the manifest
	// agrees.
	r.NoNulls = r.NoNulls || t.claimed && t.column.CountsNoNulls(g)
	return t.Test(r)
}

// New binds the task's filter to the schema of its data file.
func New(t iceberg.Task, source *parquet.Schema, mapping iceberg.NameMapping) (f Filter, err error) {
	for i, p := range slices.Concat(t.Filter, t.Claimed) {
		key, err := project.NewKey(p.Path, mapping)
		if err != nil {
			return nil, err
		}
		column, err := key.Project(source, t.Data)
		if err != nil {
			return nil, err
		}
		f = append(f, term{p, column, i >= len(t.Filter)})
	}
	return f, nil
}

// Skips reports whether a row group's statistics show that none of its rows pass.
func (f Filter) Skips(g *parquet.RowGroup) bool {
	return slices.ContainsFunc(f, func(t term) bool { return t.test(g) == iceberg.MatchNone })
}

// Unconfirmed returns the predicates that the manifest claims for every row, but that the
// statistics of some row group do not confirm.
func (f Filter) Unconfirmed(groups []parquet.RowGroup) (claims []iceberg.Predicate) {
	for _, t := range f {
		doubts := func(g parquet.RowGroup) bool { return g.Rows > 0 && t.test(&g) != iceberg.MatchAll }
		if t.claimed && slices.ContainsFunc(groups, doubts) {
			claims = append(claims, t.Predicate)
		}
	}
	return claims
}

// Apply kills in mask the live rows of data that do not pass.
func (f Filter) Apply(ctx context.Context, data project.File, mask rowmask.Mask) error {
	var mu sync.Mutex // neighbouring groups share a word of the mask
	kill := func(first int64, spans []rowmask.Span) {
		mu.Lock()
		defer mu.Unlock()
		for _, s := range spans {
			mask.KillRange(first+int64(s.Start), first+int64(s.End))
		}
	}
	return parallel.For(ctx, len(data.Groups), parallel.Processors(), func(ctx context.Context, i int) error {
		g := &data.Groups[i]
		if f.Skips(g) {
			kill(g.FirstRow, []rowmask.Span{{End: int(g.Rows)}})
			return nil
		}
		for _, t := range f {
			if t.test(g) == iceberg.MatchAll {
				continue
			}
			var failed []rowmask.Span
			var damage error
			row, passes := g.FirstRow, t.compile(&damage)
			err := data.Each(ctx, g, t.column, func(b *parquet.Batch) error {
				var rows int
				failed, rows = t.failing(failed[:0], b, passes, data.Mask, row)
				kill(row, failed)
				row += int64(rows)
				return damage
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// failing appends the spans of rows that do not pass, numbered from first. The batch holds
// only the rows that are live in unread. It also returns how many rows the batch covers, dead
// ones included.
func (t term) failing(spans []rowmask.Span, b *parquet.Batch, passes func(*parquet.Values, int) bool, unread rowmask.Mask, first int64) (_ []rowmask.Span, i int) {
	value := 0
	for _, def := range b.Def {
		i = int(unread.NextLive(first+int64(i)) - first)
		ok := t.Op == iceberg.IsNull
		if def == t.column.Leaf.MaxDef {
			ok = passes(&b.Values, value)
			value++
		}
		if last := len(spans) - 1; !ok && last >= 0 && spans[last].End == i {
			spans[last].End++
		} else if !ok {
			spans = append(spans, rowmask.Span{Start: i, End: i + 1})
		}
		i++
	}
	return spans, i
}

// compile returns the predicate over stored values, which spares making an Iceberg value of each.
// It sets *damage on meeting a value that it cannot read.
func (t term) compile(damage *error) func(*parquet.Values, int) bool {
	if t.Op == iceberg.BBox {
		return func(v *parquet.Values, i int) bool {
			passes, err := t.TestShape(v.At(i))
			if err != nil && *damage == nil {
				err = fault.Wrap(err).WithRemedy("correct the value, or read the table without bbox")
				*damage = &project.ColumnError{Leaf: t.column.Leaf, Err: &project.ValueError{Err: err}}
			}
			return passes
		}
	}
	leaf := &t.column.Leaf.Element
	if t.HasTransform() {
		return func(v *parquet.Values, i int) bool { return t.PassesTransformed(project.Decode(leaf, v, i)) }
	}
	operands := parquet.Values{Width: leaf.Width()}
	for _, v := range t.Values {
		operands.Append(project.Encode(leaf, v))
	}
	switch {
	case leaf.Physical == parquet.Int32 || leaf.Physical == parquet.Int64:
		return comparing(t.Op, &operands, (*parquet.Values).Int, cmp.Compare[int64])
	case leaf.Physical == parquet.Float || leaf.Physical == parquet.Double:
		ordered := comparing(t.Op, &operands, (*parquet.Values).Float, cmp.Compare[float64])
		nanPasses := t.PassesNaN()
		return func(v *parquet.Values, i int) bool {
			if math.IsNaN(v.Float(i)) {
				return nanPasses
			}
			return ordered(v, i)
		}
	case leaf.Logical == parquet.Decimal:
		return comparing(t.Op, &operands, (*parquet.Values).At, func(a, b []byte) int {
			return cmp.Or(cmp.Compare(int8(a[0]), int8(b[0])), bytes.Compare(a, b))
		})
	}
	return comparing(t.Op, &operands, (*parquet.Values).At, bytes.Compare)
}

// comparing returns the operator over values that are neither null nor NaN.
func comparing[T any](op iceberg.Op, operands *parquet.Values, get func(*parquet.Values, int) T, compare func(a, b T) int) func(*parquet.Values, int) bool {
	var wanted []T
	for i := range operands.Len() {
		wanted = append(wanted, get(operands, i))
	}
	switch op {
	case iceberg.IsNull, iceberg.IsNaN, iceberg.NotNull, iceberg.NotNaN:
		passes := op == iceberg.NotNull || op == iceberg.NotNaN
		return func(*parquet.Values, int) bool { return passes }
	case iceberg.In, iceberg.NotEq:
		slices.SortFunc(wanted, compare)
		return func(v *parquet.Values, i int) bool {
			_, found := slices.BinarySearchFunc(wanted, get(v, i), compare)
			return found == (op == iceberg.In)
		}
	}
	passes := [3]bool{ // a value below, at and above the operand
		op == iceberg.Lt || op == iceberg.LtEq,
		op == iceberg.LtEq || op == iceberg.Eq || op == iceberg.GtEq,
		op == iceberg.Gt || op == iceberg.GtEq,
	}
	return func(v *parquet.Values, i int) bool { return passes[compare(get(v, i), wanted[0])+1] }
}
