package project

import (
	"context"
	"io"

	"github.com/bergfs/bergfs/internal/parquet"
)

// A cursor steps through a column entry by entry.
type cursor struct {
	*Reader
	batch        *parquet.Batch
	entry, value int // positions in batch
	done         bool
}

// load makes sure that the cursor is at an entry, unless the column has ended.
func (c *cursor) load(ctx context.Context) (err error) {
	if c.done || (c.batch != nil && c.entry < len(c.batch.Def)) {
		return nil
	}
	c.entry, c.value = 0, 0
	c.batch, err = c.Next(ctx)
	if c.done = err != nil; err == io.EOF { //nolint:errorlint // as in Next
		return nil
	}
	return err
}

// need is like load where the column must go on.
func (c *cursor) need(ctx context.Context) error {
	if err := c.load(ctx); err != nil || !c.done {
		return err
	}
	return &ColumnError{c.column.Leaf, parquet.Damagedf("it ends before the columns beside it")}
}

func (f File) openCursors(g *parquet.RowGroup, columns []Column) (cursors []cursor) {
	for i := range columns {
		cursors = append(cursors, cursor{Reader: f.Open(g, &columns[i])})
	}
	return cursors
}

func closeCursors(cursors []cursor) {
	for _, c := range cursors {
		c.Close()
	}
}
