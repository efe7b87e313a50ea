// Package arrowipc writes batches of rows in Arrow's IPC formats, through arrow-go's
// writer, with the types that Arrow's readers give the served Parquet files.
package arrowipc

import (
	"bytes"
	"io"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/format/parquet"
	"github.com/bergfs/bergfs/internal/resolve/project"
)

// WriteFile writes the batches in the file format, and releases them. After an error the file has no footer.
func WriteFile(w io.Writer, schema *parquet.Schema, batches iter.Seq2[*project.Batch, error]) (err error) {
	defer fault.Recover(&err)
	types := arrowSchema(schema)
	out, err := ipc.NewFileWriter(w, ipc.WithSchema(types))
	if err != nil {
		return err
	}
	if err := eachRecord(types, schema.Root, batches, out.Write); err != nil {
		return err
	}
	return out.Close()
}

// WriteStream writes the batches in the streaming format, and releases them.
// If it fails, or the process is killed, the stream ends inside a message.
func WriteStream(w io.Writer, schema *parquet.Schema, batches iter.Seq2[*project.Batch, error]) (err error) {
	defer fault.Recover(&err)
	types, stream := arrowSchema(schema), &laggingWriter{w: w}
	out := ipc.NewWriter(&stream.held, ipc.WithSchema(types))
	err = eachRecord(types, schema.Root, batches, func(record arrow.RecordBatch) error {
		start := stream.held.Len()
		if err := out.Write(record); err != nil {
			return err
		}
		return stream.advanceInto(start)
	})
	if err != nil {
		return err
	}
	last := stream.held.Len()
	if err := out.Close(); err != nil {
		return err
	}
	if err := stream.send(max(0, last-seamBytes)); err != nil {
		return err
	}
	return stream.send(stream.held.Len())
}

func eachRecord(types *arrow.Schema, root *parquet.Node, batches iter.Seq2[*project.Batch, error], write func(arrow.RecordBatch) error) error {
	for b, err := range batches {
		if err != nil {
			return err
		}
		record, err := newRecord(types, root, b)
		if err != nil {
			return err
		}
		if err := write(record); err != nil {
			return err
		}
		b.Release()
	}
	return nil
}

// A laggingWriter keeps a stream from ever ending between two messages. Readers take
// that for the end of the rows, even with no end marker, and a pipe hides the exit code.
type laggingWriter struct {
	w    io.Writer
	held bytes.Buffer
}

// seamBytes reaches past a message's length, into the header that every reader must parse.
const seamBytes = 12

// advanceInto sends all that is held before the message at start, and the first bytes of that.
// The seam has a write of its own, which is too small for a pipe to cut.
func (l *laggingWriter) advanceInto(start int) error {
	before := max(0, start-seamBytes)
	if err := l.send(before); err != nil {
		return err
	}
	return l.send(start - before + seamBytes)
}

func (l *laggingWriter) send(n int) error {
	_, err := l.w.Write(l.held.Next(n))
	return err
}
