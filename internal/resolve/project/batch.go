package project

import (
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/bergfs/bergfs/internal/base/parallel"
	"github.com/bergfs/bergfs/internal/format/parquet"
)

// A batch ends at either size, which keeps it within the processor's cache.
const (
	batchRows  = 4096
	batchBytes = 1 << 20
)

// A Batch is whole rows, column by column. It owns its memory, so it may pass between goroutines.
type Batch struct {
	Rows   int
	Leaves []parquet.Batch // by the leaves of the target's schema

	// Blame adds to an error where the rows come from.
	Blame func(error) error

	target *Target
	text   []byte // what the byte arrays point into
	bytes  int
}

var batchPool = sync.Pool{New: func() any { return new(Batch) }}

func (t *Target) newBatch() *Batch {
	b, leaves := batchPool.Get().(*Batch), t.Schema.Leaves
	*b = Batch{Leaves: slices.Grow(b.Leaves[:0], len(leaves))[:len(leaves)], Blame: func(err error) error { return err }, target: t, text: b.text[:0]}
	for i, leaf := range leaves {
		b.Leaves[i].Reset(leaf.Width())
	}
	return b
}

// Size returns about how many bytes the levels and the values take.
func (b *Batch) Size() int { return b.bytes }

// Release lets a later batch have b's memory.
func (b *Batch) Release() { batchPool.Put(b) }

// Batches yields the first live rows of f, up to the limit, given the target's columns in it.
// It reads no other column, and no page beyond the limit.
func (t *Target) Batches(ctx context.Context, f File, columns []Column, limit uint64) iter.Seq2[*Batch, error] {
	return func(yield func(*Batch, error) bool) {
		left := limit
		for i := range f.Groups {
			g := &f.Groups[i]
			rows := min(uint64(f.Live(g)), left)
			if left -= rows; rows > 0 && !t.groupBatches(ctx, f.openCursors(g, columns), int64(rows), yield) {
				return
			}
		}
	}
}

func (t *Target) groupBatches(ctx context.Context, cursors []cursor, rows int64, yield func(*Batch, error) bool) bool {
	defer closeCursors(cursors)
	for rows > 0 {
		b := t.newBatch()
		err := b.fill(ctx, cursors, int(min(rows, batchRows)), rows > batchRows)
		rows -= int64(b.Rows)
		if b.Rows > 0 && !yield(b, nil) {
			return false
		}
		if err != nil {
			yield(nil, err)
			return false
		}
	}
	return true
}

// fill appends up to that many rows. After an error, b has the whole rows that came before it.
func (b *Batch) fill(ctx context.Context, cursors []cursor, rows int, inParallel bool) error {
	for b.Rows < rows && b.bytes < batchBytes {
		if inParallel {
			if err := loadTogether(ctx, cursors); err != nil {
				return err
			}
		}
		n := rows - b.Rows
		for i := range cursors {
			if err := cursors[i].need(ctx); err != nil {
				return err
			}
			n = cursors[i].rowsAtHand(n)
		}
		n = rowsThatFit(cursors, n)
		for i := range cursors {
			if err := b.appendRows(ctx, &b.Leaves[i], &cursors[i], n); err != nil {
				b.dropPartialRows()
				return err
			}
		}
		b.Rows += n
	}
	return nil
}

// loadTogether decodes in parallel the columns that have run out, and returns the error of the first that fails.
func loadTogether(ctx context.Context, cursors []cursor) error {
	var empty []*cursor
	for i := range cursors {
		if c := &cursors[i]; c.entry == c.entries {
			empty = append(empty, c)
		}
	}
	if len(empty) < 2 {
		return nil
	}
	errs := make([]error, len(empty))
	err := parallel.For(ctx, len(empty), parallel.Processors(), func(_ context.Context, i int) error {
		errs[i] = empty[i].need(ctx)
		return nil
	})
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return err
}

// rowsAtHand returns how many of n rows c can give without decoding more, or 1 if none.
func (c *cursor) rowsAtHand(n int) int {
	if c.column.Leaf.MaxRep == 0 {
		return min(n, c.entries-c.entry)
	}
	return min(n, max(1, parquet.Count(c.batch.Rep[c.entry:], 0)-1)) // the last row may go on
}

// rowsThatFit lowers n until the rows are about a batch in size. Their decoded size says little
// of that, since many values may point to one long entry of a dictionary.
func rowsThatFit(cursors []cursor, n int) int {
	for ; n > 1; n /= 2 {
		bytes := 0
		for i := range cursors {
			c := &cursors[i]
			entries, values := c.entriesOf(n), &c.batch.Values
			bytes += entries * (2 + values.Width)
			if values.Width == 0 {
				for _, v := range values.Var[c.value:min(c.value+entries, len(values.Var))] {
					bytes += len(v)
				}
			}
		}
		if bytes <= batchBytes {
			break
		}
	}
	return n
}

// entriesOf counts the entries at hand that come before the start of a row beyond the next n.
func (c *cursor) entriesOf(n int) int {
	if c.column.Leaf.MaxRep == 0 {
		return n
	}
	return entriesOfRows(c.batch.Rep[c.entry:], n)
}

func entriesOfRows(rep []uint8, rows int) int {
	for i, level := range rep {
		if level == 0 {
			if rows--; rows < 0 {
				return i
			}
		}
	}
	return len(rep)
}

// appendRows copies n rows that start at hand, and follows the last to its end.
func (b *Batch) appendRows(ctx context.Context, to *parquet.Batch, c *cursor, n int) error {
	for entries := c.entriesOf(n); entries > 0; entries = c.entriesOf(0) {
		to.Rep = append(to.Rep, c.batch.Rep[c.entry:c.entry+entries]...)
		defs, values, err := c.take(ctx, entries)
		if err != nil {
			return err
		}
		to.Def = append(to.Def, defs...)
		to.Values.Fixed = append(to.Values.Fixed, values.Fixed...)
		held := len(b.text)
		for _, v := range values.Var {
			b.text = append(b.text, v...)
			to.Values.Var = append(to.Values.Var, b.text[len(b.text)-len(v):])
		}
		b.bytes += 2*entries + len(values.Fixed) + len(b.text) - held
		if c.column.Leaf.MaxRep == 0 {
			break
		}
		if err := c.load(ctx); err != nil || c.done {
			return err
		}
	}
	return nil
}

// dropPartialRows cuts each column back to b.Rows.
func (b *Batch) dropPartialRows() {
	for i, leaf := range b.target.Schema.Leaves {
		c := &b.Leaves[i]
		entries := entriesOfRows(c.Rep, b.Rows)
		c.Rep, c.Def = c.Rep[:entries], c.Def[:entries]
		if n := parquet.Count(c.Def, leaf.MaxDef); c.Values.Width == 0 {
			c.Values.Var = c.Values.Var[:n]
		} else {
			c.Values.Fixed = c.Values.Fixed[:n*c.Values.Width]
		}
	}
}
