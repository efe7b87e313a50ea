package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/catalog"
	"github.com/bergfs/bergfs/catalog/source"
	"github.com/bergfs/bergfs/fusefs"
	"github.com/bergfs/bergfs/internal/terminal"
)

// openSource opens the catalog, and explains a path of the tree that was given in its place.
func (s settings) openSource(ctx context.Context, c *cache.Cache) (catalog.Catalog, error) {
	if local, ok := source.LocalPath(s.Source, s.Properties); ok {
		if err := errors.Join(refuseMounted(local), refuseTreePath(local)); err != nil {
			return nil, err
		}
	}
	return source.Open(ctx, s.Source, source.Options{Properties: s.Properties, Moves: s.Moves, Confine: s.Confine, Cache: c})
}

func refuseMounted(local string) error {
	dir, m, err := findMount(local)
	if err != nil {
		return nil
	}
	src, _ := fusefs.Recognize(m.Type, m.Source)
	return notASource(dir, "is in a mount", src, m.Dir)
}

// treeNames are the directories of rows that a table has in the tree, and not where it is stored.
var treeNames = []string{"as-of", "branches", "changes", "current", "snapshots", "tags"}

func refuseTreePath(local string) error {
	for dir := local; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
			return nil
		}
		table := filepath.Dir(dir)
		if _, err := os.Stat(filepath.Join(table, "metadata")); err == nil && slices.Contains(treeNames, filepath.Base(dir)) {
			return notASource(local, "is only in the tree that bergfs shows", table, table)
		}
	}
}

func notASource(path, why, src, root string) error {
	message := fmt.Sprintf("%s %s; SOURCE is where tables are stored, here %s", path, why, terminal.Quote(src))
	if below, err := filepath.Rel(root, path); err == nil && below != "." {
		message += ", whose tree has it as " + terminal.Quote(below)
	}
	return errors.New(message)
}
