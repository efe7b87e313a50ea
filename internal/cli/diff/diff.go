// Package diff is the command that compares two states of a table by row.
//
// The states are a range in a source (range.go) or two directories in a mount
// (dirs.go). Both give a comparison, which report.go narrows and has package rowdiff
// pair into updates, and which print.go shows.
package diff

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs"
	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/secret"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/lookup"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/internal/cli/command/query"
	"github.com/bergfs/bergfs/internal/cli/command/where"
	"github.com/bergfs/bergfs/internal/cli/diff/rowprint"
	"github.com/bergfs/bergfs/internal/report/rowdiff"
)

// sampleRows is how many changes of each kind the report shows by default.
const sampleRows = 10

// A showFunc prints a comparison, with scratch space in a cache.
type showFunc func(*cache.Cache, *comparison) error

type options struct {
	pairing *query.Pairing
	stat    bool
	narrow  *query.Flags
	limit   command.RowLimit
	format  command.RowFormat // nil for the report
	colour  func(io.Writer) bool
}

// Command returns `bergfs diff`.
func Command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff {SOURCE [TABLE] A..B | DIR_A DIR_B}",
		Short: "Compare two states of a table by row",
		Long: `Show the rows and columns that differ between two states of a table. Rows are
compared by value under the second state's schema, so a compaction shows nothing.

A and B are each a branch, a tag, a snapshot id or its start, a time (such as
2024-03-01T10:30, yesterday or 7d, in UTC), 0 (no rows) or current. An end
that you leave out is current. Add ~N for the Nth parent. A...B starts from their
last common ancestor, and A alone shows what that commit changed. DIR_A and DIR_B
are data directories of one table, and a table stands for its current rows. They
are read through their mounts, so the command needs no credentials.

A removed and an added row with the same key are shown as one update. The key
is --key, such as order_id,device.os, or else the table's identifier fields, or
else its row ids (format version 3, with A..B). Rows whose key has a null in it,
or is shared by further changed rows, stay removed and added. Pairing sorts by
key, in the cache directory if the rows outgrow --memory. The order of the output
is the same on every run.

` + where.Help + `

With --where, an update is shown whole if the row matches before or after it.
Without a key, a row that leaves the filter shows as removed. With --columns, rows
differ only if they do so in those columns or in the key. The key's and the
filter's columns are read too, and all columns if the key is the row id.

In csv and jsonl, the first column is _change, with more underscores if the table
has that name. It holds removed, added, or update_before and then update_after.
Schema changes go to standard error, and --stat prints one row of counts. By
default a terminal gets colour, unless NO_COLOR is set.

The exit code is 0 if nothing differs, 1 if rows or schemas do, and 2 for trouble.

` + command.TableHelp,
		Example: `  bergfs diff ./warehouse db.orders main...audit
  bergfs diff ./warehouse db.orders yesterday..today
  bergfs diff ./warehouse db.orders main~1
  bergfs diff ./warehouse/db/orders launch..main --key order_id
  bergfs diff ./warehouse db.orders launch..main -k order_id --where "region = 'eu'" --columns status
  bergfs diff ./warehouse db.orders main..audit --format csv > changes.csv
  bergfs diff /mnt/lake/db/orders/as-of/2024-03-03 /mnt/lake/db/orders/current --stat`,
		Args:        checkArgs,
		Annotations: map[string]string{command.ExitsLikeDiff: ""},
	}
	flags, f := command.AddSourceFlags(cmd), cmd.Flags()
	o := options{limit: command.NoLimit}
	o.pairing = query.AddPairingFlags(cmd, "")
	f.BoolVar(&o.stat, "stat", false, "print the counts and no rows")
	f.VarP(&o.limit, "limit", "n", fmt.Sprintf("print at most this many changes (default: %d of each kind in a table, otherwise all)", sampleRows))
	f.Lookup("limit").DefValue = "0" // which keeps a second default out of the help
	o.narrow = query.AddFlags(cmd, "compare")
	format := command.AddRowFormat(cmd, nil)
	command.AddChoice(cmd, &o.colour, "color", "auto", "when to use colour", map[string]func(io.Writer) bool{
		"auto":   output.WantsColour,
		"always": func(io.Writer) bool { return true },
		"never":  func(io.Writer) bool { return false },
	})

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := flags.Settings(args[0])
		if err != nil {
			return err
		}
		if o.format, err = format(); err != nil {
			return err
		}
		if err := o.pairing.Check(); err != nil {
			return err
		}
		if o.format == nil && !f.Changed("limit") {
			o.limit = sampleRows
		}
		return o.run(cmd, s, args)
	}
	return flags.AcceptMountPaths(command.TableAndRange)
}

func checkArgs(cmd *cobra.Command, args []string) error {
	if n := len(args); n == 4 && !strings.Contains(args[2]+args[3], "..") {
		return fault.Errorf("the two states are one argument").WithRemedy("%s", lookup.DidYouMean(args[2]+".."+args[3]))
	}
	if len(args) > 2 {
		return command.Positional("SOURCE", "TABLE", "A..B")(cmd, args)
	}
	return command.Positional("SOURCE or DIR_A", "A..B or DIR_B")(cmd, args)
}

func (o options) run(cmd *cobra.Command, s command.Settings, args []string) error {
	var different bool
	show := func(c *cache.Cache, d *comparison) error {
		q, err := o.narrow.Bind(d.meta, d.schema)
		if err != nil {
			return err
		}
		r := &report{}
		defer r.close()
		if r.key, err = o.keyOf(d); err != nil {
			return err
		}
		if err := r.fill(cmd.Context(), c, d, q); err != nil {
			return err
		}
		different = !r.isEmpty()
		if r.counts == (changeCounts{}) {
			o.narrow.ReportNoMatch(o.narrow.Doubts(d.meta, d.schema))
		} else if len(q.Filter) > 0 && r.key == nil && !o.pairing.Off {
			output.Notef(cmd.ErrOrStderr(), "an update into or out of --where shows as an added or a removed row; pass --key to see it whole")
		}
		return o.print(cmd, r)
	}
	// Paths have ".." in them too, so that alone does not tell the two forms apart.
	last := args[len(args)-1]
	isRange := strings.Contains(last, "..") && !strings.HasPrefix(path.Clean(last), "../")
	var err error
	switch {
	case len(args) == 2 && command.InMount(args[0]) && (!isRange || command.InMount(last)):
		err = s.WithCache(func(c *cache.Cache) error { return compareDirs(cmd.Context(), c, args[0], args[1], show) })
	case len(args) == 2 && !isRange && strings.Contains(last, "/") && isDirectory(last):
		err = command.Usagef("%q is not in a bergfs mount, and %q is not a range such as main..audit", secret.URL(args[0]), last)
	default:
		err = s.WithLake(cmd.Context(), func(lake *bergfs.Lake) error {
			return compareRange(cmd, lake, command.OptionalArg(args[:len(args)-1], 1), last, o.pairing.IsDefault(), show)
		})
	}
	if err == nil && different {
		return command.ErrDifferent
	}
	return err
}

func isDirectory(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

func (o options) keyOf(d *comparison) (rowdiff.Key, error) {
	switch {
	case !o.pairing.IsDefault():
		return o.pairing.Key(d.schema)
	case d.hasRowIDs:
		return rowdiff.RowIDKey(d.schema), nil
	}
	return rowdiff.IdentifierKey(d.schema), nil
}

func (o options) print(cmd *cobra.Command, r *report) error {
	w := cmd.OutOrStdout()
	if o.format != nil && !o.stat {
		for _, change := range r.schemaChanges {
			output.Notef(cmd.ErrOrStderr(), "schema: %s", rowprint.DescribeSchemaChange(change))
		}
		return r.printChanges(o.format, w, o.limit)
	}
	if err := r.countUpdates(); err != nil {
		return err
	}
	if o.format != nil {
		return r.printCounts(o.format, w)
	}
	if o.stat {
		o.limit = 0
	}
	return r.printText(w, output.Palette(o.colour(w)), o.limit)
}

func (r *report) printCounts(format command.RowFormat, out io.Writer) error {
	var columns []iceberg.Field
	for _, name := range []string{"added_rows", "removed_rows", "updated_rows", "schema_changes"} {
		columns = append(columns, iceberg.Field{Name: name, Type: iceberg.Type{Kind: iceberg.Long}})
	}
	w := format(out, columns)
	row := []any{r.counts[rowdiff.Added], r.counts[rowdiff.Removed], r.counts[rowdiff.Updated], int64(len(r.schemaChanges))}
	return errors.Join(w.Write(row), w.Flush())
}
