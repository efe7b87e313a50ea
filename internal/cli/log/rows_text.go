package log

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/terminal"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/internal/cli/command/rowfmt"
	"github.com/bergfs/bergfs/internal/cli/diff/rowprint"
	"github.com/bergfs/bergfs/internal/report/history"
	"github.com/bergfs/bergfs/internal/report/rowdiff"
	"github.com/bergfs/bergfs/internal/report/views"
)

// A textPrinter prints a row history for people, with a paragraph for each commit.
type textPrinter struct {
	w       io.Writer
	palette output.Palette
	verbose bool
	schema  *iceberg.Schema // of the last paragraph, and at first of the revision
	started bool
}

func (p *textPrinter) close() error { return nil }

func (p *textPrinter) print(c rowCommit) error {
	w := bufio.NewWriter(p.w) // keeps a failed write for Flush
	// Columns change without a commit, and each commit is shown under those that it knew.
	if changes := views.SchemaChanges(c.schema, p.schema); len(changes) > 0 {
		p.startParagraph(w, p.palette.Paint("2", "After the commit below, the schema changed"))
		for _, change := range changes {
			fmt.Fprintln(w, rowprint.MarkSchemaChange(p.palette, change))
		}
	}
	p.schema = c.schema
	p.startParagraph(w, p.heading(c))
	err := p.printChanges(w, c)
	return cmp.Or(err, w.Flush())
}

func (p *textPrinter) startParagraph(w io.Writer, heading string) {
	if p.started {
		fmt.Fprintln(w)
	}
	p.started = true
	fmt.Fprintln(w, heading)
}

func (p *textPrinter) heading(c rowCommit) string {
	fields := []string{p.palette.Paint("33", strconv.FormatInt(c.ID, 10)), c.Time.UTC().Format(time.DateTime)}
	if c.oldest { // Its writer may have had nothing to do with the rows.
		return strings.Join(append(fields, p.palette.Paint("2", "older history has expired")), "  ")
	}
	writer := history.WriterOf(c.Summary)
	if !p.verbose {
		writer.Application, writer.Job = "", ""
	}
	fields = append(fields, terminal.Escape(cmp.Or(c.Operation, "-")), describeWriter(p.palette, writer))
	return strings.Join(fields, "  ")
}

func (p *textPrinter) printChanges(w io.Writer, c rowCommit) error {
	printer := rowprint.Printer{Fields: c.columns.shown(), Key: c.key, Palette: p.palette, Width: terminal.Width(p.w)}
	for _, kind := range changeKinds {
		found, err := c.has(kind)
		switch {
		case !found:
		case c.oldest:
			err = printExisting(w, c, printer.Width)
		default:
			err = printer.Print(w, kind, c.of(kind))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// printExisting prints the rows of the oldest snapshot, with a mark that claims no change.
func printExisting(w io.Writer, c rowCommit, width int) error {
	fields := c.columns.shown()
	return command.PrintRows(rowfmt.StyledTable(w, fields, rowfmt.Style{Width: width, Mark: "= "}), func(yield func([]any, error) bool) {
		for change, err := range c.of(rowdiff.Added) {
			if !yield(change.After[:min(len(change.After), len(fields))], err) {
				return
			}
		}
	}, command.NoLimit)
}
