package explorer

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/digest"
	"github.com/bergfs/bergfs/internal/table"
)

// Of returns what the explorer shows of a version. It shares the table's parsed
// manifests, and keeps its own findings in c. The path is the table's in the tree.
func Of(v *table.Version, c *cache.Cache, name []string, path string) *Table {
	return &Table{Table: v.Table.Table, Source: versionSource{v, c}, Name: name, Path: path}
}

type versionSource struct {
	version *table.Version
	cache   *cache.Cache
}

func (s versionSource) Planner() iceberg.Planner { return s.version.Refs[table.Main].Planner() }

func (s versionSource) Manifests(ctx context.Context, snapshot *iceberg.Snapshot) ([]table.Manifest, error) {
	list, err := s.version.Scan(snapshot).Manifests(ctx)
	if err != nil {
		return nil, err
	}
	return list.Manifests, nil
}

func (s versionSource) FileName(snapshot *iceberg.Snapshot, task iceberg.Task) string {
	return s.version.Scan(snapshot).FileName(task)
}

func (s versionSource) Cache() *cache.Cache { return s.cache }

func (s versionSource) CommitChanges(snapshot *iceberg.Snapshot) (*table.Changes, error) {
	name, ok := s.version.CommitRange(snapshot)
	if !ok {
		return nil, nil
	}
	return s.version.Changes(name)
}

func (s versionSource) rememberEvolution(ctx context.Context, build func(context.Context) *evolution) (*evolution, error) {
	type key digest.Digest
	k := key(s.version.Digest())
	e, err := cache.Memo(ctx, s.cache, k, func(ctx context.Context) (*evolution, int64, error) {
		e := build(ctx)
		return e, footprint(e), ctx.Err()
	})
	if err == nil && e.Failure != "" {
		cache.Forget(s.cache, k, e)
	}
	return e, err
}

func (s versionSource) Remember(ctx context.Context, snapshot *iceberg.Snapshot, keep func(*Survey) bool, build func(context.Context) (*Survey, error)) (*Survey, error) {
	type key digest.Digest
	content := s.version.Scan(snapshot).Digest()
	if snapshot.ParentID != nil {
		content = content.With(table.SnapshotDigest(s.version.Snapshot(*snapshot.ParentID)))
	}
	for _, name := range slices.Sorted(maps.Keys(s.version.Properties)) {
		content = content.Text(name, s.version.Properties[name])
	}
	var isNew atomic.Bool
	load := func(ctx context.Context) (*Survey, int64, error) {
		isNew.Store(true)
		survey, err := build(ctx)
		if err != nil {
			return nil, 0, err
		}
		return survey, survey.Footprint(), nil
	}
	survey, err := cache.Memo(ctx, s.cache, key(content), load)
	if err != nil || isNew.Load() || keep(survey) {
		return survey, err
	}
	cache.Forget(s.cache, key(content), survey)
	return cache.Memo(ctx, s.cache, key(content), load)
}
