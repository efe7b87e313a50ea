// Package terminal prints other people's text so that it stays text: it cannot
// move the cursor, forge a line, or run as part of a pasted command.
package terminal

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// Is reports whether w is a terminal.
func Is(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// Width returns the number of cells in a line of the terminal w, or 0 if w is something else.
func Width(w io.Writer) int {
	const usual = 80 // for a terminal that does not know its size
	if !Is(w) {
		return 0
	}
	width, _, _ := term.GetSize(int(w.(*os.File).Fd()))
	if width <= 0 {
		return usual
	}
	return width
}

// Escape returns s as one inert line. Control characters, marks that reorder
// text and bytes that are not UTF-8 are spelled as in Go: \n, \x1b, \u202e.
func Escape(s string) string {
	if inert(s) {
		return s
	}
	var b strings.Builder
	for len(s) > 0 {
		r, n := utf8.DecodeRuneInString(s)
		if inert(s[:n]) {
			b.WriteRune(r)
		} else {
			quoted := strconv.QuoteToASCII(s[:n])
			b.WriteString(quoted[1 : len(quoted)-1])
		}
		s = s[n:]
	}
	return b.String()
}

// EscapeLines is [Escape] for text that may keep its line breaks and tabs.
func EscapeLines(s string) string {
	var b strings.Builder
	for {
		i := strings.IndexAny(s, "\n\t")
		if i < 0 {
			return b.String() + Escape(s)
		}
		b.WriteString(Escape(s[:i]))
		b.WriteByte(s[i])
		s = s[i+1:]
	}
}

func inert(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool {
		return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
	})
}

// Quote returns s as one word of a shell command, in the plainest form that is
// safe to print and to paste.
func Quote(s string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+:,@"
	switch {
	case s != "" && strings.Trim(s, plain) == "":
		return s
	case !inert(s):
		return quoteBytes(s)
	case strings.Contains(s, "'") && !strings.ContainsAny(s, "\"$`\\!"):
		return `"` + s + `"`
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// quoteBytes uses the one form of quoting that can spell any byte.
func quoteBytes(s string) string {
	b := []byte("$'")
	for _, c := range []byte(s) {
		if c < ' ' || c > '~' || c == '\'' || c == '\\' || c == '!' {
			b = fmt.Appendf(b, `\%03o`, c)
		} else {
			b = append(b, c)
		}
	}
	return string(b) + "'"
}
