package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/terminal"
	"github.com/bergfs/bergfs/internal/cli/command/rowfmt"
	"github.com/bergfs/bergfs/internal/format/parquet"
	"github.com/bergfs/bergfs/internal/resolve/arrowipc"
	"github.com/bergfs/bergfs/internal/resolve/project"
	"github.com/bergfs/bergfs/internal/resolve/rewrite"
	"github.com/bergfs/bergfs/internal/table"
)

// An Encoding is a way to write rows: as text, or with their exact types.
type Encoding struct {
	Name  string // as --format has it
	text  RowFormat
	typed func(io.Writer, *parquet.Schema, iter.Seq2[*project.Batch, error]) error
}

// The encodings. --format arrow is ArrowStream.
var (
	Aligned     = Encoding{Name: "table", text: rowfmt.Table}
	CSV         = Encoding{Name: "csv", text: rowfmt.CSV}
	JSONLines   = Encoding{Name: "jsonl", text: rowfmt.JSONLines}
	Parquet     = Encoding{Name: "parquet", typed: rewrite.Join}
	ArrowStream = Encoding{Name: "arrow", typed: arrowipc.WriteStream}
	ArrowFile   = Encoding{Name: "arrow", typed: arrowipc.WriteFile}
)

// EncodingFlags are --format and --escape-formulas.
type EncodingFlags struct {
	Format Encoding
	escape *bool
}

// AddEncodingFlags offers the given encodings, of which the first is the default.
func AddEncodingFlags(cmd *cobra.Command, usage string, offered ...Encoding) *EncodingFlags {
	f := &EncodingFlags{escape: addEscapeFormulas(cmd)}
	byName := map[string]Encoding{}
	for _, e := range offered {
		byName[e.Name] = e
	}
	AddChoice(cmd, &f.Format, "format", offered[0].Name, usage, byName)
	return f
}

// Apply returns e as --escape-formulas changes it.
func (f *EncodingFlags) Apply(e Encoding) (Encoding, error) {
	if !*f.escape {
		return e, nil
	}
	if e.Name != CSV.Name {
		return e, errEscapeNeedsCSV()
	}
	e.text = rowfmt.SpreadsheetCSV
	return e, nil
}

// CheckOutput refuses to send binary output to a terminal.
func (e Encoding) CheckOutput(w io.Writer) error {
	if e.typed != nil && terminal.Is(w) {
		return Usage(fault.Errorf("the %s format is binary", e.Name).WithRemedy("redirect the output to a file or a pipe, or pass --format csv"))
	}
	return nil
}

// incompleteText is neither JSON nor CSV. Each CSV reader forgives some faults, so it has
// three: lines of unequal width, a quote that is never closed, and a byte that is not UTF-8.
const incompleteText = "INCOMPLETE\nbergfs failed,\"rows are missing \xff\n"

// MarkIncomplete makes readers refuse text that failed part way. A pipe hides the exit
// code, and whole lines would pass for all the rows. Binary output needs no such mark.
func (e Encoding) MarkIncomplete(w io.Writer) {
	if e.typed == nil && !terminal.Is(w) {
		_, _ = io.WriteString(w, incompleteText) // the first error is the one to report
	}
}

// WriteCount writes a number of rows: alone for people, and otherwise as a row with the column count.
func (e Encoding) WriteCount(w io.Writer, n uint64) error {
	if e.Name == Aligned.Name {
		_, err := fmt.Fprintln(w, n)
		return err
	}
	rows := e.text(w, []iceberg.Field{{Name: "count", Type: iceberg.Type{Kind: iceberg.Long}}})
	return errors.Join(rows.Write([]any{int64(n)}), rows.Flush())
}

// IsText reports whether the encoding spells values, and so can [Encoding.WriteCount].
func (e Encoding) IsText() bool { return e.text != nil }

// Write writes rows up to the limit. It reads no further, so damage beyond the limit does not fail it.
func (e Encoding) Write(ctx context.Context, w io.Writer, rows table.Selection, limit RowLimit) error {
	batches := func(ctx context.Context) iter.Seq2[*project.Batch, error] {
		return rows.Batches(ctx, table.BatchOptions{Limit: uint64(limit), Served: e.typed != nil})
	}
	if e.typed == nil {
		return e.text(w, rows.Fields()).WriteBatches(ctx, batches)
	}
	view, err := rows.View(ctx)
	if err != nil {
		return rows.Fail(ctx, err)
	}
	schema, err := view.ServedSchema()
	if err != nil {
		return err
	}
	return e.typed(w, schema, batches(ctx))
}
