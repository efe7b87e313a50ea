package log

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/lookup"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/internal/cli/diff/rowdiff"
	"github.com/bergfs/bergfs/internal/report/history"
	"github.com/bergfs/bergfs/internal/table"
)

// A rowHistory finds the commits of a span that changed the rows which pass a filter.
type rowHistory struct {
	span
	table  lookup.LoadedTable
	cache  *cache.Cache
	filter []iceberg.Predicate
	key    rowdiff.Key // from --key, or nil
	noKey  bool
	warn   func(string)
}

// A rowCommit is one entry of a row history.
type rowCommit struct {
	*history.Commit
	schema *iceberg.Schema
	key    rowdiff.Key // or nil

	// oldest is set if the parent has expired. The changes then add
	// the rows that the snapshot has, whichever commit wrote them.
	oldest bool

	// changes may be used more than once. It may yield other kinds too.
	changes func(rowdiff.Kind) iter.Seq2[rowdiff.Change, error]
}

// of yields the changes of one kind.
func (c rowCommit) of(kind rowdiff.Kind) iter.Seq2[rowdiff.Change, error] {
	return func(yield func(rowdiff.Change, error) bool) {
		for change, err := range c.changes(kind) {
			if (err != nil || change.Kind == kind) && !yield(change, err) {
				return
			}
		}
	}
}

// has reports whether there is a change of one kind.
func (c rowCommit) has(kind rowdiff.Kind) (bool, error) {
	for _, err := range c.of(kind) {
		return err == nil, err
	}
	return false, nil
}

// mayHideUpdates reports whether a better key could pair some of the changes.
func (c rowCommit) mayHideUpdates() bool {
	return c.Operation == "overwrite" && !c.oldest && slices.ContainsFunc([]rowdiff.Kind{rowdiff.Removed, rowdiff.Added}, func(kind rowdiff.Kind) bool {
		found, _ := c.has(kind) // printing meets any error again
		return found
	})
}

// A rowPrinter prints a row history as it is found. It is not closed after a failure.
type rowPrinter interface {
	print(rowCommit) error
	close() error
}

// showRows prints the history of the rows that --where selects.
func (o options) showRows(cmd *cobra.Command, c *cache.Cache, t lookup.LoadedTable, s span, commits []*history.Commit) (err error) {
	h := rowHistory{span: s, table: t, cache: c, noKey: o.noKey}
	if h.filter, err = o.where.Predicates(t.Metadata, s.schema); err != nil {
		return err
	}
	if h.key, err = rowdiff.NamedKey(s.schema, o.key); err != nil {
		return fmt.Errorf("--key: %w", err)
	}
	var warnings output.WarningSet
	h.warn = warnings.Add
	defer func() { output.Warnings(cmd, warnings.Sorted()) }()

	stdout, stderr := cmd.OutOrStdout(), cmd.ErrOrStderr()
	var printer rowPrinter = &textPrinter{w: stdout, palette: output.Palette(output.WantsColour(stdout)), verbose: o.verbose, schema: s.schema}
	if o.asJSON {
		printer = &jsonPrinter{w: stdout}
	}
	found, err := h.print(cmd, printer, commits, o.limit)
	if err != nil {
		if !o.asJSON { // an array that is never closed says so by itself
			command.Aligned.MarkIncomplete(stdout)
		}
		return lookup.WithPath(t.Path, err)
	}
	if found.commits == 0 && o.limit > 0 {
		output.Notef(stderr, "no matching row was changed in %s", output.Count(found.compared, "commit"))
		for _, doubt := range o.where.Doubts(s.schema) {
			output.Notef(stderr, "%s", doubt)
		}
	}
	if found.unpaired {
		output.Notef(stderr, "the table has no key, so a row that shows as removed or added may have been updated; name the key's columns with --key")
	}
	if slices.ContainsFunc(commits, func(c *history.Commit) bool { return c.Rollbacks != nil }) {
		output.Notef(stderr, "main was rolled back, and the commits that this undid are not shown; `bergfs log` lists them, and takes one as REVISION")
	}
	return printer.close()
}

// findings are what a walk has seen.
type findings struct {
	compared int64            // commits whose changes are known
	commits  command.RowLimit // those that changed matching rows
	unpaired bool             // for want of a key, an update may have been shown as something else
}

// print walks the span, whose commits are given, until it has printed limit of them.
func (h rowHistory) print(cmd *cobra.Command, printer rowPrinter, commits []*history.Commit, limit command.RowLimit) (found findings, _ error) {
	if limit == 0 || len(commits) == 0 {
		return found, nil
	}
	progress := output.NewProgress(cmd.ErrOrStderr(), int64(len(commits)), func(n int64) string { return output.Count(n, "commit") })
	defer progress.Stop()
	for c, err := range h.table.Commits(cmd.Context(), h.snapshots, h.filter) {
		if err != nil {
			return found, err
		}
		key, guessed := h.keyOf(c.Schema)
		entry := rowCommit{Commit: commits[0], schema: c.Schema, key: key, oldest: c.ParentExpired}
		commits = commits[1:]
		changed := c.AddedRows+c.RemovedRows > 0
		if changed || c.ParentExpired {
			err := h.withChanges(cmd.Context(), c, entry, func(entry rowCommit) error {
				found.unpaired = found.unpaired || guessed && entry.mayHideUpdates()
				return progress.Aside(func() error { return printer.print(entry) })
			})
			if err != nil {
				return found, err
			}
		}
		if !c.ParentExpired {
			found.compared++
		}
		if changed && !c.ParentExpired {
			if found.commits++; found.commits == limit {
				break
			}
		}
		progress.Add(1)
	}
	return found, nil
}

// keyOf chooses a key as diff does, for a commit that may be older than its columns. Where diff
// would have none, it guesses that the user asks for a row by its key, as in order_id = 7.
func (h rowHistory) keyOf(s *iceberg.Schema) (_ rowdiff.Key, guessed bool) {
	switch {
	case h.noKey:
		return nil, false
	case h.key != nil:
		return h.key.In(s), false
	}
	for _, key := range []rowdiff.Key{rowdiff.IdentifierKey(s), rowdiff.IdentifierKey(h.schema).In(s)} {
		if key != nil {
			return key, false
		}
	}
	if h.table.FormatVersion >= iceberg.LineageVersion {
		return rowdiff.RowIDKey(s), false
	}
	return rowdiff.FilterKey(s, h.filter), true
}

// withChanges calls use with the entry and its changes, which last until then.
func (h rowHistory) withChanges(ctx context.Context, c *table.Commit, entry rowCommit, use func(rowCommit) error) error {
	for _, warning := range c.Warnings {
		h.warn(warning)
	}
	opts := table.RowOptions{WithID: entry.key.IsRowID(), Warn: h.warn}
	if entry.key == nil {
		entry.changes = func(kind rowdiff.Kind) iter.Seq2[rowdiff.Change, error] {
			switch kind {
			case rowdiff.Removed:
				return rowdiff.Unpaired(kind, c.Removed(ctx, opts))
			case rowdiff.Added:
				return rowdiff.Unpaired(kind, c.Added(ctx, opts))
			}
			return func(func(rowdiff.Change, error) bool) {}
		}
		return use(entry)
	}
	pairs, err := rowdiff.Pair(ctx, h.cache, entry.key, c.Removed(ctx, opts), c.Added(ctx, opts))
	if err != nil {
		return err
	}
	defer pairs.Close()
	changes := pairs.All(ctx)

	wider, err := h.widen(ctx, c, entry.key, pairs)
	if err != nil {
		return err
	} else if wider != nil {
		halves, err := rowdiff.Pair(ctx, h.cache, entry.key, wider.Removed(ctx, opts), wider.Added(ctx, opts))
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
func (h rowHistory) widen(ctx context.Context, c *table.Commit, key rowdiff.Key, pairs *rowdiff.Pairs) (*table.Commit, error) {
	if c.OnlyAppends() || c.ParentExpired {
		return nil, nil
	}
	filter, ok, err := pairs.WiderFilter(ctx, c.Schema, key, h.filter)
	if !ok {
		return nil, err
	}
	wider, err := c.Refilter(ctx, filter)
	if err != nil || wider.AddedRows == 0 || wider.RemovedRows == 0 {
		return nil, err
	}
	return wider, nil
}
