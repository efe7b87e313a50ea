package rewrite

import (
	"context"
	"errors"
	"io"

	arrow "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/bergfs/bergfs/internal/format/parquet"
)

// A Stream yields the rows of a file, in order, as a Parquet file would hold
// them. It holds nothing but memory, so it may be dropped at any point.
type Stream interface {
	Schema() *parquet.Schema

	// Next returns a batch for each leaf of the schema, all of the same whole
	// rows and together of a few MiB at most, unless one row is larger. They
	// last until the next call. After the last row it returns io.EOF.
	Next(ctx context.Context) ([]parquet.Batch, error)
}

// A converted row group is in memory until it ends, at either of these sizes.
// The second covers what the writer has yet to compress, which for thousands
// of columns is nearly all.
const (
	groupBytes      = 16 << 20
	groupPlainBytes = 64 << 20
)

// fastOptions favour speed, since a reader is waiting for the copy. Every column has a page
// and a dictionary open at once, and small ones stay in the processor's cache.
var fastOptions = []arrow.WriterProperty{
	arrow.WithCompressionLevel(1),
	arrow.WithDataPageSize(256 << 10),
	arrow.WithDictionaryPageSizeLimit(128 << 10),
}

// maxQueued is how many results of Next may be on their way to the writer.
const maxQueued = 3

// Convert writes a stream to w as Parquet, on a second goroutine. The same
// batches always give the same bytes.
func Convert(ctx context.Context, w io.Writer, rows Stream) (err error) {
	full, empty, written := make(chan *batchCopy, maxQueued), make(chan *batchCopy, maxQueued), make(chan struct{})
	for range maxQueued {
		empty <- new(batchCopy)
	}
	schema := rows.Schema()
	end := errors.New("reading stopped") // read once full is closed; unless it is nil, no footer is written
	var writeErr error
	go func() {
		defer close(written)
		writeErr = writeFile(w, schema, func(out *file.Writer) error {
			groups := groupWriter{out: out, maxBytes: groupBytes, maxPlainBytes: groupPlainBytes}
			for p := range full {
				if err := groups.write(p.batches, p.bytes); err != nil {
					return err
				}
				empty <- p
			}
			if end != nil || groups.group == nil {
				return end
			}
			return groups.group.Close()
		}, fastOptions...)
	}()
	defer func() {
		close(full)
		if <-written; err == nil {
			err = writeErr
		}
	}()
	for {
		batches, err := rows.Next(ctx)
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure, not the end
			end = nil
			return nil
		} else if err != nil {
			return err
		}
		select {
		case p := <-empty:
			p.fill(batches)
			full <- p
		case <-written:
			return nil
		}
	}
}

// A batchCopy is a copy of one result of Next.
type batchCopy struct {
	batches []parquet.Batch
	text    []byte // what the byte arrays point into
	bytes   int    // about what it would take in plain pages
}

func (p *batchCopy) fill(batches []parquet.Batch) {
	if p.batches == nil {
		p.batches = make([]parquet.Batch, len(batches))
	}
	p.text, p.bytes = p.text[:0], 0
	for i := range batches {
		from, to := &batches[i], &p.batches[i]
		to.Reset(from.Values.Width)
		to.Rep, to.Def = append(to.Rep, from.Rep...), append(to.Def, from.Def...)
		to.Values.Fixed = append(to.Values.Fixed, from.Values.Fixed...)
		for _, value := range from.Values.Var {
			p.text = append(p.text, value...)
			to.Values.Var = append(to.Values.Var, p.text[len(p.text)-len(value):])
		}
		p.bytes += len(to.Def) + len(to.Values.Fixed) + 4*len(to.Values.Var)
	}
	p.bytes += len(p.text)
}

// A groupWriter appends batches to a row group, and starts another when that is full.
type groupWriter struct {
	out           *file.Writer
	maxBytes      int64
	maxPlainBytes int

	group      file.BufferedRowGroupWriter
	plainBytes int
	batch      batchWriter
}

func (w *groupWriter) write(batches []parquet.Batch, plainBytes int) (err error) {
	if plainBytes == 0 {
		return nil
	}
	if w.group == nil || w.plainBytes >= w.maxPlainBytes || w.group.TotalBytesWritten() >= w.maxBytes {
		if w.group, err = w.out.AppendBufferedRowGroupChecked(); err != nil {
			return err
		}
		w.plainBytes = 0
	}
	w.plainBytes += plainBytes
	for i := range batches {
		chunk, err := w.group.Column(i)
		if err == nil {
			err = w.batch.write(chunk, &batches[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}
