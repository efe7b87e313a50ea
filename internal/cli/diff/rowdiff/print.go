package rowdiff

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
	"github.com/bergfs/bergfs/internal/report/views"
)

// kindStyles is how each Kind is shown. Styles are SGR parameters.
var kindStyles = [...]struct{ word, mark, style string }{
	Removed: {"removed", "- ", "31"},
	Added:   {"added", "+ ", "32"},
	Updated: {"updated", "~ ", "33"},
}

const boldStyle = "1"

// String returns "removed", "added" or "updated".
func (k Kind) String() string { return kindStyles[k].word }

// Paint gives text the colour of the kind.
func (k Kind) Paint(p output.Palette, text string) string { return p.Paint(kindStyles[k].style, text) }

// A Printer shows changes to people.
type Printer struct {
	Fields  []iceberg.Field
	Key     Key
	Palette output.Palette
	Width   int // of the terminal to fit, or 0

	HasColumnsFlag bool // as in [rowfmt.Style]
}

// Print shows changes that are all of one kind: whole rows as a table, and of
// an update its key and the columns that it changed.
func (p Printer) Print(w io.Writer, kind Kind, changes iter.Seq2[Change, error]) error {
	if kind == Updated {
		return p.printUpdates(w, changes)
	}
	table := rowfmt.StyledTable(w, p.Fields, rowfmt.Style{
		Width: p.Width, HasColumnsFlag: p.HasColumnsFlag,
		Mark: kindStyles[kind].mark, Paint: func(line string) string { return kind.Paint(p.Palette, line) },
	})
	return command.PrintRows(table, func(yield func([]any, error) bool) {
		for c, err := range changes {
			if row := c.row(); !yield(row[:min(len(row), len(p.Fields))], err) {
				return
			}
		}
	}, command.NoLimit)
}

func (p Printer) printUpdates(w io.Writer, updates iter.Seq2[Change, error]) error {
	fit := rowfmt.Fitter{Width: p.Width}
	for c, err := range updates {
		if err != nil {
			return err
		}
		var key []string
		for i, v := range p.Key.Of(c.After) {
			key = append(key, p.Key[i].Name+" = "+literal(p.Key[i].Type, v))
		}
		text := Updated.Paint(p.Palette, fit.Line(kindStyles[Updated].mark+strings.Join(key, ", "))) + "\n"
		for _, e := range Edits(p.Fields, c.Before, c.After) {
			name, before, after := fit.Edit(e.Name, literal(e.Type, e.Before), literal(e.Type, e.After), len("    :  -> "))
			text += fmt.Sprintf("    %s: %s -> %s\n", p.Palette.Paint(boldStyle, name), Removed.Paint(p.Palette, before), Added.Paint(p.Palette, after))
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
	kind := Updated
	switch c.Change {
	case "added":
		kind = Added
	case "dropped":
		kind = Removed
	}
	return kind.Paint(p, kindStyles[kind].mark+DescribeSchemaChange(c))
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
