// Package views has the command that prints a DuckDB view for each table.
//
// source.go reads a mount or a server, find.go walks it for tables, and sql.go
// names the views and writes their statements.
package views

import (
	"bufio"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/internal/cli/serve/client"
)

// Command returns `bergfs views`.
func Command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "views DIR|URL",
		Short: "Print a DuckDB view for each table of a mount or a server",
		Long: `Print SQL that gives DuckDB a schema for each namespace and a view for each
table. The views read current/packed/, so they follow commits and schema changes.
Run the command again for new tables. The view of a dropped table stays, and fails.

DIR is a mount, or a directory in one. URL is that of a running 'bergfs serve',
and may go on with /lake/NAMESPACE. The server's keys must be in
` + client.KeyIDVariable + ` and ` + client.SecretVariable + `. The output has no key, but
starts with a CREATE SECRET that reads those variables, which you must repeat in
each session. Only DuckDB's shell can read variables, so in Python, paste the
secret that the server printed and pass --no-secret.

A nested namespace becomes a schema such as "sales.eu", and a table in no
namespace goes to main. A source that is one table is named for its mount point,
or lake on a server. The namespaces temp, system, memory, information_schema and
pg_catalog get a _ at the end, since DuckDB has those names; do not name the
database file after a namespace either. If DuckDB takes two names for one, such as
Items and items, each gets a suffix that a warning gives, and the shared name fails.

A table or namespace that cannot be read gets a view that fails with the reason
until you run the command again, and the exit code is then 1.`,
		Example: `  bergfs views /mnt/lake | duckdb lake.db
  bergfs views /mnt/lake/db > db.sql
  bergfs views http://127.0.0.1:9000 | duckdb lake.db`,
		Args:              command.Positional("DIR|URL"),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	noSecret := cmd.Flags().Bool("no-secret", false, "for a URL, leave out CREATE SECRET, whose getenv only DuckDB's shell has")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		src, err := open(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		found, err := find(cmd.Context(), src, src.start)
		if err != nil {
			return err
		}
		w := bufio.NewWriter(cmd.OutOrStdout())
		if src.server != nil && !*noSecret {
			output.Linef(w, "%s", client.DuckDBSecretFromEnvironment(src.server))
		}
		warnings := writeSQL(w, src.root, found)
		if err := w.Flush(); err != nil {
			return err
		}
		output.Warnings(cmd, warnings)
		for _, t := range found.tables {
			if t.err != nil {
				output.Notef(cmd.ErrOrStderr(), "%s: %v", t.path, t.err)
				err = command.ErrReported
			}
		}
		return err
	}
	return cmd
}
