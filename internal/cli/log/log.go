// Package log is the command that shows a table's history, as a graph or as JSON.
package log

import (
	"maps"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/secret"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/lookup"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/internal/report/history"
	"github.com/bergfs/bergfs/snapshotfs"
)

// Command returns `bergfs log`.
func Command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "log SOURCE [TABLE]",
		Short: "Show a table's history as a graph",
		Long: `Show a table's snapshots as a graph, newest first, with branches, tags, times
in UTC, operations, and the row counts that each writer recorded.

` + command.TableHelp,
		Example: `  bergfs log ./warehouse db.orders
  bergfs log ./warehouse/db/orders -n 5
  bergfs log ./warehouse db/orders --json | jq -r '.[0].snapshot_id'`,
		Args: command.Positional("SOURCE", "[TABLE]"),
	}
	flags := command.AddSourceFlags(cmd)
	cmd.ValidArgsFunction = command.CompleteTreePath(flags)
	asJSON := cmd.Flags().Bool("json", false, "print a JSON array")
	limit := command.RowLimit(command.NoLimit)
	cmd.Flags().VarP(&limit, "limit", "n", "show at most this many snapshots")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return flags.WithTree(args[0], func(tree *snapshotfs.Tree) error {
			t, err := lookup.Table(cmd.Context(), tree, command.OptionalArg(args, 1))
			if err != nil {
				return err
			}
			output.Warnings(cmd, danglingRefs(t.Metadata))
			commits := history.Of(t.Metadata)
			commits = commits[:min(command.RowLimit(len(commits)), limit)]
			if *asJSON {
				return output.JSON(cmd.OutOrStdout(), logEntries(commits))
			}
			if len(t.Snapshots) == 0 {
				output.Notef(cmd.ErrOrStderr(), "the table has no snapshots")
			}
			return drawLog(cmd.OutOrStdout(), commits, output.Palette(output.WantsColour(cmd.OutOrStdout())))
		})
	}
	return flags.AcceptMountPaths(command.TableAndRevision)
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

// A logEntry is a commit as --json prints it. Ids are strings, since jq 1.6 and
// JavaScript round large numbers.
type logEntry struct {
	ID              string            `json:"snapshot_id"`
	ParentID        *string           `json:"parent_id"`
	ParentExpired   bool              `json:"parent_expired"`
	Time            string            `json:"time"`
	Operation       *string           `json:"operation"`
	Branches        []string          `json:"branches"`
	Tags            []string          `json:"tags"`
	State           *string           `json:"state"`
	RolledBackTo    []string          `json:"rolled_back_to_at"`
	AddedRows       *int64            `json:"added_rows"`
	RemovedRows     *int64            `json:"removed_rows"`
	PositionDeletes *int64            `json:"added_position_deletes"`
	EqualityDeletes *int64            `json:"added_equality_deletes"`
	LiveRows        *int64            `json:"live_rows"`
	Summary         map[string]string `json:"summary"`
}

func logEntries(commits []*history.Commit) []logEntry {
	const milliseconds = "2006-01-02T15:04:05.000Z"
	orNull := func(s string) *string {
		if s == "" {
			return nil
		}
		return &s
	}
	entries := make([]logEntry, len(commits))
	for i, c := range commits {
		e := logEntry{
			ID:              strconv.FormatInt(c.ID, 10),
			ParentExpired:   c.ParentExpired(),
			Time:            c.Time.UTC().Format(milliseconds),
			Operation:       orNull(c.Operation),
			Branches:        append([]string{}, c.Branches...),
			Tags:            append([]string{}, c.Tags...),
			State:           orNull(c.State),
			RolledBackTo:    []string{},
			AddedRows:       c.Counter("added-records"),
			RemovedRows:     c.Counter("deleted-records"),
			PositionDeletes: c.Counter("added-position-deletes"),
			EqualityDeletes: c.Counter("added-equality-deletes"),
			LiveRows:        c.LiveRows(),
			Summary:         secret.Properties(c.Summary),
		}
		if c.ParentID != nil {
			e.ParentID = orNull(strconv.FormatInt(*c.ParentID, 10))
		}
		for _, at := range c.Rollbacks {
			e.RolledBackTo = append(e.RolledBackTo, at.UTC().Format(milliseconds))
		}
		entries[i] = e
	}
	return entries
}
