package diff

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/terminal"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/lookup"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/internal/cli/diff/rowdiff"
	"github.com/bergfs/bergfs/internal/report/views"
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
		schema:        changes.Schema(),
		schemaChanges: views.SchemaChanges(changes.From.Schema(), changes.To.Schema()),
		hasRowIDs:     defaultKey && t.FormatVersion >= iceberg.LineageVersion && rowdiff.IdentifierKey(changes.To.Schema()) == nil,
	}
	if d.counts[rowdiff.Added], d.counts[rowdiff.Removed], err = changes.Count(ctx); err != nil {
		return lookup.WithPath(t.Path, table.WithRemedy(err))
	}
	for rows, set := range map[*rowdiff.Rows]table.RowSet{&d.added: changes.Added(), &d.removed: changes.Removed()} {
		l, err := set.List(ctx)
		if err != nil {
			return lookup.WithPath(t.Path, table.WithRemedy(err))
		}
		for _, warning := range l.Warnings {
			readWarnings.Add(warning)
		}
		*rows = table.Rows(ctx, set, l.EveryTask(), table.RowOptions{WithID: d.hasRowIDs, Warn: readWarnings.Add})
	}
	return show(lake.Cache(), d)
}

// noteLaterCommits is for those who take today for now.
func noteLaterCommits(cmd *cobra.Command, t lookup.LoadedTable, typedRange string, changes *table.Changes) {
	from, endsToday := strings.CutSuffix(typedRange, "..today")
	if _, isRef := t.Metadata.Refs["today"]; endsToday && !isRef && changes.To.Snapshot() != t.Refs[table.Main].Snapshot() {
		output.Notef(cmd.ErrOrStderr(), "today is 00:00 UTC; for the commits since then too, write %s", terminal.Quote(from+"..now"))
	}
}
