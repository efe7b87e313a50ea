// Package log is the command that shows a table's history: its snapshots as a graph
// (draw.go), or the commits that changed some rows (rows.go). Either can be JSON.
package log

import (
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/lookup"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/internal/cli/command/query"
	"github.com/bergfs/bergfs/internal/cli/command/where"
	"github.com/bergfs/bergfs/internal/report/history"
)

type options struct {
	asJSON, verbose bool
	limit           command.RowLimit
	since           time.Time
	narrow          *query.Flags
	pairing         *query.Pairing
}

// Command returns `bergfs log`.
func Command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "log SOURCE [TABLE] [REVISION]",
		Short: "Show a table's history, or that of some rows",
		Long: `Show a table's snapshots as a graph, newest first, with branches, tags, times
in UTC, operations, and the row counts that each writer recorded. With REVISION,
show only that snapshot and its ancestors. A..B shows those of B that A lacks.
This reads only the table's metadata file. A terminal gets colour unless NO_COLOR
is set. The total ("in all") is left out while delete files make it too high. With
-v, an engine that did not record its name is recognised by how it records its job.
If that fails too, the Iceberg library is shown.

These marks can appear:
  ~ ID expired                       a parent that is no longer on record
  [rolled back]                      main had it, and was moved off it
  [main rolled back to here at T]    where main was moved to
  [staged, wap.id ID]                written for audit, and on no branch;
                                     "cherry-picked as ID" once it is published
  [unreferenced]                     never current, and no ref leads to it

With --where, show each commit up to REVISION (default: current) that changed
matching rows, with its writer and its changes; --limit counts those commits. The
condition names columns as REVISION does, and each commit is shown under its own
schema. Rows are paired into updates as in diff. If diff would have no key, the key
is the columns that the condition tests with = or IN, unless rows share their values.
They also replace row ids in a commit with equality deletes. An update is shown if the
row matches before it or after it, and with --columns only if it changed one of those.

Commits that a rollback undid are not part of the branch; a note says that there
are some, and you can give one as REVISION. If older snapshots have expired, the
oldest that is left shows its matching rows with =, since their writer is not
known. If a file cannot be read, the newer commits have been printed, a JSON array
is left unclosed, and the exit code is 1.

With --json, ids are strings and what is not known is null. The keys are:
  a commit   snapshot_id, parent_id, parent_expired, time, operation, branches,
             tags, state, rolled_back_to_at, added_rows, removed_rows,
             added_position_deletes, added_equality_deletes, live_rows, writer,
             summary, and with --where changes
  a writer   engine, version, user, application, job_id and library, if recorded
  a change   change (added, removed, updated or existing), before, after, and for
             an update changed_columns

` + where.Help + "\n\n" + command.TableHelp,
		Example: `  bergfs log ./warehouse db.orders
  bergfs log ./warehouse/db/orders main -v --since 2024-03-04
  bergfs log ./warehouse db.orders --where "order_id = 1013"
  bergfs log ./warehouse db/orders --json | jq -r '.[0].snapshot_id'`,
		Args: command.Positional("SOURCE", "[TABLE]", "[REVISION]"),
	}
	flags, f := command.AddSourceFlags(cmd), cmd.Flags()
	o := options{limit: command.NoLimit}
	f.BoolVar(&o.asJSON, "json", false, "print a JSON array")
	f.BoolVarP(&o.verbose, "verbose", "v", false, "show each commit's engine, user, application and job")
	f.VarP(&o.limit, "limit", "n", "show at most this many snapshots")
	f.Func("since", "leave out commits before this `TIME`, such as 2024-03-01, yesterday or 7d", func(typed string) (err error) {
		o.since, err = parseSince(typed, time.Now())
		return err
	})
	o.narrow = query.AddFlags(cmd, "follow")
	o.pairing = query.AddPairingFlags(cmd, "with --where, ")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !f.Changed("where") && slices.ContainsFunc([]string{"columns", "key", "no-key"}, f.Changed) {
			return command.Usagef("--columns, --key and --no-key need --where")
		}
		if err := o.pairing.Check(); err != nil {
			return err
		}
		s, err := flags.Settings(args[0])
		if err != nil {
			return err
		}
		return s.WithLake(cmd.Context(), func(lake *bergfs.Lake) error {
			defer func() { output.Warnings(cmd, command.TreeWarnings(lake.Tree())) }()
			return o.run(cmd, lake, args[1:])
		})
	}
	return flags.AcceptMountPaths(command.TableAndRevision)
}

func (o options) run(cmd *cobra.Command, lake *bergfs.Lake, args []string) error {
	t, revision, err := lookup.TableAndRevision(cmd.Context(), lake.Tree(), args)
	if err != nil {
		return err
	}
	output.Warnings(cmd, danglingRefs(t.Metadata))
	commits, ofRows := history.Of(t.Metadata), cmd.Flags().Changed("where")
	if revision == "" && !ofRows {
		return o.showCommits(cmd, t, slices.DeleteFunc(commits, func(c *history.Commit) bool { return c.Time.Before(o.since) }))
	}
	s, err := findSpan(t, revision)
	if err != nil {
		return err
	}
	s = s.since(o.since)
	if commits = s.among(commits); !ofRows {
		return o.showCommits(cmd, t, commits)
	}
	return o.showRows(cmd, lake.Cache(), t, s, commits)
}

func (o options) showCommits(cmd *cobra.Command, t lookup.LoadedTable, commits []*history.Commit) error {
	w, shown := cmd.OutOrStdout(), commits[:min(command.RowLimit(len(commits)), o.limit)]
	switch {
	case o.asJSON:
		entries := make([]logEntry, len(shown))
		for i, c := range shown {
			entries[i] = newLogEntry(c)
		}
		return output.JSON(w, entries)
	case len(t.Snapshots) == 0:
		output.Notef(cmd.ErrOrStderr(), "the table has no snapshots")
	case len(commits) == 0:
		output.Notef(cmd.ErrOrStderr(), "none of the table's commits is in that range")
	}
	return drawLog(w, shown, output.Palette(output.WantsColour(w)), o.verbose)
}

// danglingRefs describes the branches and tags whose snapshots the table lacks.
func danglingRefs(m *iceberg.Metadata) []string {
	var problems []string
	for _, name := range slices.Sorted(maps.Keys(m.Refs)) {
		if _, err := m.RefSnapshot(name); err != nil {
			problems = append(problems, err.Error())
		}
	}
	return problems
}
