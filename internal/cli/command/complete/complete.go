// Package complete finds the words that a press of Tab offers from a tree: paths,
// tables, revisions and columns. A completion has nowhere to show an error, so
// whatever fails gives no words.
package complete

import (
	"slices"
	"strings"

	"github.com/bergfs/bergfs/internal/base/terminal"
)

// shellSyntax is what bash may act on. It puts the common start of several words on
// the line without quotes, and evaluates that line at the next Tab.
const shellSyntax = "$`<>;&|()'\"\\!*?[]{}"

// CanOffer reports whether word completes what was typed, and is safe to give to
// a shell: it neither breaks the protocol of lines and tabs, nor is anything but text.
func CanOffer(word, typed string) bool {
	return strings.HasPrefix(word, typed) && terminal.Escape(word) == word && !strings.ContainsAny(word, shellSyntax)
}

// IsUnfinished reports whether more is to be typed right after a word.
func IsUnfinished(word string) bool {
	return strings.HasSuffix(word, "/") || strings.HasSuffix(word, ".")
}

func offer(words []string, typed string) []string {
	return slices.DeleteFunc(words, func(word string) bool { return !CanOffer(word, typed) })
}
