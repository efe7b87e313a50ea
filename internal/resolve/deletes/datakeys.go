package deletes

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/internal/base/parallel"
	"github.com/bergfs/bergfs/internal/resolve/project"
)

// maxKeptRows is the size up to which the keys of a data file stay in the cache. Each commit of
// a streaming table asks for them again, and a small file costs far more to read than to keep.
const maxKeptRows = 2048

// A keyVisitor takes the keys of consecutive rows.
type keyVisitor func(firstRow uint32, keys []project.Digest) error

// eachKey calls visit, in parallel, with the keys of at least the data file's live rows.
func (m *masker) eachKey(ctx context.Context, e *keyColumns, columns []project.Column, visit keyVisitor) error {
	// A column that the file lacks may take its value from the manifest.
	if m.data.Rows > maxKeptRows || slices.ContainsFunc(columns, func(c project.Column) bool { return c.Fill != nil }) {
		return m.readKeys(ctx, columns, visit)
	}
	type keptKey struct {
		keysOf
		rows int64
	}
	rows := m.data.Rows
	kept, err := cache.Memo(ctx, m.Cache, keptKey{e.of(m.entry), rows}, func(context.Context) (*atomic.Pointer[[]project.Digest], int64, error) {
		return new(atomic.Pointer[[]project.Digest]), 16 * rows, nil
	})
	if err != nil {
		return err
	}
	if keys := kept.Load(); keys != nil {
		return visit(0, *keys)
	}
	all := make([]project.Digest, rows)
	var read atomic.Int64
	err = m.readKeys(ctx, columns, func(firstRow uint32, keys []project.Digest) error {
		read.Add(int64(copy(all[firstRow:], keys)))
		return visit(firstRow, keys)
	})
	if err == nil && read.Load() == rows {
		kept.Store(&all)
	}
	return err
}

// readKeys passes over the row groups that are dead already, and the rows that m.data leaves out.
func (m *masker) readKeys(ctx context.Context, columns []project.Column, visit keyVisitor) error {
	return parallel.For(ctx, len(m.data.Groups), parallel.Processors(), func(ctx context.Context, i int) error {
		g := &m.data.Groups[i]
		m.mu.Lock()
		live := m.mask.Live(g.FirstRow, g.Rows)
		m.mu.Unlock()
		if live == 0 {
			return nil
		}
		row := g.FirstRow
		return m.data.KeyDigests(ctx, g, columns, func(keys []project.Digest) error {
			for len(keys) > 0 {
				row = m.data.Mask.NextLive(row)
				n := m.data.Mask.LiveRun(row, len(keys))
				if err := visit(uint32(row), keys[:n]); err != nil {
					return err
				}
				row, keys = row+int64(n), keys[n:]
			}
			return nil
		})
	})
}
