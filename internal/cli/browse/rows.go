package browse

import (
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/terminal"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/lookup"
	"github.com/bergfs/bergfs/internal/cli/command/query"
	"github.com/bergfs/bergfs/internal/cli/command/where"
	"github.com/bergfs/bergfs/internal/table"
)

// RowsCommand returns `bergfs rows`.
func RowsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rows SOURCE [PATH]",
		Short: "Print the rows of a table, branch, tag, snapshot or file",
		Long: `Print the live rows of a branch, a tag, a snapshot, a where/ directory, a side of
changes/, or one of their files. A table stands for its current rows. If a file
fails, the rows before it have been printed and the exit code is 1. --count reads
only footers, deletes, and a filter's columns where statistics do not decide.

The formats are:
  table     aligned columns; in a terminal, long text is cut and the last columns
            are left out to fit, and a note says so
  csv       a header and rows, quoted as in RFC 4180, with LF line ends; null is
            an empty field, and an empty string is ""
  jsonl     one object a row; decimals, NaN and infinities are strings
  arrow     an Arrow IPC stream, as pyarrow.ipc.open_stream reads it
  parquet   one compressed Parquet file

In the text formats, dates and times are ISO 8601, bytes are hexadecimal, and
nested values are JSON. --escape-formulas puts ' before each name or value that
starts with =, +, - or @, except for negative numbers.

arrow and parquet keep the types that pyarrow finds in a mount, follow
--plain-types, and refuse a terminal. If they fail part way, the output is cut so
that readers refuse it. Arrow gets the extension types arrow.uuid,
arrow.parquet.variant and geoarrow.wkb; DuckDB needs --plain-types to take a
geography from it.

` + where.Help + "\n\n" + command.PathHelp,
		Example: `  bergfs rows ./warehouse db/orders --limit 10
  bergfs rows ./warehouse db/orders --where "region = 'eu' and quantity > 2" --columns order_id,quantity
  bergfs rows ./warehouse db/orders --where "status is null" --count
  bergfs rows ./warehouse db/orders/branches/audit --format csv > audit.csv
  bergfs rows ./warehouse/db/events --format jsonl | jq .device
  bergfs rows ./warehouse db/orders --format arrow | python report.py`,
		Args: checkRowsArgs,
	}
	flags := command.AddEncodingFlags(cmd, "how to print the rows",
		command.Aligned, command.CSV, command.JSONLines, command.ArrowStream, command.Parquet)
	limit := command.RowLimit(command.NoLimit)
	cmd.Flags().VarP(&limit, "limit", "n", "print at most this many rows")
	narrow := query.AddFlags(cmd, "print")
	count := cmd.Flags().Bool("count", false, "print only the exact number of rows")

	return takesPath(cmd, func(t lookup.Target) error {
		format, err := flags.Apply(flags.Format)
		if err != nil {
			return err
		}
		if *count && !format.IsText() {
			return command.Usage(fault.Errorf("--count prints text, and not %s", format.Name).WithRemedy("leave --format out"))
		}
		ctx, out := cmd.Context(), cmd.OutOrStdout()
		if err := format.CheckOutput(out); err != nil {
			return err
		}
		rows, err := narrow.Select(ctx, t)
		if err != nil {
			return err
		}
		if !*count {
			return lookup.WithPath(t.Path, format.Write(ctx, out, rows, limit))
		}
		n, err := rows.Count(ctx, uint64(limit))
		if err != nil {
			return lookup.WithPath(t.Path, err)
		}
		return format.WriteCount(out, n)
	})
}

// checkRowsArgs is for those who add a REVISION, as log and info take one.
func checkRowsArgs(cmd *cobra.Command, args []string) error {
	err := command.Positional("SOURCE", "[PATH]")(cmd, args)
	if len(args) == 3 && !strings.Contains(args[2], "/") && !strings.Contains(args[2], table.RangeSeparator) {
		return fault.Wrap(err).WithRemedy("a revision goes in PATH, as in %s", terminal.Quote(path.Join(args[1], "snapshots", args[2])))
	}
	return err
}
