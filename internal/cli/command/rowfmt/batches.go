package rowfmt

import (
	"context"
	"iter"
	"sync"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/jsonstr"
	"github.com/bergfs/bergfs/internal/base/parallel"
	"github.com/bergfs/bergfs/internal/format/parquet"
	"github.com/bergfs/bergfs/internal/resolve/project"
)

// maxSpellers bounds the batches in memory. More would only wait for the output.
const maxSpellers = 16

var blockPool = sync.Pool{New: func() any { return new(block) }}

// WriteBatches prints and releases the batches, in order though it spells them in parallel,
// and flushes. With an error, the rows before it have been printed.
func (w *Writer) WriteBatches(ctx context.Context, batches func(context.Context) iter.Seq2[*project.Batch, error]) error {
	printed := false
	for b, err := range parallel.FlatMap(ctx, min(2*parallel.Processors(), maxSpellers), 1, batches, w.spellBatch) {
		if err != nil {
			// End on a whole row. A header alone would look like an empty table.
			if printed {
				_ = w.Flush() // err is the one to report
			}
			return err
		}
		if err := w.layout.print(b); err != nil {
			return err
		}
		printed = true
		blockPool.Put(b)
	}
	return w.Flush()
}

// spellBatch yields a block of the rows that can be put together, and then the error of the next.
func (w *Writer) spellBatch(ctx context.Context, batch *project.Batch) iter.Seq2[*block, error] {
	return func(yield func(*block, error) bool) {
		b := blockPool.Get().(*block)
		b.reset()
		b.rows = batch.Rows
		r := &batchRow{columns: make([]batchColumn, len(w.columns))}
		var failure error
		for i := range r.columns {
			c := &r.columns[i]
			c.typ = w.columns[i].Type
			if c.leaf, c.entries = batch.Primitive(i); c.leaf != nil {
				c.speller = newSpeller(c.typ, c.leaf)
				continue
			}
			var err error
			if c.nested, err = batch.Values(ctx, i); len(c.nested) < b.rows {
				b.rows, failure = len(c.nested), err
			}
		}
		for r.index = 0; r.index < b.rows; r.index++ {
			w.layout.spell(b, r)
		}
		batch.Release()
		if (b.rows == 0 || yield(b, nil)) && failure != nil {
			yield(nil, failure)
		}
	}
}

// A batchRow steps through a batch. Each column must be asked once for each row.
type batchRow struct {
	columns []batchColumn
	index   int
}

type batchColumn struct {
	typ iceberg.Type

	// A primitive is spelled from its stored form.
	leaf    *parquet.Node
	entries *parquet.Batch
	speller speller
	next    int // value

	nested []any
}

func (r *batchRow) appendText(dst []byte, column int) ([]byte, bool) {
	c := &r.columns[column]
	switch {
	case c.leaf == nil:
		return appendBoxed(dst, c.typ, c.nested[r.index])
	case c.entries.Def[r.index] < c.leaf.MaxDef:
		return dst, true
	}
	c.next++
	return c.speller(dst, &c.entries.Values, c.next-1), false
}

func (r *batchRow) appendJSON(dst []byte, column int) []byte {
	c := &r.columns[column]
	switch {
	case c.leaf == nil:
		return iceberg.AppendJSON(dst, c.typ, c.nested[r.index])
	case c.entries.Def[r.index] < c.leaf.MaxDef:
		return append(dst, "null"...)
	}
	values, i := &c.entries.Values, c.next
	c.next++
	switch c.typ.Kind {
	case iceberg.Boolean, iceberg.Int, iceberg.Long:
		return c.speller(dst, values, i)
	case iceberg.Float, iceberg.Double:
		if isFinite(values.Float(i)) {
			return c.speller(dst, values, i)
		}
	case iceberg.String:
		if hasAny(values.Var[i], &specialInJSON) {
			return jsonstr.Append(dst, values.Var[i])
		}
	}
	return append(c.speller(append(dst, '"'), values, i), '"')
}
