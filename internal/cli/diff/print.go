package diff

import (
	"bufio"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/terminal"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/internal/cli/diff/rowprint"
	"github.com/bergfs/bergfs/internal/report/rowdiff"
)

var kindTitles = [...]string{rowdiff.Removed: "Removed", rowdiff.Added: "Added", rowdiff.Updated: "Updated"}

const titleStyle = "1"

// changes yields the first changes of some kinds, and reads no further.
func (r *report) changes(limit command.RowLimit, kinds ...rowdiff.Kind) iter.Seq2[rowdiff.Change, error] {
	var sources []iter.Seq2[rowdiff.Change, error]
	if r.paired != nil {
		sources = append(sources, r.paired)
	} else {
		for kind, rows := range []rowdiff.Rows{rowdiff.Removed: r.removed, rowdiff.Added: r.added} {
			if r.counts[kind] > 0 && slices.Contains(kinds, rowdiff.Kind(kind)) {
				sources = append(sources, rowdiff.Unpaired(rowdiff.Kind(kind), rows))
			}
		}
	}
	return func(yield func(rowdiff.Change, error) bool) {
		left := limit
		if left == 0 {
			return
		}
		for _, source := range sources {
			for c, err := range source {
				if err == nil && !slices.Contains(kinds, c.Kind) {
					continue
				}
				if left--; !yield(c, err) || err != nil || left == 0 {
					return
				}
			}
		}
	}
}

// printChanges prints each change as a row, and an update as two.
func (r *report) printChanges(format command.RowFormat, w io.Writer, limit command.RowLimit) error {
	fields := r.fields
	label := iceberg.Field{Name: "_change", Type: iceberg.Type{Kind: iceberg.String}}
	for slices.ContainsFunc(fields, func(f iceberg.Field) bool { return strings.EqualFold(f.Name, label.Name) }) {
		label.Name = "_" + label.Name
	}
	return command.PrintRows(format(w, append([]iceberg.Field{label}, fields...)), func(yield func([]any, error) bool) {
		labelled := func(word string, row []any) bool {
			return row == nil || yield(append([]any{word}, row[:len(fields)]...), nil)
		}
		for c, err := range r.changes(limit, rowdiff.Removed, rowdiff.Added, rowdiff.Updated) {
			if err != nil {
				yield(nil, err)
				return
			}
			before, after := "removed", "added"
			if c.Kind == rowdiff.Updated {
				before, after = "update_before", "update_after"
			}
			if !labelled(before, c.Before) || !labelled(after, c.After) {
				return
			}
		}
	}, command.NoLimit)
}

// printText prints the report for people, with at most limit changes of each kind.
func (r *report) printText(out io.Writer, p output.Palette, limit command.RowLimit) error {
	w := bufio.NewWriter(out) // keeps a failed write for Flush
	fmt.Fprintln(w, r.headline(p))
	if len(r.schemaChanges) > 0 {
		fmt.Fprintf(w, "\n%s\n", p.Paint(titleStyle, "Schema"))
	}
	for _, change := range r.schemaChanges {
		fmt.Fprintln(w, rowprint.MarkSchemaChange(p, change))
	}
	printer := rowprint.Printer{Fields: r.fields, Key: r.key, Palette: p, Width: terminal.Width(out), HasColumnsFlag: true}
	for kind, n := range r.counts {
		if n == 0 || limit == 0 {
			continue
		}
		title := kindTitles[kind]
		if command.RowLimit(n) > limit {
			title += fmt.Sprintf(" (%s of %s; --limit shows more)", humanize.Comma(int64(limit)), humanize.Comma(n))
		}
		fmt.Fprintf(w, "\n%s\n", p.Paint(titleStyle, title))
		sample := r.changes(min(limit, command.RowLimit(n)), rowdiff.Kind(kind))
		if err := printer.Print(w, rowdiff.Kind(kind), sample); err != nil {
			_ = w.Flush() // err is the one to report
			return err
		}
	}
	return w.Flush()
}

func (r *report) headline(p output.Palette) string {
	if r.isEmpty() {
		return "No differences"
	}
	countOf := func(kind rowdiff.Kind) string {
		return rowprint.Paint(p, kind, humanize.Comma(r.counts[kind])+" "+kind.String())
	}
	line := "Rows: " + countOf(rowdiff.Added) + ", " + countOf(rowdiff.Removed)
	if r.key != nil {
		line += ", " + countOf(rowdiff.Updated) + " (key: " + p.Paint(titleStyle, r.key.String()) + ")"
	}
	return line
}
