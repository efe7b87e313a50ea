// Package duckdb quotes names and paths for the DuckDB statements that commands
// print. They come from catalogs that anyone may have written, so each stays
// text: on one line, and inert for both DuckDB and a terminal.
package duckdb

import (
	"fmt"
	"strings"

	"github.com/bergfs/bergfs/internal/base/terminal"
)

// String returns an expression whose value is text, which must be UTF-8.
func String(text string) string {
	var b strings.Builder
	for _, r := range text {
		switch s := string(r); {
		case r == '\'':
			b.WriteString("''")
		case terminal.Escape(s) != s:
			fmt.Fprintf(&b, "' || chr(%d) || '", r)
		default:
			b.WriteString(s)
		}
	}
	return "'" + b.String() + "'"
}

// Identifier quotes the name of a schema or a view. DuckDB has no escape for a
// control character there, so one is spelled out.
func Identifier(name string) string {
	return `"` + strings.ReplaceAll(terminal.Escape(name), `"`, `""`) + `"`
}

var globEscaper = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

// ParquetFiles returns the pattern for the Parquet files of a directory, as a [String].
func ParquetFiles(dir string) string { return String(globEscaper.Replace(dir) + "/*.parquet") }
