package info

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/bergfs/bergfs/internal/base/terminal"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/internal/report/info"
)

// maxRefs is how many branches, and how many tags, the text names.
const maxRefs = 10

// printTable prints all the facts of one table.
func printTable(w io.Writer, r report) error {
	var facts grid
	add := func(label, value string) {
		if value != "" {
			facts = append(facts, []string{label, value})
		}
	}
	add("Table", fmt.Sprintf("%s, format version %d", r.Table, r.FormatVersion))
	add("Location", r.Location)
	add("Filter", strings.Join(r.Filters, " and "))
	add("Rows", rows(r.Contents))
	add("Size", output.Bytes(r.Bytes))
	add("Data", output.Count(r.Data.Count, "file")+", "+output.Bytes(r.Data.Bytes))
	if text := deletes(r.Contents); text != "" && len(r.Filters) > 0 {
		add("Deletes", text+" (in the whole snapshot)")
	} else {
		add("Deletes", cmp.Or(text, "none"))
	}
	add("Partitioned", partitioning(r.Facts))
	add("Sorted", cmp.Or(r.SortOrder, "no"))
	add("Branches", refs(r.Branches))
	add("Tags", refs(r.Tags))
	add("Snapshots", humanize.Comma(int64(r.Snapshots)))
	if c := r.LastCommit; c != nil {
		add("Last commit", joinKnown(commitTime(c)+" UTC", c.Operation, "snapshot "+c.SnapshotID))
		add("Writer", cmp.Or(c.Writer.String(), "not recorded"))
	}
	facts = append(facts, nil)
	return cmp.Or(facts.print(w), appendColumns(grid{{"Column", "Type", "Notes"}}, r.Columns, "").print(w))
}

// printLines prints one line for each table, with those that failed at the end.
func printLines(w io.Writer, reports []report) error {
	lines := grid{{"Table", "Rows", "Size", "Files", "Deletes", "Last commit (UTC)", "Writer"}}
	var failed grid
	for _, r := range reports {
		if r.Facts == nil {
			failed = append(failed, []string{r.Table, "cannot be read: " + r.Error})
			continue
		}
		deletes := r.PositionDeletes.Count + r.DeletionVectors.Count + r.EqualityDeletes.Count
		line := []string{r.Table, rows(r.Contents), output.Bytes(r.Bytes), humanize.Comma(r.Data.Count), humanize.Comma(deletes), "none", ""}
		if c := r.LastCommit; c != nil {
			line[5], line[6] = commitTime(c), c.Writer.String()
		}
		lines = append(lines, line)
	}
	if len(lines) == 1 {
		lines = nil
	}
	return append(lines, failed...).print(w)
}

func rows(c info.Contents) string {
	switch {
	case c.Rows == nil:
		return "not recorded"
	case c.RowsExact:
		return humanize.Comma(*c.Rows)
	}
	return "at most " + humanize.Comma(*c.Rows)
}

func deletes(c info.Contents) string {
	kind := func(f info.Files, record, file string) string {
		if f.Count == 0 {
			return ""
		}
		return output.Count(f.Records, record) + " in " + output.Count(f.Count, file)
	}
	return joinKnown(
		kind(c.PositionDeletes, "position", "file"),
		kind(c.DeletionVectors, "row", "deletion vector"),
		kind(c.EqualityDeletes, "equality delete", "file"),
	)
}

func partitioning(f *info.Facts) string {
	text := cmp.Or(f.Partitioning, "no")
	if f.OtherSpecFiles > 0 {
		text += fmt.Sprintf(" (%s from before that)", output.Count(f.OtherSpecFiles, "file"))
	}
	return text
}

func refs(all []info.Ref) string {
	var names []string
	for _, ref := range all[:min(len(all), maxRefs)] {
		names = append(names, ref.Name)
	}
	if more := len(all) - len(names); more > 0 {
		names = append(names, "and "+humanize.Comma(int64(more))+" more")
	}
	return strings.Join(names, ", ")
}

func commitTime(c *info.Commit) string { return time.Time(c.Time).Format(time.DateTime) }

// appendColumns adds a line for each column, and below it for each of its fields.
func appendColumns(g grid, columns []info.Column, indent string) grid {
	for _, c := range columns {
		var notes []string
		if c.Identifier {
			notes = append(notes, "identifier")
		}
		if c.Required {
			notes = append(notes, "required")
		}
		if c.WriteDefault != nil {
			notes = append(notes, "default "+string(c.WriteDefault))
		}
		if c.InitialDefault != nil && !bytes.Equal(c.InitialDefault, c.WriteDefault) {
			notes = append(notes, string(c.InitialDefault)+" in older rows")
		}
		text := strings.Join(notes, ", ")
		if text != "" && c.Doc != "" {
			text += "; "
		}
		g = appendColumns(append(g, []string{indent + c.Name, c.Type, text + c.Doc}), c.Fields, indent+"  ")
	}
	return g
}

// joinKnown lists the parts that are not empty.
func joinKnown(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// A grid is lines of cells, which may hold any text.
type grid [][]string

// print aligns the cells, and ends no line in spaces.
func (g grid) print(w io.Writer) error {
	var aligned bytes.Buffer
	tabs := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, cells := range g {
		escaped := make([]string, len(cells))
		for i, cell := range cells {
			escaped[i] = terminal.Escape(cell)
		}
		fmt.Fprintln(tabs, strings.Join(escaped, "\t"))
	}
	_ = tabs.Flush() // a buffer takes all
	out := bufio.NewWriter(w)
	for line := range strings.Lines(aligned.String()) {
		fmt.Fprintln(out, strings.TrimRight(line, " \n"))
	}
	return out.Flush()
}
