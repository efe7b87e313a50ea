// Package rowfmt prints rows of Iceberg values as a table, CSV or JSON lines,
// in bounded memory.
package rowfmt

import (
	"bufio"
	"io"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/jsonstr"
)

// A Writer prints rows, which come one at a time or through [Writer.WriteBatches].
type Writer struct {
	columns []iceberg.Field
	layout  layout
	scratch block
}

// A layout prints in two steps, of which the first is most of the work and may run in parallel.
type layout interface {
	// spell adds a row to a block, and changes nothing else.
	spell(to *block, r row)
	print(b *block) error
	flush() error
}

// A block is the text of some rows.
type block struct {
	text  []byte
	rows  int
	cells []cell // only for a table
}

func (b *block) reset() { b.text, b.rows, b.cells = b.text[:0], 0, b.cells[:0] }

// A row spells its values. Each column must be asked once.
type row interface {
	// appendText appends what [iceberg.FormatValue] gives, or nothing for a null.
	appendText(dst []byte, column int) (_ []byte, null bool)
	// appendJSON appends what [iceberg.AppendJSON] gives.
	appendJSON(dst []byte, column int) []byte
}

type boxedRow struct {
	columns []iceberg.Field
	values  []any
}

func (r boxedRow) appendText(dst []byte, column int) ([]byte, bool) {
	return appendBoxed(dst, r.columns[column].Type, r.values[column])
}

func (r boxedRow) appendJSON(dst []byte, column int) []byte {
	return iceberg.AppendJSON(dst, r.columns[column].Type, r.values[column])
}

func appendBoxed(dst []byte, t iceberg.Type, v any) (_ []byte, null bool) {
	if v == nil {
		return dst, true
	}
	return append(dst, iceberg.FormatValue(t, v)...), false
}

// Write prints one row, and does not keep the slice.
func (w *Writer) Write(values []any) error {
	w.scratch.reset()
	w.layout.spell(&w.scratch, boxedRow{w.columns, values})
	w.scratch.rows++
	return w.layout.print(&w.scratch)
}

// Flush prints what is still held, which with no rows is the header.
func (w *Writer) Flush() error { return w.layout.flush() }

// lines prints blocks as they are.
type lines struct {
	out    *bufio.Writer
	header []byte // nil once printed
}

func (l *lines) print(b *block) error {
	_, _ = l.out.Write(l.header) // out keeps the error
	l.header = nil
	_, err := l.out.Write(b.text)
	return err
}

func (l *lines) flush() error {
	if err := l.print(&block{}); err != nil {
		return err
	}
	return l.out.Flush()
}

// JSONLines prints each row as one JSON object.
func JSONLines(w io.Writer, columns []iceberg.Field) *Writer {
	j := &jsonLayout{lines: lines{out: bufio.NewWriter(w)}}
	for i, column := range columns {
		var key []byte
		if i > 0 {
			key = []byte{','}
		}
		j.keys = append(j.keys, append(jsonstr.Append(key, column.Name), ':'))
	}
	return &Writer{columns: columns, layout: j}
}

type jsonLayout struct {
	lines
	keys [][]byte // what comes before each value
}

func (j *jsonLayout) spell(to *block, r row) {
	text := append(to.text, '{')
	for i, key := range j.keys {
		text = r.appendJSON(append(text, key...), i)
	}
	to.text = append(text, '}', '\n')
}
