package table

import (
	"context"
	"slices"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/parallel"
)

// manifestsAtOnce hides a remote store's latency.
const manifestsAtOnce = 32

// Inventory returns a plan of the scan, and every delete file and deletion vector
// of its snapshot, whether or not it applies. It opens nothing but manifests, so a
// task may have equality deletes that a [Listing] rules out by their footers.
func (s *Scan) Inventory(ctx context.Context) (plan *iceberg.Plan, deletes []iceberg.Entry, err error) {
	if s.broken != nil {
		return nil, nil, s.broken
	}
	planner := s.Planner()
	planner.ReadFooter = nil
	if plan, err = planner.Plan(ctx, s.snapshot); err != nil || s.snapshot == nil {
		return plan, nil, err
	}
	list, err := s.Manifests(ctx)
	if err != nil {
		return nil, nil, err
	}
	entries := make([][]iceberg.Entry, len(list.Manifests))
	err = parallel.For(ctx, len(entries), manifestsAtOnce, func(ctx context.Context, i int) error {
		if !list.Manifests[i].Deletes {
			return nil
		}
		m, err := planner.ReadManifest(ctx, list.Manifests[i].ManifestFile, iceberg.Columns{})
		if err == nil {
			entries[i] = m.Entries
		}
		return err
	})
	return plan, slices.Concat(entries...), err
}
