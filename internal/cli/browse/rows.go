package browse

import (
	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/lookup"
	"github.com/bergfs/bergfs/internal/cli/command/query"
	"github.com/bergfs/bergfs/internal/cli/command/where"
)

// RowsCommand returns `bergfs rows`.
func RowsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rows SOURCE [PATH]",
		Short: "Print the rows of a table, branch, tag, snapshot or file",
		Long: `Print the live rows of a branch, a tag, a snapshot, or one of their files.
A table stands for its current rows. The formats arrow (an IPC stream) and
parquet keep the exact types. In a terminal, the table format cuts long text and
leaves out columns to fit.

` + where.Help + "\n\n" + command.PathHelp,
		Example: `  bergfs rows ./warehouse db/orders --limit 10
  bergfs rows ./warehouse db/orders --where "region = 'eu' and qty > 2" --columns order_id,qty
  bergfs rows ./warehouse db/orders --where "status is null" --count
  bergfs rows ./warehouse db/orders/branches/audit --format csv > audit.csv
  bergfs rows ./warehouse/db/events --format jsonl | jq .device
  bergfs rows ./warehouse db/orders --format arrow | python report.py`,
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
