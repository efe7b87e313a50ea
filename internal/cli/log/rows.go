package log

import (
	"context"
	"iter"
	"slices"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/lookup"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/internal/report/history"
	"github.com/bergfs/bergfs/internal/report/rowdiff"
	"github.com/bergfs/bergfs/internal/table"
)

// A rowHistory prints the commits of a span that changed the rows which pass a filter.
type rowHistory struct {
	span
	table    lookup.LoadedTable
	cache    *cache.Cache
	query    table.Query
	key      rowdiff.Key // from --key, or nil
	noKey    bool
	printer  rowPrinter
	warnings output.WarningSet

	// What the walk has seen:
	compared      int64            // commits whose changes are known
	printed       command.RowLimit // those of them that changed matching rows
	sawUpdate     bool
	guess         guessState
	mayHideUpdate bool // a commit that both wrote and deleted has rows which a guessed key left unpaired
}

// A rowPrinter prints a row history as it is found. It is not closed after a failure.
type rowPrinter interface {
	print(rowCommit) error
	close() error
}

// showRows prints the history of the rows that --where selects. Commits are those of the span.
func (o options) showRows(cmd *cobra.Command, c *cache.Cache, t lookup.LoadedTable, s span, commits []*history.Commit) (err error) {
	stdout, stderr := cmd.OutOrStdout(), cmd.ErrOrStderr()
	h := &rowHistory{span: s, table: t, cache: c, noKey: o.pairing.Off, printer: &jsonPrinter{w: stdout}}
	if !o.asJSON {
		h.printer = &textPrinter{w: stdout, palette: output.Palette(output.WantsColour(stdout)), verbose: o.verbose, schema: s.schema}
	}
	if h.query, err = o.narrow.Bind(t.Metadata, s.schema); err != nil {
		return err
	}
	if h.key, err = o.pairing.Key(s.schema); err != nil {
		return err
	}
	defer func() { output.Warnings(cmd, h.warnings.Sorted()) }()
	if err := h.walk(cmd, commits, o.limit); err != nil {
		if !o.asJSON { // an array that is never closed says so by itself
			command.Aligned.MarkIncomplete(stdout)
		}
		return lookup.WithPath(t.Path, err)
	}
	if h.printed == 0 && o.limit > 0 {
		output.Notef(stderr, "no matching row was changed in %s; to search another branch, give its name as REVISION", output.Count(h.compared, "commit"))
		o.narrow.ReportNoMatch(o.narrow.Doubts(t.Metadata, s.schema))
	}
	if h.mayHideUpdate && !h.sawUpdate {
		output.Notef(stderr, "the table has no key, so a row that shows as removed or added may have been updated; name the key's columns with --key")
	}
	if slices.ContainsFunc(commits, func(c *history.Commit) bool { return c.Rollbacks != nil }) {
		output.Notef(stderr, "main was rolled back, and the commits that this undid are not shown; `bergfs log` lists them, and takes one as REVISION")
	}
	return h.printer.close()
}

// walk goes through the commits until it has printed limit of them.
func (h *rowHistory) walk(cmd *cobra.Command, commits []*history.Commit, limit command.RowLimit) error {
	if limit == 0 || len(commits) == 0 {
		return nil
	}
	progress := output.NewProgress(cmd.ErrOrStderr(), int64(len(commits)), func(n int64) string { return output.Count(n, "commit") })
	defer progress.Stop()
	for c, err := range h.table.Commits(cmd.Context(), h.snapshots, h.query.Filter) {
		if err != nil {
			return err
		}
		if !c.ParentExpired {
			h.compared++
		}
		if c.AddedRows+c.RemovedRows > 0 || c.ParentExpired {
			if err := h.show(cmd.Context(), c, commits[0], progress); err != nil || h.printed == limit {
				return err
			}
		}
		commits = commits[1:]
		progress.Add(1)
	}
	return nil
}

// show prints one commit, unless it changed none of the columns that were asked for.
func (h *rowHistory) show(ctx context.Context, c *table.Commit, about *history.Commit, progress *output.Progress) error {
	for _, warning := range c.Warnings {
		h.warnings.Add(warning)
	}
	columns := orderColumns(c.Schema, h.query.Columns)
	key, guessed := h.keyOf(about, columns.schema)
	entry := rowCommit{Commit: about, schema: c.Schema, columns: columns, key: key, oldest: c.ParentExpired}
	return h.withChanges(ctx, c, entry, func(entry rowCommit) error {
		if guessed && h.guess == guessUntested {
			if err := h.testGuess(ctx, c, entry); err != nil {
				return err
			} else if h.guess == guessRefuted {
				return h.show(ctx, c, about, progress)
			}
		}
		if !entry.oldest {
			unpaired, err := entry.has(rowdiff.Removed, rowdiff.Added)
			if err != nil {
				return err
			}
			updated, err := entry.has(rowdiff.Updated)
			if err != nil || !unpaired && !updated {
				return err
			}
			h.printed++
			h.sawUpdate = h.sawUpdate || updated
			h.mayHideUpdate = h.mayHideUpdate || guessed && unpaired && entry.Operation == "overwrite"
		}
		return progress.Aside(func() error { return h.printer.print(entry) })
	})
}

// withChanges calls use with the entry and its changes, which last until it returns.
func (h *rowHistory) withChanges(ctx context.Context, c *table.Commit, entry rowCommit, use func(rowCommit) error) error {
	opts := table.RowOptions{WithID: entry.key.IsRowID(), Warn: h.warnings.Add}
	removed := func(c *table.Commit) rowdiff.Rows { return entry.columns.apply(c.Removed(ctx, opts)) }
	added := func(c *table.Commit) rowdiff.Rows { return entry.columns.apply(c.Added(ctx, opts)) }
	if entry.key == nil {
		entry.changes = func(kind rowdiff.Kind) iter.Seq2[rowdiff.Change, error] {
			switch kind {
			case rowdiff.Removed:
				return rowdiff.Unpaired(kind, removed(c))
			case rowdiff.Added:
				return rowdiff.Unpaired(kind, added(c))
			}
			return func(func(rowdiff.Change, error) bool) {}
		}
		return use(entry)
	}
	pairs, err := rowdiff.Pair(ctx, h.cache, entry.key, removed(c), added(c))
	if err != nil {
		return err
	}
	defer pairs.Close()
	changes := pairs.All(ctx)

	wider, err := h.widen(ctx, c, entry.key, pairs)
	if err != nil {
		return err
	} else if wider != nil {
		halves, err := rowdiff.Pair(ctx, h.cache, entry.key, removed(wider), added(wider))
		if err != nil {
			return err
		}
		defer halves.Close()
		changes = pairs.Completed(ctx, entry.key, halves)
	}
	entry.changes = func(rowdiff.Kind) iter.Seq2[rowdiff.Change, error] { return changes }
	return use(entry)
}

// widen returns the commit under a filter that shows both rows of an update into or out of
// the user's filter. It returns nil if the commit has no such update.
func (h *rowHistory) widen(ctx context.Context, c *table.Commit, key rowdiff.Key, pairs *rowdiff.Pairs) (*table.Commit, error) {
	if c.OnlyAppends() || c.ParentExpired {
		return nil, nil
	}
	filter, ok, err := pairs.WiderFilter(ctx, c.Schema, key, h.query.Filter)
	if !ok {
		return nil, err
	}
	wider, err := c.Refilter(ctx, filter)
	if err != nil || wider.AddedRows == 0 || wider.RemovedRows == 0 {
		return nil, err
	}
	return wider, nil
}
