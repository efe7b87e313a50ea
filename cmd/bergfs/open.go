package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/catalog"
	"github.com/bergfs/bergfs/catalog/source"
	"github.com/bergfs/bergfs/snapshotfs"
)

// memoryHeadroom is what the Go runtime may use beyond --memory before it
// collects more often: stacks, request buffers and garbage. The program's own
// pages, up to 50 MiB, take the rest of the 100 MiB that the manual allows.
const memoryHeadroom = 48 << 20

// visit opens a source for a command that needs no mount: it checks the flags,
// calls use with the source's tree, and then prints the tree's warnings.
func (t *treeFlags) visit(src string, use func(*snapshotfs.Tree) error) error {
	s, err := t.settings(src)
	if err != nil {
		return err
	}
	return s.withTree(t.cmd.Context(), func(tree *snapshotfs.Tree) error {
		defer func() { printWarnings(t.cmd, warnings(tree)) }()
		return use(tree)
	})
}

// withTree opens the source, calls use, and closes everything again.
func (s settings) withTree(ctx context.Context, use func(*snapshotfs.Tree) error) error {
	return s.withCache(func(c *cache.Cache) error { return s.withTreeIn(ctx, c, use) })
}

func (s settings) withCache(use func(*cache.Cache) error) error {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(s.Memory) + memoryHeadroom)
	}
	c, err := cache.New(cache.Options{Dir: s.CacheDir, DiskBytes: int64(s.CacheSize), MemoryBytes: int64(s.Memory), NoStore: s.NoStore})
	if err != nil {
		return err
	}
	return errors.Join(use(c), c.Close())
}

// withTreeIn is withTree for a caller that uses the cache too.
func (s settings) withTreeIn(ctx context.Context, c *cache.Cache, use func(*snapshotfs.Tree) error) (err error) {
	closeAtEnd := func(closer func() error) { err = errors.Join(err, closer()) }

	cat, err := s.openSource(ctx, c)
	if err != nil {
		return err
	}
	defer closeAtEnd(cat.Close)
	log := cmp.Or(s.log, slog.New(slog.DiscardHandler))
	tree, err := snapshotfs.New(ctx, loggedCatalog{cat, log}, snapshotfs.Options{
		Cache:      c,
		Layout:     s.Layout,
		PlainTypes: s.PlainTypes,
		Refresh:    time.Duration(s.Refresh),
		Logger:     log,
		Source:     s.publicSource(),
		Version:    buildVersion(),
		MetricsURL: s.metricsURL,
	})
	if err != nil {
		return err
	}
	defer closeAtEnd(tree.Close)
	return use(tree)
}

// warnings returns what the tree has found doubtful so far.
func warnings(tree *snapshotfs.Tree) []string {
	var all []string
	for _, w := range tree.Status().Warnings {
		all = append(all, w.Message)
	}
	return all
}

func (s settings) openSource(ctx context.Context, c *cache.Cache) (catalog.Catalog, error) {
	if local, ok := source.LocalPath(s.Source, s.Properties); ok {
		if err := refuseTreePath(local); err != nil {
			return nil, err
		}
	}
	return source.Open(ctx, s.Source, source.Options{Properties: s.Properties, Moves: s.Moves, Confine: s.Confine, Cache: c})
}

// withEmptyCache is withCache in a directory where nothing is ever stored.
func (s settings) withEmptyCache(use func(*cache.Cache) error) error {
	return s.withCache(func(usual *cache.Cache) error {
		s.CacheDir, s.NoStore = filepath.Join(usual.Dir(), "check"), true
		return s.withCache(use)
	})
}
