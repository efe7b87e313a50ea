package cli

import (
	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs"
	"github.com/bergfs/bergfs/internal/cli/browse"
	"github.com/bergfs/bergfs/internal/cli/cache"
	"github.com/bergfs/bergfs/internal/cli/check"
	"github.com/bergfs/bergfs/internal/cli/diff"
	"github.com/bergfs/bergfs/internal/cli/export"
	"github.com/bergfs/bergfs/internal/cli/info"
	"github.com/bergfs/bergfs/internal/cli/log"
	"github.com/bergfs/bergfs/internal/cli/mount"
	"github.com/bergfs/bergfs/internal/cli/serve"
	"github.com/bergfs/bergfs/internal/cli/views"
)

// rootCommand lists every command, in the order of the help.
func rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "bergfs",
		Short: "Mount Apache Iceberg tables as directories of plain Parquet",
		Long: `bergfs shows Apache Iceberg tables as read-only directories of plain Parquet,
with every delete and schema change applied, so that any program that reads
files reads Iceberg correctly.

Each table is a directory:
  current/           the rows of the main branch
  branches/NAME/     the rows of a branch; follows its commits
  tags/NAME/         the rows of a tag
  snapshots/ID/      the rows of a snapshot; never changes
  as-of/TIME/        the rows as they were at a date or a time
  changes/A..B/      the rows added/ and removed/ between two of those
  metadata/          table metadata, history and manifests, as JSON
  explorer.html      a page that shows the table's insides

The exit code is 0 for success, 1 for failure and 2 for a mistake in the command
line; diff and check have codes of their own. A closed pipe ends a command
silently, by SIGPIPE. Control characters are printed as escapes such as \x1b,
except by cat and in CSV when those go to a file or a pipe.

In a SIZE, M, Mi and MiB are powers of 1024 and MB is a power of 1000, in any
letter case, and the least is 1 MiB. A DURATION is like 500ms or 1m, or bare seconds.`,
		Example: `  bergfs demo
  bergfs mount ./warehouse /mnt/lake
  duckdb -c "SELECT count(*) FROM '/mnt/lake/db/orders/current/*.parquet'"
  bergfs unmount /mnt/lake`,
		Version:       bergfs.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(suggestFlag)
	root.SetVersionTemplate("bergfs {{.Version}}\n")
	addGroup := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, c := range commands {
			c.GroupID = title
		}
		root.AddCommand(commands...)
	}
	addGroup("Mounts:",
		mount.Command(),
		mount.RemountCommand(),
		mount.UnmountCommand(),
		mount.StatusCommand(),
		mount.WarmCommand(),
		views.Command(),
		mount.DemoCommand(),
	)
	addGroup("Without a mount:",
		serve.Command(),
		info.Command(),
		browse.LsCommand(),
		browse.CatCommand(),
		browse.RowsCommand(),
		log.Command(),
		diff.Command(),
		browse.ExploreCommand(),
		check.Command(),
		export.Command(),
		cache.Command(),
	)
	root.AddCommand(mount.DaemonCommand(), manualCommand()) // hidden
	return root
}
