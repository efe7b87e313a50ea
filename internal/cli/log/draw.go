package log

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/bergfs/bergfs/internal/base/terminal"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/internal/cli/log/graph"
	"github.com/bergfs/bergfs/internal/report/history"
)

// operationWidth fits the longest operation that the specification names.
const operationWidth = len("overwrite")

// A graphLine is the text of one line of the graph, and the margin before it.
type graphLine struct{ margin, text string }

// drawLog prints commits, which are newest first, with their columns aligned.
// If verbose, each line ends with the writer.
func drawLog(w io.Writer, commits []*history.Commit, p output.Palette, verbose bool) error {
	idWidth := 0
	lastChild := map[int64]*history.Commit{} // an expired parent is drawn below its last child
	for _, c := range commits {
		idWidth = max(idWidth, len(strconv.FormatInt(c.ID, 10)))
		if c.ParentExpired() {
			lastChild[*c.ParentID] = c
		}
	}

	var g graph.Graph
	var lines []graphLine
	marginWidth := 0
	add := func(row graph.Row, text string) {
		if row.Gap {
			lines = append(lines, graphLine{margin: row.Above})
		}
		lines = append(lines, graphLine{row.Node, text})
		if row.Join != "" {
			lines = append(lines, graphLine{margin: row.Join})
		}
		marginWidth = max(marginWidth, len(row.Node))
	}
	for _, c := range commits {
		text := describeCommit(p, c, idWidth)
		if verbose {
			text += "  " + describeWriter(p, history.WriterOf(c.Summary))
		}
		add(g.Add(c.ID, c.ParentID, '*'), text)
		if c.ParentExpired() && lastChild[*c.ParentID] == c {
			add(g.Add(*c.ParentID, nil, '~'), p.Paint("2", fmt.Sprintf("%-*d  expired", idWidth, *c.ParentID)))
		}
	}

	out := bufio.NewWriter(w)
	for _, line := range lines {
		fmt.Fprintln(out, strings.TrimRight(fmt.Sprintf("%-*s %s", marginWidth, line.margin, line.text), " "))
	}
	return out.Flush()
}

func describeWriter(p output.Palette, w history.Writer) string {
	return p.Paint("36", "by "+cmp.Or(w.String(), "an unknown writer"))
}

func describeCommit(p output.Palette, c *history.Commit, idWidth int) string {
	var refs []string
	for _, name := range c.Branches {
		refs = append(refs, p.Paint("1;36", name))
	}
	for _, name := range c.Tags {
		refs = append(refs, p.Paint("1;33", "tag: "+name))
	}
	fields := []string{
		p.Paint("33", fmt.Sprintf("%-*d", idWidth, c.ID)),
		c.Time.UTC().Format(time.DateTime),
		fmt.Sprintf("%-*s", operationWidth, terminal.Escape(cmp.Or(c.Operation, "-"))),
		strings.Join(describeCounts(p, c), ", "),
	}
	if refs != nil {
		fields = append(fields, "("+strings.Join(refs, ", ")+")")
	}
	if notes := c.Notes(); notes != nil {
		fields = append(fields, p.Paint("35", "["+strings.Join(notes, "; ")+"]"))
	}
	return strings.Join(slices.DeleteFunc(fields, func(s string) bool { return s == "" }), "  ")
}

// describeCounts gives what the writer recorded, as in "+43 -54 rows".
func describeCounts(p output.Palette, c *history.Commit) []string {
	var counts []string
	for _, kind := range []struct{ noun, added, removed string }{
		{"row", "added-records", "deleted-records"},
		{"position delete", "added-position-deletes", "removed-position-deletes"},
		{"equality delete", "added-equality-deletes", "removed-equality-deletes"},
	} {
		var words []string
		noun := kind.noun
		for _, counter := range []struct{ sign, style, property string }{{"+", "32", kind.added}, {"-", "31", kind.removed}} {
			if n := c.Counter(counter.property); n != nil && *n > 0 {
				words = append(words, p.Paint(counter.style, counter.sign+humanize.Comma(*n)))
				if *n > 1 {
					noun = kind.noun + "s"
				}
			}
		}
		if words != nil {
			counts = append(counts, strings.Join(append(words, noun), " "))
		}
	}
	if n := c.LiveRows(); n != nil {
		counts = append(counts, humanize.Comma(*n)+" in all")
	}
	return counts
}
