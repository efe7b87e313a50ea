package rowfmt

import (
	"bufio"
	"bytes"
	"fmt"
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

	// Where nothing is cut, a longer value is printed whole but does not widen its column.
	maxColumnWidth = 80
)

// Table prints aligned columns for people, with numbers to the right and control characters
// escaped. Columns widen if later rows need it. In a terminal it fits the window.
func Table(w io.Writer, columns []iceberg.Field) *Writer {
	return StyledTable(w, columns, Style{Width: terminal.Width(w), HasColumnsFlag: true})
}

// A Style says how a table is drawn.
type Style struct {
	// Width, if not zero, is the most that a line may take. To fit, text is cut and the last
	// columns are left out, and a note below the table says so. Numbers and times stay whole.
	Width int

	// HasColumnsFlag lets the note name --columns.
	HasColumnsFlag bool

	Mark  string                   // comes before each row
	Paint func(line string) string // gets each finished row, and may colour it; or nil
}

// StyledTable is like Table, in a given style.
func StyledTable(w io.Writer, columns []iceberg.Field, style Style) *Writer {
	t := &tableLayout{Style: style, out: bufio.NewWriterSize(w, 64<<10), columns: columns, longest: make([]int, len(columns))}
	for _, column := range columns {
		start := len(t.header.text)
		t.header.text = append(t.header.text, column.Name...)
		t.header.endCell(start)
		t.alignRight = append(t.alignRight, isNumber(column.Type.Kind))
		t.tame = append(t.tame, isTame(column.Type.Kind))
	}
	return &Writer{columns: columns, layout: t}
}

type tableLayout struct {
	Style
	out              *bufio.Writer
	columns          []iceberg.Field
	alignRight, tame []bool // by column
	longest          []int  // by column, of its values so far
	widths           []int  // of the columns that are shown; nil until the header is printed
	hasCut           bool
	header, held     block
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
	text, cells, n := b.text, b.cells, len(t.columns)
	for range b.rows {
		size := t.measure(cells[:n])
		t.held.text, text = append(t.held.text, text[:size]...), text[size:]
		t.held.cells, cells = append(t.held.cells, cells[:n]...), cells[n:]
		if t.held.rows++; t.held.rows == maxHeldRows || len(t.held.text) >= maxHeldBytes {
			if err := t.printHeld(); err != nil {
				return err
			}
		}
	}
	return nil
}

// measure notes the widths of a row, and returns its size in bytes.
func (t *tableLayout) measure(row []cell) (size int) {
	for i, c := range row {
		if size += c.bytes; c.width > t.longest[i] && t.widens(c) {
			t.longest[i] = c.width
		}
	}
	return size
}

func (t *tableLayout) widens(c cell) bool { return t.Width > 0 || c.width <= maxColumnWidth }

// chooseWidths returns the widths of the columns to show, for the rows so far.
func (t *tableLayout) chooseWidths() []int {
	wanted, least := make([]int, len(t.columns)), make([]int, len(t.columns))
	for i, name := range t.header.cells {
		if wanted[i] = t.longest[i]; t.widens(name) {
			wanted[i] = max(wanted[i], name.width)
		}
		if least[i] = min(wanted[i], minCutWidth); t.tame[i] {
			least[i] = max(least[i], t.longest[i])
		}
	}
	if t.Width == 0 {
		return wanted
	}
	return fitColumns(least, wanted, t.Width-uniseg.StringWidth(t.Mark))
}

func (t *tableLayout) printHeld() error {
	before := t.widths
	// Later rows may push a column out, and then the header is printed again.
	if t.widths = t.chooseWidths(); before == nil || len(t.widths) != len(before) {
		t.printHeader()
	}
	text, n := t.held.text, len(t.columns)
	var line []byte
	for i := range t.held.rows {
		if line, text = t.appendLine(append(line[:0], t.Mark...), text, t.held.cells[i*n:][:n]); t.Paint != nil {
			line = []byte(t.Paint(string(line)))
		}
		line = append(line, '\n')
		_, _ = t.out.Write(line) // out keeps the error
	}
	t.held.reset()
	return t.out.Flush()
}

func (t *tableLayout) flush() error {
	if err := t.printHeld(); err != nil {
		return err
	}
	var lines []string
	if hidden := t.columns[len(t.widths):]; len(hidden) > 0 {
		names := make([]string, len(hidden))
		for i, f := range hidden {
			names[i] = terminal.Escape(f.Name)
		}
		count := fmt.Sprintf("Left out %d of %d columns: ", len(hidden), len(t.columns))
		lines = append(lines, count+cut(strings.Join(names, ", "), t.Width-len(count)))
		if t.HasColumnsFlag {
			lines = append(lines, "Choose others with --columns.")
		}
	}
	_, _ = t.out.WriteString((&Fitter{t.Width, t.hasCut}).note(lines)) // out keeps the error
	return t.out.Flush()
}

func (t *tableLayout) printHeader() {
	var rule block
	for _, width := range t.widths {
		rule.text, rule.cells = append(rule.text, strings.Repeat("-", width)...), append(rule.cells, cell{width, width})
	}
	for _, b := range []*block{&t.header, &rule} {
		line, _ := t.appendLine(bytes.Repeat([]byte{' '}, uniseg.StringWidth(t.Mark)), b.text, b.cells)
		_, _ = t.out.Write(append(line, '\n')) // out keeps the error
	}
}

const gap = 2

// appendLine lays out the row that text starts with, and returns the rest of text.
func (t *tableLayout) appendLine(dst, text []byte, row []cell) (line, rest []byte) {
	owed := 0 // spaces, which the end of the line does without
	for i, c := range row {
		value := text[:c.bytes]
		if text = text[c.bytes:]; i >= len(t.widths) {
			continue
		}
		if t.Width > 0 && c.width > t.widths[i] {
			short := cut(string(value), t.widths[i])
			value, c.width, t.hasCut = []byte(short), uniseg.StringWidth(short), true
		}
		before, after := 0, max(0, t.widths[i]-c.width)
		if t.alignRight[i] {
			before, after = after, 0
		}
		dst, owed = append(appendSpaces(dst, owed+before), value...), after+gap
	}
	return dst, text
}

func appendSpaces(dst []byte, n int) []byte {
	const spaces = "                                "
	for ; n > len(spaces); n -= len(spaces) {
		dst = append(dst, spaces...)
	}
	return append(dst, spaces[:n]...)
}
