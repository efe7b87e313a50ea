package table

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/parallel"
	"github.com/bergfs/bergfs/internal/resolve"
)

// commitsAhead is how many manifest lists are read at once, and how many commits are compared.
const commitsAhead = 8

// A Commit is what one snapshot did to the rows that pass a filter.
type Commit struct {
	Snapshot *iceberg.Snapshot

	// Schema holds the rows before and after the commit, under the names that it knew.
	Schema *iceberg.Schema

	// ParentExpired says that what the snapshot changed is not known. Its
	// added rows are then all that it has, whichever commit wrote them.
	ParentExpired bool

	AddedRows, RemovedRows int64
	Warnings               []string

	reader   *reader
	from, to iceberg.State
	changes  *resolve.Changes
}

// Ancestry returns the scan's snapshot, its parent, and so on, as far as they remain.
func (v *Version) Ancestry(scan *Scan) (line []*iceberg.Snapshot, _ error) {
	if scan.broken != nil {
		return nil, scan.broken
	}
	for s := scan.snapshot; s != nil; s, _ = v.parent(s) {
		if line = append(line, s); len(line) > len(v.Snapshots) {
			return nil, fault.Errorf("the parents of snapshot %d form a cycle", line[0].ID).WithRemedy("restore an earlier metadata file")
		}
	}
	return line, nil
}

// Commits compares each snapshot of an unbroken part of an [Version.Ancestry] with its parent.
// It yields them all in their order, changed or not, and ends at the first error.
//
// A commit costs its manifest list and the manifests that it wrote. The other manifests are
// parsed once for the whole walk, and only if a commit's deletes call for them.
func (v *Version) Commits(ctx context.Context, line []*iceberg.Snapshot, filter []iceberg.Predicate) iter.Seq2[*Commit, error] {
	planner := v.reader.narrowPlanner(filter)
	return parallel.FlatMap(ctx, commitsAhead, 1,
		func(ctx context.Context) iter.Seq2[*Commit, error] { return v.listCommits(ctx, line) },
		func(ctx context.Context, c *Commit) iter.Seq2[*Commit, error] {
			return func(yield func(*Commit, error) bool) { yield(c, c.compare(ctx, planner)) }
		})
}

// listCommits yields commits that have their two states, and are not yet compared.
func (v *Version) listCommits(ctx context.Context, line []*iceberg.Snapshot) iter.Seq2[*Commit, error] {
	return func(yield func(*Commit, error) bool) {
		if len(line) == 0 {
			return
		}
		base, known := v.parent(line[len(line)-1])
		var to iceberg.State
		for from, err := range v.states(ctx, append(slices.Clip(line), base)) {
			if err != nil {
				yield(nil, WithRemedy(err))
				return
			}
			if to.Snapshot != nil {
				c := &Commit{Snapshot: to.Snapshot, Schema: v.SchemaOf(to.Snapshot), reader: v.reader, from: from, to: to}
				if from.Snapshot != nil {
					c.Schema = resolve.ChangesSchema(v.SchemaOf(from.Snapshot), c.Schema)
				} else {
					c.ParentExpired = !known
				}
				if !yield(c, nil) {
					return
				}
			}
			to = from
		}
	}
}

// states reads manifest lists ahead of the caller. A snapshot may be nil.
func (v *Version) states(ctx context.Context, snapshots []*iceberg.Snapshot) iter.Seq2[iceberg.State, error] {
	each := func(context.Context) iter.Seq2[*iceberg.Snapshot, error] {
		return func(yield func(*iceberg.Snapshot, error) bool) {
			for _, s := range snapshots {
				if !yield(s, nil) {
					return
				}
			}
		}
	}
	return parallel.FlatMap(ctx, commitsAhead, 1, each, func(ctx context.Context, s *iceberg.Snapshot) iter.Seq2[iceberg.State, error] {
		return func(yield func(iceberg.State, error) bool) {
			state := iceberg.State{Snapshot: s}
			var err error
			if s != nil {
				state.Manifests, err = v.reader.table().ManifestList(ctx, s)
			}
			yield(state, err)
		}
	})
}

// narrowPlanner returns a planner that keeps, of each manifest, the entries that bear on the filter.
func (r *reader) narrowPlanner(filter []iceberg.Predicate) iceberg.Planner {
	whole := r.planner(filter)
	type key struct {
		planner                  *iceberg.Planner // stands for the filter
		path, columns            string
		seq, addedBy, firstRowID int64
	}
	narrow := whole
	narrow.ReadManifest = func(ctx context.Context, file iceberg.ManifestFile, keep iceberg.Columns) (*iceberg.Manifest, error) {
		k := key{&whole, file.Path, keep.Key(), file.Seq, file.AddedSnapshotID, file.FirstRowID}
		return cache.Memo(ctx, r.source.Cache, k, func(ctx context.Context) (*iceberg.Manifest, int64, error) {
			m, err := whole.ReadManifest(ctx, file, keep)
			if err != nil {
				return nil, 0, err
			}
			m = whole.Narrow(file, m)
			return m, m.Footprint() + int64(sizeOf[key]()+len(file.Path)), nil
		})
	}
	return narrow
}

// compare finds and counts the changed rows.
func (c *Commit) compare(ctx context.Context, planner iceberg.Planner) error {
	view := c.reader.source.Resolver.View(planner.Table, c.Schema)
	from, to, err := planner.PlanCommit(ctx, c.from, c.to, view)
	if err == nil {
		c.changes, c.Warnings = view.Changes(from.Tasks, to.Tasks), slices.Concat(from.Warnings, to.Warnings)
		c.AddedRows, c.RemovedRows, err = c.changes.Count(ctx)
	}
	if err != nil {
		return WithRemedy(fmt.Errorf("commit %d: %w", c.Snapshot.ID, err))
	}
	return nil
}

// OnlyAppends reports whether the manifest lists alone show that the commit removed no row at all.
func (c *Commit) OnlyAppends() bool { return c.to.Extends(c.from) }

// Refilter returns the same commit under another filter.
func (c *Commit) Refilter(ctx context.Context, filter []iceberg.Predicate) (*Commit, error) {
	other := *c
	return &other, other.compare(ctx, c.reader.narrowPlanner(filter))
}

// Added yields the rows that the snapshot has beyond its parent's, as [Rows] does.
func (c *Commit) Added(ctx context.Context, opts RowOptions) iter.Seq2[[]any, error] {
	return sideRows(ctx, c.changes.Added, opts)
}

// Removed yields the rows that the parent has beyond the snapshot's, as [Rows] does.
func (c *Commit) Removed(ctx context.Context, opts RowOptions) iter.Seq2[[]any, error] {
	return sideRows(ctx, c.changes.Removed, opts)
}

func sideRows(ctx context.Context, side resolve.Side, opts RowOptions) iter.Seq2[[]any, error] {
	return viewRows(ctx, func(context.Context) (*resolve.View, error) { return side.View, nil }, side.Tasks, opts)
}
