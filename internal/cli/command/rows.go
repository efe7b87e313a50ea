package command

import (
	"errors"
	"io"
	"iter"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/cli/command/rowfmt"
	"github.com/bergfs/bergfs/internal/table"
)

// A RowFormat makes the writer for one value of --format.
type RowFormat = func(io.Writer, []iceberg.Field) *rowfmt.Writer

// AddRowFormat defines --format and --escape-formulas. The default, --format table,
// stands for the given format. Call the result once the flags are parsed.
func AddRowFormat(cmd *cobra.Command, aligned RowFormat) func() (RowFormat, error) {
	var format RowFormat
	AddChoice(cmd, &format, "format", "table", "how to print the rows",
		map[string]RowFormat{"table": aligned, "csv": rowfmt.CSV, "jsonl": rowfmt.JSONLines})
	escape := addEscapeFormulas(cmd)
	return func() (RowFormat, error) {
		switch {
		case !*escape:
			return format, nil
		case cmd.Flag("format").Value.String() != "csv":
			return nil, errEscapeNeedsCSV()
		}
		return rowfmt.SpreadsheetCSV, nil
	}
}

func addEscapeFormulas(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("escape-formulas", false, "in CSV, keep what a spreadsheet would run as text")
}

func errEscapeNeedsCSV() error { return Usagef("--escape-formulas needs --format csv") }

// RowLimit is a flag for a count that is unlimited by default.
type RowLimit uint64

// NoLimit is the [RowLimit] that lets every row through.
const NoLimit = table.NoLimit

func (n *RowLimit) Type() string { return "N" }

func (n *RowLimit) String() string {
	if *n == NoLimit {
		return "all"
	}
	return strconv.FormatUint(uint64(*n), 10)
}

func (n *RowLimit) Set(text string) error {
	parsed, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return errors.New("want a whole number, 0 or more")
	}
	*n = RowLimit(parsed)
	return nil
}

// PrintRows writes rows up to the limit. It reads no further, so damage beyond
// the limit does not fail it.
func PrintRows(w *rowfmt.Writer, rows iter.Seq2[[]any, error], limit RowLimit) error {
	if limit == 0 {
		return w.Flush()
	}
	var printed RowLimit
	for row, err := range rows {
		if err != nil {
			// End on a whole row. A header alone would look like an empty table.
			if printed > 0 {
				_ = w.Flush() // err is the one to report
			}
			return err
		}
		if err := w.Write(row); err != nil {
			return err
		}
		if printed++; printed == limit {
			break
		}
	}
	return w.Flush()
}
