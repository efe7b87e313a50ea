// Package output prints what commands have to say. Names and values come from
// tables that anyone may have written, so it escapes whatever a terminal would obey.
package output

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/internal/base/terminal"
)

// Linef prints one line, with control characters in the values escaped.
func Linef(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, terminal.Escape(fmt.Sprintf(format, args...)))
}

// Notef prints an error, a warning or a notice.
func Notef(w io.Writer, format string, args ...any) {
	Linef(w, "bergfs: "+format, args...)
}

// Warnings prints each warning on standard error.
func Warnings(cmd *cobra.Command, warnings []string) {
	for _, w := range warnings {
		Notef(cmd.ErrOrStderr(), "warning: %s", w)
	}
}

// A WarningSet collects distinct warnings from parallel readers.
type WarningSet struct{ seen sync.Map }

// Add is safe for parallel use.
func (s *WarningSet) Add(warning string) { s.seen.Store(warning, nil) }

// Sorted returns the warnings so far.
func (s *WarningSet) Sorted() (all []string) {
	for warning := range s.seen.Range {
		all = append(all, warning.(string))
	}
	slices.Sort(all)
	return all
}

// Count gives a number with its noun, as in "1 file" or "1,024 files".
func Count(n int64, noun string) string { return english.Plural(int(n), noun, "") }

// Bytes gives a size, as in "1.5 MiB".
func Bytes(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }

// JSON prints v as indented JSON.
func JSON(w io.Writer, v any) error {
	data, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	_, err = w.Write(append(EscapeJSON(data), '\n'))
	return err
}

// EscapeJSON escapes the control characters that JSON allows in a string.
func EscapeJSON(data []byte) (out []byte) {
	for _, r := range string(data) {
		if s := string(r); terminal.EscapeLines(s) == s {
			out = append(out, s...)
		} else {
			out = fmt.Appendf(out, `\u%04x`, r)
		}
	}
	return out
}
