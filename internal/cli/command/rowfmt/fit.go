package rowfmt

import (
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/bergfs/bergfs/internal/base/terminal"
)

// minCutWidth is the least to which a column is narrowed. Columns are left out rather than cut further.
const minCutWidth = 16

// ellipsis marks where text is cut, and is one cell wide.
const ellipsis = "…"

// fitColumns returns the widths of as many of the first columns as fit in the room, and at least
// one. Each gets the least that it needs, and what is left is shared among those that want more.
func fitColumns(least, wanted []int, room int) []int {
	n := 0
	for room += gap; n < len(least) && least[n]+gap <= room; n++ {
		room -= least[n] + gap
	}
	if n == 0 && len(least) > 0 {
		return []int{max(1, room-gap)}
	}
	widths := slices.Clone(least[:n])
	for grew := true; grew; {
		grew = false
		for i := range widths {
			if room > 0 && widths[i] < wanted[i] {
				widths[i], room, grew = widths[i]+1, room-1, true
			}
		}
	}
	return widths
}

// cut returns as much of the start of a text as fits in that many cells of a terminal, with an
// ellipsis if that is not all. It never splits a character.
func cut(text string, width int) string {
	kept, used := 0, 0
	for rest, state := text, -1; rest != ""; {
		var cells int
		_, rest, cells, state = uniseg.FirstGraphemeClusterInString(rest, state)
		if used += cells; used > width {
			return text[:kept] + ellipsis
		} else if used < width {
			kept = len(text) - len(rest)
		}
	}
	return text
}

// cutPair fits two texts in that many cells together, and keeps the place where they first differ.
func cutPair(a, b string, width int) (string, string) {
	if uniseg.StringWidth(a)+uniseg.StringWidth(b) <= width {
		return a, b
	}
	var starts []int // of the characters that both begin with
	for rest, state := a, -1; rest != ""; {
		start := len(a) - len(rest)
		var character string
		if character, rest, _, state = uniseg.FirstGraphemeClusterInString(rest, state); !strings.HasPrefix(b[start:], character) {
			break
		}
		starts = append(starts, start)
	}
	if context := max(1, width/12); len(starts) > context+1 {
		skipped := starts[len(starts)-context]
		a, b = ellipsis+a[skipped:], ellipsis+b[skipped:]
	}
	a = cut(a, max(width/2, width-uniseg.StringWidth(b)))
	return a, cut(b, width-uniseg.StringWidth(a))
}

// A Fitter cuts text to the width of a terminal, and remembers that it did.
type Fitter struct {
	Width  int // 0 cuts nothing
	hasCut bool
}

// Line escapes a line, and fits it.
func (f *Fitter) Line(text string) string {
	if text = terminal.Escape(text); f.Width == 0 {
		return text
	}
	fitted := cut(text, f.Width)
	f.hasCut = f.hasCut || fitted != text
	return fitted
}

// Edit escapes a name and its two values, and fits them in a line of which some cells are taken.
func (f *Fitter) Edit(name, before, after string, taken int) (_, _, _ string) {
	name, before, after = terminal.Escape(name), terminal.Escape(before), terminal.Escape(after)
	room := f.Width - taken
	if f.Width == 0 || uniseg.StringWidth(name+before+after) <= room {
		return name, before, after
	}
	f.hasCut = true
	name = cut(name, max(room/4, room-uniseg.StringWidth(before+after)))
	before, after = cutPair(before, after, room-uniseg.StringWidth(name))
	return name, before, after
}

// Note returns lines that say that text was cut, or "".
func (f *Fitter) Note() string { return f.note(nil) }

func (f *Fitter) note(lines []string) string {
	if f.hasCut {
		lines = append(lines, "Text with "+ellipsis+" is cut.")
	}
	if lines == nil {
		return ""
	}
	text := "\n"
	for _, line := range append(lines, "Pipe to less -S to see everything.") {
		text += wrap(line, f.Width) + "\n"
	}
	return text
}

// wrap breaks a line between words, so that it fits a width.
func wrap(line string, width int) string {
	var lines []string
	for word := range strings.SplitSeq(line, " ") {
		if last := len(lines) - 1; last >= 0 && uniseg.StringWidth(lines[last]+" "+word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n")
}
