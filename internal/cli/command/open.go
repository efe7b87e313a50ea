package command

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime/debug"
	"time"

	"github.com/bergfs/bergfs"
	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/internal/catalog/source"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/snapshotfs"
)

// memoryHeadroom is what the Go runtime may use beyond --memory before it
// collects more often: stacks, request buffers and garbage. The program's own
// pages, up to 50 MiB, take the rest of the 100 MiB that the manual allows.
const memoryHeadroom = 32 << 20

// WithTree checks the flags, opens a source, calls use with its tree, and then
// prints the tree's warnings.
func (sf *SourceFlags) WithTree(src string, use func(*snapshotfs.Tree) error) error {
	s, err := sf.Settings(src)
	if err != nil {
		return err
	}
	return s.WithTree(sf.cmd.Context(), func(tree *snapshotfs.Tree) error {
		defer func() { output.Warnings(sf.cmd, TreeWarnings(tree)) }()
		return use(tree)
	})
}

// WithTree is WithLake for a caller that needs only the tree.
func (s Settings) WithTree(ctx context.Context, use func(*snapshotfs.Tree) error) error {
	return s.WithLake(ctx, func(lake *bergfs.Lake) error { return use(lake.Tree()) })
}

// WithLake opens the source, calls use, and closes it again.
func (s Settings) WithLake(ctx context.Context, use func(*bergfs.Lake) error) error {
	opts, err := s.Prepare()
	if err != nil {
		return err
	}
	lake, err := bergfs.Open(ctx, s.Source, opts)
	if err != nil {
		return err
	}
	return errors.Join(use(lake), lake.Close())
}

// WithCache opens the cache alone, for work that needs memory and scratch files but no source.
func (s Settings) WithCache(use func(*cache.Cache) error) error {
	s.limitMemory()
	c, err := cache.New(cache.Options{Dir: s.CacheDir, DiskBytes: int64(s.CacheSize), MemoryBytes: int64(s.Memory)})
	if err != nil {
		return err
	}
	return errors.Join(use(c), c.Close())
}

// Prepare vets the source, limits this process's memory, and returns the options for [bergfs.Open].
func (s Settings) Prepare() (bergfs.Options, error) {
	if local, ok := source.LocalPath(s.Source, s.Properties); ok {
		if err := refuseTreePath(local); err != nil {
			return bergfs.Options{}, err
		}
	}
	s.limitMemory()
	return bergfs.Options{
		Properties:    s.Properties,
		Moves:         s.Moves,
		Confine:       s.Confine,
		CacheDir:      s.CacheDir,
		CacheBytes:    int64(s.CacheSize),
		MemoryBytes:   int64(s.Memory),
		ReadOnlyCache: s.NoStore,
		Refresh:       cmp.Or(time.Duration(s.Refresh), -1), // --refresh 0 asks at every access
		Layout:        s.Layout,
		PlainTypes:    s.PlainTypes,
		Name:          s.mountDir,
	}, nil
}

func (s Settings) limitMemory() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(s.Memory) + memoryHeadroom)
	}
}

// TreeWarnings returns the warnings that the tree has recorded so far.
func TreeWarnings(tree *snapshotfs.Tree) []string {
	var all []string
	for _, w := range tree.Status().Warnings {
		all = append(all, w.Message)
	}
	return all
}
