package browse

import (
	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/lookup"
)

// RowsCommand returns `bergfs rows`.
func RowsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rows SOURCE [PATH]",
		Short: "Print the rows of a table, branch, tag, snapshot or file",
		Long: `Print the live rows of a branch, a tag, a snapshot, or one of their files.
A table stands for its current rows. The formats arrow (an IPC stream) and
parquet keep the exact types.

` + command.PathHelp,
		Example: `  bergfs rows ./warehouse db/orders --limit 10
  bergfs rows ./warehouse db/orders/branches/audit --format csv > audit.csv
  bergfs rows ./warehouse/db/events --format jsonl | jq .device
  bergfs rows ./warehouse db/orders --format arrow | python report.py`,
	}
	flags := command.AddEncodingFlags(cmd, "how to print the rows",
		command.Aligned, command.CSV, command.JSONLines, command.ArrowStream, command.Parquet)
	limit := command.RowLimit(command.NoLimit)
	cmd.Flags().VarP(&limit, "limit", "n", "print at most this many rows")

	return takesPath(cmd, func(t lookup.Target) error {
		format, err := flags.Apply(flags.Format)
		if err == nil {
			err = format.CheckOutput(cmd.OutOrStdout())
		}
		if err != nil {
			return err
		}
		reader, err := lookup.Rows(cmd.Context(), t)
		if err != nil {
			return err
		}
		return lookup.WithPath(t.Path, format.Write(cmd.Context(), cmd.OutOrStdout(), reader, limit))
	})
}
