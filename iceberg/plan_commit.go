package iceberg

import (
	"context"
	"slices"

	"github.com/bergfs/bergfs/internal/base/parallel"
)

const (
	// parallelProbes is how many files one commit may have open.
	parallelProbes = 4
	// maxEarlyDeletes is how many deletes longGone tries. A row that outlives them has few
	// versions, and trying more would read every delete once for each data file.
	maxEarlyDeletes = 16
)

// A State is a snapshot with its manifest list. The zero State is an empty table.
type State struct {
	Snapshot  *Snapshot
	Manifests []ManifestFile
}

// Extends reports whether s is from with more data manifests, as after a plain append.
func (s State) Extends(from State) bool {
	own := overlapOf(from.Manifests, s.Manifests, identifyManifest).own
	return len(own[0]) == 0 && !slices.ContainsFunc(own[1], func(m ManifestFile) bool { return m.Deletes })
}

// A Probe looks into files for what their manifests leave open. It is called in parallel.
type Probe interface {
	// HasRows reports whether the task leaves any row. It should remember its answers.
	HasRows(context.Context, Task) (bool, error)
	// DeletesMatch reports whether the task's deletes name a row that passes its filter.
	DeletesMatch(context.Context, Task) (bool, error)
	// KeysMatch reports whether an equality delete file has a key that a row
	// which passes the filter could have.
	KeysMatch(ctx context.Context, deletes *Entry, filter []Predicate) (bool, error)
}

// PlanCommit is [Planner.PlanPair] for a walk over many commits. The plans have only the
// files whose matching rows may differ, so most commits give two empty plans.
//
// It starts from the manifests that the states do not share. It needs the other data
// manifests only if deletes differ, and the other delete manifests only if a file with
// a matching row is concerned. Give it a ReadManifest that keeps what [Planner.Narrow] returns.
func (p Planner) PlanCommit(ctx context.Context, from, to State, probe Probe) (fromPlan, toPlan *Plan, err error) {
	c := commitPlanner{Planner: p, probe: probe}
	if err := c.compareManifests(ctx, from, to); err != nil {
		return nil, nil, err
	}
	affected, err := c.affectedFiles(ctx)
	if err != nil {
		return nil, nil, err
	}
	var plans [2]*Plan
	for i, s := range []State{from, to} {
		tasks, err := keepIf(ctx, p.tasksOf(c.data.own[i]), probe.HasRows)
		if err != nil {
			return nil, nil, err
		}
		if plans[i], err = p.planTasks(ctx, s, append(tasks, p.tasksOf(affected)...)); err != nil {
			return nil, nil, err
		}
	}
	return plans[0], plans[1], nil
}

// A commitPlanner holds what two states differ in.
type commitPlanner struct {
	Planner
	probe     Probe
	manifests overlap[ManifestFile]
	// These are the entries of the manifests that only one state has. Manifests are
	// merged and rewritten, so many of their files are shared all the same.
	data, deletes overlap[*Entry]
}

func (c *commitPlanner) compareManifests(ctx context.Context, from, to State) (err error) {
	c.manifests = overlapOf(from.Manifests, to.Manifests, identifyManifest)
	var data, deletes [2][]*Entry
	for i, list := range c.manifests.own {
		if data[i], err = c.readData(ctx, list, nil); err != nil {
			return err
		}
		if deletes[i], err = c.readDeletes(ctx, list); err != nil {
			return err
		}
	}
	c.data, c.deletes = overlapOf(data[0], data[1], identifyFile), overlapOf(deletes[0], deletes[1], identifyFile)
	return nil
}

// affectedFiles returns the data files of both states in which the deletes
// that only one of them has may remove a matching row.
func (c *commitPlanner) affectedFiles(ctx context.Context) (affected []*Entry, _ error) {
	reached, err := c.reachedFiles(ctx)
	if err != nil || len(reached) == 0 {
		return nil, err
	}
	deletes, err := c.readDeletes(ctx, c.manifests.shared)
	if err != nil {
		return nil, err
	}
	// Each file gets two tasks: with deletes that differ, and with those that both states have.
	data := dataOf(reached)
	settled := &Plan{Tasks: c.tasksOf(data)}
	if err := settled.matchDeletes(ctx, c.Table.Metadata, data, append(deletes, c.deletes.shared...), countPaths(data), c.ReadFooter); err != nil {
		return nil, err
	}
	pairs := make([][2]Task, len(reached))
	for i, t := range reached {
		pairs[i] = [2]Task{t, settled.Tasks[i]}
	}
	pairs, err = keepIf(ctx, pairs, func(ctx context.Context, pair [2]Task) (bool, error) {
		// A vector also puts the file's position deletes out of force, whichever rows it names.
		if slices.ContainsFunc(pair[0].Deletes, (*Entry).isVector) {
			return true, nil
		}
		if gone, err := c.longGone(ctx, pair[1]); gone || err != nil {
			return false, err
		}
		return c.probe.DeletesMatch(ctx, pair[0])
	})
	seen := map[*Entry]bool{}
	for _, pair := range pairs {
		if e := pair[0].Data; !seen[e] {
			seen[e], affected = true, append(affected, e)
		}
	}
	return affected, err
}

// reachedFiles gives the deletes of either state alone to the shared data files
// that they apply to, if those hold a matching row. A file may come twice.
func (c *commitPlanner) reachedFiles(ctx context.Context) (reached []Task, err error) {
	var sides [2][]*Entry
	for i, own := range c.deletes.own {
		sides[i], err = keepIf(ctx, own, func(ctx context.Context, d *Entry) (bool, error) {
			if d.Content != EqualityDeletes {
				return true, nil
			}
			return c.probe.KeysMatch(ctx, d, c.Filter)
		})
		if err != nil {
			return nil, err
		}
	}
	deletes := slices.Concat(sides[:]...)
	if len(deletes) == 0 {
		return nil, nil
	}
	// Both sides must see a file as the same entry, so the manifests are read once.
	data, err := c.readData(ctx, c.manifests.shared, deletes)
	if err != nil {
		return nil, err
	}
	data = append(data, c.data.shared...)
	for _, own := range sides {
		if len(own) == 0 {
			continue
		}
		plan := &Plan{Tasks: c.tasksOf(data)}
		if err := plan.matchDeletes(ctx, c.Table.Metadata, data, own, countPaths(data), c.ReadFooter); err != nil {
			return nil, err
		}
		reached = append(reached, slices.DeleteFunc(plan.Tasks, func(t Task) bool { return len(t.Deletes) == 0 })...)
	}
	return keepIf(ctx, reached, func(ctx context.Context, t Task) (bool, error) {
		t.Deletes = nil
		return c.probe.HasRows(ctx, t)
	})
}

// longGone reports whether the oldest 1, 2, 4 or more of a task's deletes leave it no row.
// Those are the same from commit to commit, so the probe knows the answers. Without this,
// each upsert of a row would be tried on the files of all of its earlier versions.
func (c *commitPlanner) longGone(ctx context.Context, t Task) (bool, error) {
	for n := 1; n <= min(len(t.Deletes), maxEarlyDeletes); n *= 2 {
		early := t
		early.Deletes = t.Deletes[:n]
		if left, err := c.probe.HasRows(ctx, early); !left || err != nil {
			return true, err
		}
	}
	return false, nil
}

func dataOf(tasks []Task) []*Entry {
	data := make([]*Entry, len(tasks))
	for i, t := range tasks {
		data[i] = t.Data
	}
	return data
}

func (p Planner) pruner() *pruner { return newPruner(p.Table.Metadata, p.Filter, new(Pruning)) }

func (p Planner) tasksOf(data []*Entry) []Task { return p.pruner().tasks(data) }

// readData keeps the statistics of the filter, of the keys of the deletes, and of the identifier
// fields. Writers mostly delete by the last, so every commit asks for the same, and a manifest is parsed once.
func (p Planner) readData(ctx context.Context, list []ManifestFile, deletes []*Entry) ([]*Entry, error) {
	keep := statsColumns(deletes, p.Filter)
	keep.IDs = append(keep.IDs, p.Table.CurrentSchema().IdentifierIDs...)
	slices.Sort(keep.IDs)
	keep.IDs = slices.Compact(keep.IDs)
	_, manifests, err := p.pruner().manifests(list, func(list []ManifestFile) ([]Manifest, error) {
		return p.readManifests(ctx, list, false, keep)
	})
	return entriesOf(manifests), err
}

func (p Planner) readDeletes(ctx context.Context, list []ManifestFile) ([]*Entry, error) {
	manifests, err := p.readManifests(ctx, list, true, Columns{})
	return entriesOf(manifests), err
}

// planTasks gives some data files of a state all of their deletes.
func (p Planner) planTasks(ctx context.Context, s State, tasks []Task) (*Plan, error) {
	plan := &Plan{Tasks: tasks}
	if len(tasks) == 0 {
		return plan, nil
	}
	deletes, err := p.readDeletes(ctx, s.Manifests)
	if err != nil {
		return nil, err
	}
	data := dataOf(tasks)
	live := countPaths(data)
	if len(live) < len(data) {
		plan.numberCopies(data, live)
	}
	if err := plan.matchDeletes(ctx, p.Table.Metadata, data, deletes, live, p.ReadFooter); err != nil {
		return nil, err
	}
	for _, kind := range []string{"data", "delete"} {
		if files, _, known := liveTotals(s.Manifests, kind == "delete"); known {
			plan.checkTotal(s.Snapshot, kind, int(files))
		}
	}
	return plan, nil
}

// keepIf returns the items that pass a test, in their order.
func keepIf[T any](ctx context.Context, items []T, test func(context.Context, T) (bool, error)) (kept []T, err error) {
	passed := make([]bool, len(items))
	err = parallel.For(ctx, len(items), parallelProbes, func(ctx context.Context, i int) (err error) {
		passed[i], err = test(ctx, items[i])
		return err
	})
	for i, item := range items {
		if passed[i] {
			kept = append(kept, item)
		}
	}
	return kept, err
}
