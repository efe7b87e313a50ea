package rowfmt

import (
	"bufio"
	"bytes"
	"io"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/terminal"
)

const (
	// Rows are held to measure their columns until either limit is reached.
	maxHeldRows  = 1000
	maxHeldBytes = 4 << 20

	// A longer value is printed whole, but does not widen its column.
	maxColumnWidth = 80
)

// Table prints aligned columns for people, with numbers to the right and
// control characters escaped. Columns widen if later rows need it.
func Table(w io.Writer, columns []iceberg.Field) *Writer { return MarkedTable(w, columns, "", nil) }

// MarkedTable is like Table, with a mark before each row. Paint gets each
// finished row, and may colour it.
func MarkedTable(w io.Writer, columns []iceberg.Field, mark string, paint func(line string) string) *Writer {
	t := &tableLayout{out: bufio.NewWriterSize(w, 64<<10), mark: mark, paint: paint, widths: make([]int, len(columns)), header: &block{}}
	for _, column := range columns {
		start := len(t.header.text)
		t.header.text = append(t.header.text, column.Name...)
		t.header.endCell(start)
		t.alignRight = append(t.alignRight, isNumber(column.Type.Kind))
		t.tame = append(t.tame, isTame(column.Type.Kind))
	}
	t.measure(t.header.cells)
	return &Writer{columns: columns, layout: t}
}

type tableLayout struct {
	out              *bufio.Writer
	mark             string
	paint            func(string) string // may be nil
	alignRight, tame []bool              // by column
	widths           []int
	header           *block // nil once printed
	held             block
}

// A cell is the size of one value in a block's text, in bytes and on the screen.
type cell struct{ bytes, width int }

// endCell makes a cell of the text from start on, and escapes it.
func (b *block) endCell(start int) {
	width := len(b.text) - start
	if hasAny(b.text[start:], &unprintable) {
		escaped := terminal.Escape(string(b.text[start:]))
		b.text, width = append(b.text[:start], escaped...), uniseg.StringWidth(escaped)
	}
	b.cells = append(b.cells, cell{len(b.text) - start, width})
}

func (t *tableLayout) spell(to *block, r row) {
	for i, tame := range t.tame {
		start, null := len(to.text), false
		if to.text, null = r.appendText(to.text, i); null {
			to.text = append(to.text, "null"...)
		}
		if n := len(to.text) - start; tame {
			to.cells = append(to.cells, cell{n, n})
		} else {
			to.endCell(start)
		}
	}
}

func (t *tableLayout) print(b *block) error {
	text, cells, n := b.text, b.cells, len(t.widths)
	for range b.rows {
		size := t.measure(cells[:n])
		t.held.text, text = append(t.held.text, text[:size]...), text[size:]
		t.held.cells, cells = append(t.held.cells, cells[:n]...), cells[n:]
		if t.held.rows++; t.held.rows == maxHeldRows || len(t.held.text) >= maxHeldBytes {
			if err := t.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// measure widens the columns for a row, and returns its size in bytes.
func (t *tableLayout) measure(row []cell) (size int) {
	for i, c := range row {
		if size += c.bytes; c.width > t.widths[i] && c.width <= maxColumnWidth {
			t.widths[i] = c.width
		}
	}
	return size
}

func (t *tableLayout) flush() error {
	if t.header != nil {
		t.printHeader()
	}
	text, n := t.held.text, len(t.widths)
	var line []byte
	for i := range t.held.rows {
		if line, text = t.appendLine(append(line[:0], t.mark...), text, t.held.cells[i*n:][:n]); t.paint != nil {
			line = []byte(t.paint(string(line)))
		}
		line = append(line, '\n')
		_, _ = t.out.Write(line) // out keeps the error
	}
	t.held.reset()
	return t.out.Flush()
}

func (t *tableLayout) printHeader() {
	var rule block
	for _, width := range t.widths {
		rule.text, rule.cells = append(rule.text, strings.Repeat("-", width)...), append(rule.cells, cell{width, width})
	}
	for _, b := range []*block{t.header, &rule} {
		line, _ := t.appendLine(bytes.Repeat([]byte{' '}, uniseg.StringWidth(t.mark)), b.text, b.cells)
		_, _ = t.out.Write(append(line, '\n')) // out keeps the error
	}
	t.header = nil
}

const gap = 2

var spaces = strings.Repeat(" ", 2*maxColumnWidth+gap)

// appendLine lays out the row that text starts with, and returns the rest of text.
func (t *tableLayout) appendLine(dst, text []byte, row []cell) (line, rest []byte) {
	owed := 0 // spaces, which the end of the line does without
	for i, c := range row {
		before, after := 0, max(0, t.widths[i]-c.width)
		if t.alignRight[i] {
			before, after = after, 0
		}
		dst = append(append(dst, spaces[:owed+before]...), text[:c.bytes]...)
		text, owed = text[c.bytes:], after+gap
	}
	return dst, text
}
