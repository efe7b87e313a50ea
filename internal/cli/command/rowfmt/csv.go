package rowfmt

import (
	"bufio"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/terminal"
)

// CSV prints a header and the rows. A null is an empty field and an empty
// string is "", a difference that encoding/csv cannot write. Text is exact,
// unless w is a terminal.
func CSV(w io.Writer, columns []iceberg.Field) *Writer { return newCSV(w, columns, false) }

// SpreadsheetCSV is like CSV, with an apostrophe before each name or value
// that a spreadsheet would run as a formula. Negative numbers stay numbers.
func SpreadsheetCSV(w io.Writer, columns []iceberg.Field) *Writer { return newCSV(w, columns, true) }

func newCSV(w io.Writer, columns []iceberg.Field, defuse bool) *Writer {
	c := &csvLayout{lines: lines{out: bufio.NewWriter(w)}, escape: terminal.Is(w), defuse: defuse}
	for i, column := range columns {
		if i > 0 {
			c.header = append(c.header, ',')
		}
		c.header = c.appendField(c.header, column.Name)
		c.bare = append(c.bare, !defuse && isTame(column.Type.Kind))
	}
	c.header = append(c.header, '\n')
	return &Writer{columns: columns, layout: c}
}

type csvLayout struct {
	lines
	escape bool   // control characters
	defuse bool   // formulas
	bare   []bool // by column: no value needs a look
}

func (c *csvLayout) spell(to *block, r row) {
	text := to.text
	for i, bare := range c.bare {
		if i > 0 {
			text = append(text, ',')
		}
		start, null := len(text), false
		if text, null = r.appendText(text, i); !bare && !null && (c.escape || c.defuse || mayNeedQuotes(text[start:])) {
			text = c.appendField(text[:start], string(text[start:]))
		}
	}
	to.text = append(text, '\n')
}

var endsField = [256]bool{',': true, '"': true, '\r': true, '\n': true}

// mayNeedQuotes is a quick test that most fields fail.
func mayNeedQuotes(field []byte) bool {
	maybeSpace := func(b byte) bool { return b <= ' ' || b >= utf8.RuneSelf }
	return len(field) == 0 || maybeSpace(field[0]) || maybeSpace(field[len(field)-1]) || hasAny(field, &endsField)
}

func (c *csvLayout) appendField(dst []byte, s string) []byte {
	if c.escape {
		s = terminal.Escape(s)
	}
	if c.defuse && isFormula(s) {
		s = "'" + s
	}
	// Some spreadsheets also start a cell after a bare semicolon or tab.
	if s == "" || strings.ContainsAny(s, ",\"\r\n") || strings.TrimSpace(s) != s || c.defuse && strings.ContainsAny(s, ";\t") {
		return append(append(append(dst, '"'), strings.ReplaceAll(s, `"`, `""`)...), '"')
	}
	return append(dst, s...)
}

var negativeNumber = regexp.MustCompile(`^-\d+(\.\d+)?([eE][-+]?\d+)?$`)

// isFormula looks past what a spreadsheet may trim, and knows the full-width
// signs that East Asian editions accept.
func isFormula(s string) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(s, func(r rune) bool {
		return unicode.IsSpace(r) || !unicode.IsGraphic(r)
	}))
	return strings.ContainsRune("=+-@＝＋－＠", first) && !negativeNumber.MatchString(s)
}
