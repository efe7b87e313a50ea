// Package rowprint shows changes of rows and of columns in a terminal.
package rowprint

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/internal/cli/command/rowfmt"
	"github.com/bergfs/bergfs/internal/report/rowdiff"
	"github.com/bergfs/bergfs/internal/report/views"
)

// kindStyles is how each kind is shown. Styles are SGR parameters.
var kindStyles = [...]struct{ mark, style string }{
	rowdiff.Removed: {"- ", "31"},
	rowdiff.Added:   {"+ ", "32"},
	rowdiff.Updated: {"~ ", "33"},
}

const boldStyle = "1"

// Paint gives text the colour of a kind.
func Paint(p output.Palette, k rowdiff.Kind, text string) string {
	return p.Paint(kindStyles[k].style, text)
}

// A Printer shows changes to people.
type Printer struct {
	Fields  []iceberg.Field
	Key     rowdiff.Key
	Palette output.Palette
	Width   int // of the terminal to fit, or 0

	HasColumnsFlag bool // as in [rowfmt.Style]
}

// Print shows changes that are all of one kind: whole rows as a table, and of
// an update its key and the columns that it changed.
func (p Printer) Print(w io.Writer, kind rowdiff.Kind, changes iter.Seq2[rowdiff.Change, error]) error {
	if kind == rowdiff.Updated {
		return p.printUpdates(w, changes)
	}
	table := rowfmt.StyledTable(w, p.Fields, rowfmt.Style{
		Width: p.Width, HasColumnsFlag: p.HasColumnsFlag,
		Mark: kindStyles[kind].mark, Paint: func(line string) string { return Paint(p.Palette, kind, line) },
	})
	return command.PrintRows(table, func(yield func([]any, error) bool) {
		for c, err := range changes {
			if row := c.Row(); !yield(row[:min(len(row), len(p.Fields))], err) {
				return
			}
		}
	}, command.NoLimit)
}

func (p Printer) printUpdates(w io.Writer, updates iter.Seq2[rowdiff.Change, error]) error {
	fit := rowfmt.Fitter{Width: p.Width}
	for c, err := range updates {
		if err != nil {
			return err
		}
		var key []string
		for i, v := range p.Key.Of(c.After) {
			key = append(key, p.Key[i].Name+" = "+literal(p.Key[i].Type, v))
		}
		text := Paint(p.Palette, rowdiff.Updated, fit.Line(kindStyles[rowdiff.Updated].mark+strings.Join(key, ", "))) + "\n"
		for _, e := range rowdiff.Edits(p.Fields, c.Before, c.After) {
			name, before, after := fit.Edit(e.Name, literal(e.Type, e.Before), literal(e.Type, e.After), len("    :  -> "))
			text += fmt.Sprintf("    %s: %s -> %s\n", p.Palette.Paint(boldStyle, name), Paint(p.Palette, rowdiff.Removed, before), Paint(p.Palette, rowdiff.Added, after))
		}
		if _, err := io.WriteString(w, text); err != nil {
			return err
		}
	}
	_, err := io.WriteString(w, fit.Note())
	return err
}

// literal quotes a string, so that a change of spaces, or from null to "null", shows.
func literal(t iceberg.Type, v any) string {
	if s, ok := v.(string); ok {
		return strconv.Quote(s)
	}
	return iceberg.FormatValue(t, v)
}

// MarkSchemaChange describes a change of a column, marked and painted as that of a row is.
func MarkSchemaChange(p output.Palette, c views.SchemaChange) string {
	kind := rowdiff.Updated
	switch c.Change {
	case "added":
		kind = rowdiff.Added
	case "dropped":
		kind = rowdiff.Removed
	}
	return Paint(p, kind, kindStyles[kind].mark+DescribeSchemaChange(c))
}

// DescribeSchemaChange puts a change of a column in words.
func DescribeSchemaChange(c views.SchemaChange) string {
	from, to := *cmp.Or(c.From, new("")), *cmp.Or(c.To, new(""))
	switch c.Change {
	case "added":
		return fmt.Sprintf("added %s (%s)", c.Column, to)
	case "dropped":
		return fmt.Sprintf("dropped %s (%s)", c.Column, from)
	case "renamed":
		return fmt.Sprintf("renamed %s (was %s)", c.Column, from)
	case "made_optional", "made_required":
		return "made " + c.Column + " " + strings.TrimPrefix(c.Change, "made_")
	}
	return fmt.Sprintf("%s %s from %s to %s", c.Change, c.Column, from, to)
}
