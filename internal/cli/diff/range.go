package diff

import (
	"context"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/terminal"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/lookup"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/internal/report/rowdiff"
	"github.com/bergfs/bergfs/internal/table"
)

// compareRange shows the changes between two revisions of a table. With defaultKey,
// the rows have their ids if the table has those and no identifier fields.
func compareRange(cmd *cobra.Command, lake *bergfs.Lake, typedTable, typedRange string, defaultKey bool, show showFunc) error {
	ctx := cmd.Context()
	var readWarnings output.WarningSet
	defer func() { output.Warnings(cmd, append(command.TreeWarnings(lake.Tree()), readWarnings.Sorted()...)) }()
	t, err := lookup.Table(ctx, lake.Tree(), typedTable)
	if err != nil {
		if _, notTable := lookup.Table(ctx, lake.Tree(), typedRange); typedTable == "" && notTable == nil {
			return command.Usage(fault.Errorf("what to compare is missing").WithRemedy("add a range such as main~1..main"))
		}
		return err
	}
	changes, err := lookup.Changes(t, typedRange)
	if err != nil {
		return err
	}
	noteLaterCommits(cmd, t, typedRange, changes)
	d := &comparison{
		meta: t.Metadata, from: changes.From.Schema(), to: changes.To.Schema(), schema: changes.Schema(),
		hasRowIDs: defaultKey && t.FormatVersion >= iceberg.LineageVersion && rowdiff.IdentifierKey(changes.To.Schema()) == nil,
	}
	d.read = func(q table.Query) (sides, error) {
		s, err := readChanges(ctx, changes.Filter(q.Filter...).WithColumns(q.Columns), table.RowOptions{WithID: d.hasRowIDs, Warn: readWarnings.Add})
		if err != nil {
			return s, lookup.WithPath(t.Path, table.WithRemedy(err))
		}
		return s, nil
	}
	return show(lake.Cache(), d)
}

func readChanges(ctx context.Context, changes *table.Changes, opts table.RowOptions) (s sides, err error) {
	if s.counts[rowdiff.Added], s.counts[rowdiff.Removed], err = changes.Count(ctx); err != nil {
		return s, err
	}
	for rows, set := range map[*rowdiff.Rows]table.RowSet{&s.added: changes.Added(), &s.removed: changes.Removed()} {
		l, err := set.List(ctx)
		if err != nil {
			return s, err
		}
		for _, warning := range l.Warnings {
			opts.Warn(warning)
		}
		*rows = table.Rows(ctx, set, l.EveryTask(), opts)
	}
	return s, nil
}

var untilToday = regexp.MustCompile(`(?i)^(.*\.\.)(@?today)/?$`)

// noteLaterCommits is for those who take today for now.
func noteLaterCommits(cmd *cobra.Command, t lookup.LoadedTable, typedRange string, changes *table.Changes) {
	parts := untilToday.FindStringSubmatch(typedRange)
	if parts == nil || changes.To.Snapshot() == t.Refs[table.Main].Snapshot() {
		return
	}
	if _, isRef := t.Metadata.Refs[parts[2]]; !isRef {
		output.Notef(cmd.ErrOrStderr(), "today is 00:00 UTC; for the commits since then too, write %s", terminal.Quote(parts[1]+"now"))
	}
}
