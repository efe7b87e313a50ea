// Package info is the command that says what a table is, or lists the tables of a
// namespace. It prints the facts that internal/report/info finds.
package info

import (
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/secret"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/lookup"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/internal/report/info"
	"github.com/bergfs/bergfs/internal/table"
	"github.com/bergfs/bergfs/snapshotfs"
)

// A report has a table's facts, or says why there are none.
type report struct {
	Table   string   `json:"table"` // in the catalog
	Path    string   `json:"path"`  // in the tree
	Filters []string `json:"filters,omitempty"`
	*info.Facts
	Error string `json:"error,omitempty"`
}

type options struct {
	asJSON  bool
	filters []string // of a path in a mount
}

// Command returns `bergfs info`.
func Command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "info SOURCE [TABLE] [REVISION]",
		Short: "Show a table's columns, size and last commit",
		Long: `Show a table's columns, partitioning, sort order, rows, stored size, files,
deletes, branches, tags, and last commit with its writer. It reads manifests and
no data, and takes no number from a commit's summary. The size is that of the data
files and deletes.

Deletion vectors are subtracted from the rows. If other deletes or a filter may
remove some, it says "at most", and rows_exact is false in JSON. 'bergfs rows
--count' gives the exact number. The text names ten refs, and the JSON all.

REVISION is a branch, a tag, a snapshot id or a time, with ~N for its Nth parent.
The default is current.

TABLE is a table or a namespace, as db/orders or db.orders. For a namespace, or
without TABLE, each table gets one line. A table that cannot be read is shown
with the cause (error in JSON), and makes the exit code 1.

` + command.MountHelp + command.SourceHelp,
		Example: `  bergfs info ./warehouse
  bergfs info ./warehouse db.orders main~1
  bergfs info /mnt/lake/db/orders/branches/audit
  bergfs info prod db --json | jq '.[] | {table, size_bytes}'`,
		Args: command.Positional("SOURCE", "[TABLE]", "[REVISION]"),
	}
	flags := command.AddSourceFlags(cmd)
	var o options
	cmd.Flags().BoolVar(&o.asJSON, "json", false, "print a JSON object, or for a namespace an array of them")
	flags.PathFilter = func(filter string) { o.filters = append(o.filters, filter) }

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return flags.WithTree(args[0], func(tree *snapshotfs.Tree) error { return o.run(cmd, tree, args[1:]) })
	}
	return flags.AcceptMountPaths(command.TableAndRevision)
}

func (o options) run(cmd *cobra.Command, tree *snapshotfs.Tree, args []string) error {
	ctx := cmd.Context()
	if len(args) <= 1 {
		// An error is left for the search for a table, which takes a revision too.
		if found, err := lookup.TableOrNamespace(ctx, tree, command.OptionalArg(args, 0)); err == nil && found.Table(ctx) == nil {
			return o.showNamespace(cmd, found)
		}
	}
	t, revision, err := lookup.TableAndRevision(ctx, tree, args)
	if err != nil {
		return err
	}
	r := report{Table: nameOf(t.Name, t.Location), Path: t.Path, Filters: o.filters}
	scan, err := o.scan(t, revision)
	if err != nil {
		return err
	}
	if r.Facts, err = info.Of(ctx, t.Version, scan); err != nil {
		return lookup.WithPath(t.Path, err)
	}
	output.Warnings(cmd, r.Warnings)
	if o.asJSON {
		return output.JSON(cmd.OutOrStdout(), r)
	}
	return printTable(cmd.OutOrStdout(), r)
}

func (o options) scan(t lookup.LoadedTable, revision string) (*table.Scan, error) {
	scan, err := lookup.Revision(t, revision)
	if err != nil && strings.Contains(revision, table.RangeSeparator) {
		return nil, fault.Errorf("%q is a range, where one revision is needed", revision).WithRemedy("give one of its ends, or compare them with `bergfs diff`")
	}
	for i := 0; err == nil && i < len(o.filters); i++ {
		scan, err = scan.Where(o.filters[i])
	}
	return scan, err
}

// nameOf takes the name of a source that is a single table from its location.
func nameOf(name []string, location string) string {
	if len(name) == 0 {
		return path.Base(secret.Locations(location))
	}
	return strings.Join(name, ".")
}
