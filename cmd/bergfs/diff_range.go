package main

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/rowdiff"
	"github.com/bergfs/bergfs/internal/views"
	"github.com/bergfs/bergfs/snapshotfs"
)

// neverRefresh makes counts and rows come from one version of the table.
const neverRefresh = interval(365 * 24 * time.Hour)

// A changesSummary is the summary.json of a directory under changes/.
type changesSummary struct {
	From, To struct {
		SnapshotID string `json:"snapshot_id"`
		SchemaID   int    `json:"schema_id"`
	}
	Added         int64                `json:"added_rows"`
	Removed       int64                `json:"removed_rows"`
	SchemaChanges []views.SchemaChange `json:"schema_changes"`
}

func readSummary(fsys fs.FS, dir string) (changesSummary, error) {
	var s changesSummary
	data, err := fs.ReadFile(fsys, path.Join(dir, "summary.json"))
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	return s, err
}

// comparison has all but the rows and their schema.
func (s changesSummary) comparison() *comparison {
	return &comparison{schemaChanges: s.SchemaChanges, counts: diffCounts{rowdiff.Removed: s.Removed, rowdiff.Added: s.Added}}
}

// compareRange shows changes/A..B of a table in the source. With defaultKey,
// the rows have their ids if the table has those and no identifier fields.
func compareRange(cmd *cobra.Command, s settings, c *cache.Cache, table, ends string, defaultKey bool, show func(*comparison) error) error {
	ctx := cmd.Context()
	s.Refresh = neverRefresh
	return s.withTreeIn(ctx, c, func(tree *snapshotfs.Tree) error {
		defer func() { printWarnings(cmd, warnings(tree)) }()
		table, m, err := loadTable(ctx, tree, table)
		if err != nil {
			return err
		}
		dir := path.Join(table, "changes", changesName(ends))
		if _, err := tree.Walk(ctx, dir); errors.Is(err, snapshotfs.ErrNoEntry) {
			return err
		}
		summary, err := readSummary(tree.FS(ctx), dir)
		if err != nil {
			return err
		}
		d := summary.comparison()
		d.hasRowIDs = defaultKey && m.FormatVersion >= iceberg.LineageVersion && rowdiff.IdentifierKey(schemaByID(m, summary.To.SchemaID)) == nil
		if _, d.removed, err = sideRows(ctx, tree, path.Join(dir, "removed"), d.hasRowIDs); err != nil {
			return err
		}
		if d.schema, d.added, err = sideRows(ctx, tree, path.Join(dir, "added"), d.hasRowIDs); err != nil {
			return err
		}
		return show(d)
	})
}

// sideRows returns the rows of added/ or removed/, and the table's columns in them.
func sideRows(ctx context.Context, tree *snapshotfs.Tree, dir string, withID bool) (*iceberg.Schema, rowdiff.Rows, error) {
	node, err := tree.Walk(ctx, dir)
	if err != nil {
		return nil, nil, err
	}
	if withID {
		return node.(snapshotfs.DataDir).RowsWithID(ctx)
	}
	return node.(snapshotfs.Rower).Rows(ctx)
}

// schemaByID falls back on the current schema, as a snapshot does.
func schemaByID(m *iceberg.Metadata, id int) *iceberg.Schema {
	return m.SchemaOf(&iceberg.Snapshot{SchemaID: &id})
}

// changesName turns A..B as typed into a name under changes/.
func changesName(typed string) string {
	name := strings.ReplaceAll(strings.TrimSuffix(typed, "/"), "/", "%2F")
	if strings.HasPrefix(name, "..") {
		name = "current" + name
	}
	if strings.HasSuffix(name, "..") {
		name += "current"
	}
	return name
}
