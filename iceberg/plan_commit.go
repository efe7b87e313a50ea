package iceberg

import (
	"context"
	"slices"

	"github.com/bergfs/bergfs/internal/base/parallel"
)

// parallelProbes is how many files one commit may have open.
const parallelProbes = 4

// A State is a snapshot with its manifest list. The zero State is an empty table.
type State struct {
	Snapshot  *Snapshot
	Manifests []ManifestFile
}

// Extends reports whether s is from with more data manifests, as after a plain append.
func (s State) Extends(from State) bool {
	own, _ := split(from.Manifests, s.Manifests, identifyManifest)
	return len(own[0]) == 0 && !slices.ContainsFunc(own[1], func(m ManifestFile) bool { return m.Deletes })
}

// A Probe looks into files for what their manifests leave open. It is called in parallel.
type Probe interface {
	// HasMatch reports whether a row passes the task's filter, deleted or not.
	HasMatch(context.Context, Task) (bool, error)
	// DeletesMatch reports whether the task's deletes name such a row.
	DeletesMatch(context.Context, Task) (bool, error)
	// KeysMatch reports whether an equality delete file has a key that a row
	// which passes the filter could have.
	KeysMatch(ctx context.Context, deletes *Entry, filter []Predicate) (bool, error)
}

// PlanCommit is [Planner.PlanPair] for a walk over many commits. The plans have only the
// files whose matching rows may differ, so most commits give two empty plans.
//
// It starts from the manifests that the states do not share. It needs the other data
// manifests only if deletes differ, and the other delete manifests only if a plan has
// files. Give it a ReadManifest that keeps the results of [Planner.Narrow].
func (p Planner) PlanCommit(ctx context.Context, from, to State, probe Probe) (fromPlan, toPlan *Plan, err error) {
	own, shared := split(from.Manifests, to.Manifests, identifyManifest)
	var data, deletes [2][]*Entry
	for i, list := range own {
		if data[i], err = p.readData(ctx, list); err != nil {
			return nil, nil, err
		}
		if deletes[i], err = p.readDeletes(ctx, list); err != nil {
			return nil, nil, err
		}
	}
	// Manifests are merged and rewritten, so a file may just have moved between them.
	data, moved := split(data[0], data[1], identifyFile)
	deletes, _ = split(deletes[0], deletes[1], identifyFile)
	for i := range deletes {
		deletes[i], err = keepIf(ctx, deletes[i], func(ctx context.Context, d *Entry) (bool, error) {
			if d.Content != EqualityDeletes {
				return true, nil
			}
			return probe.KeysMatch(ctx, d, p.Filter)
		})
		if err != nil {
			return nil, nil, err
		}
	}

	var affected []*Entry
	if len(deletes[0])+len(deletes[1]) > 0 {
		rest, err := p.readData(ctx, shared)
		if err != nil {
			return nil, nil, err
		}
		if affected, err = p.affectedBy(ctx, deletes, append(moved, rest...), probe); err != nil {
			return nil, nil, err
		}
	}
	var plans [2]*Plan
	for i, s := range []State{from, to} {
		tasks, err := keepIf(ctx, p.tasksOf(data[i]), probe.HasMatch)
		if err != nil {
			return nil, nil, err
		}
		if plans[i], err = p.planTasks(ctx, s, append(tasks, p.tasksOf(affected)...)); err != nil {
			return nil, nil, err
		}
	}
	return plans[0], plans[1], nil
}

// Narrow returns the entries of a manifest that may bear on rows that pass the filter. They
// are copies, which do not keep the others alive.
func (p Planner) Narrow(file ManifestFile, m *Manifest) *Manifest {
	filter := p.pruner()
	if filter.anyContradiction([]ManifestFile{file}, []Manifest{*m}) {
		return m // the planner has to see that too
	}
	narrow := &Manifest{SizeBytes: m.SizeBytes}
	for i := range m.Entries {
		if e := &m.Entries[i]; !slices.ContainsFunc(filter.columns, func(c columnFilter) bool { return c.rulesOut(e) }) {
			narrow.Entries = append(narrow.Entries, *e)
		}
	}
	return narrow
}

// rulesOut reports whether no row that a file holds, or deletes, can pass the predicate.
func (c *columnFilter) rulesOut(e *Entry) bool {
	if e.Content == Data {
		m, _ := c.testFile(e)
		return m == MatchNone
	}
	return e.Content == EqualityDeletes && slices.Contains(e.Delete.EqualityIDs, c.id) &&
		c.Test(widenTruncated(c.typ.Kind, c.trustedRange(e))) == MatchNone
}

func (p Planner) pruner() *pruner { return newPruner(p.Table.Metadata, p.Filter, new(Pruning)) }

func (p Planner) tasksOf(data []*Entry) []Task { return p.pruner().tasks(data) }

// readData asks for the same statistics in every commit, so that no manifest is parsed twice:
// those of the filter, and of the identifier fields, by which writers delete.
func (p Planner) readData(ctx context.Context, list []ManifestFile) ([]*Entry, error) {
	keep := statsColumns(nil, p.Filter)
	keep.IDs = append(keep.IDs, p.Table.CurrentSchema().IdentifierIDs...)
	_, manifests, err := p.pruner().manifests(list, func(list []ManifestFile) ([]Manifest, error) {
		return p.readManifests(ctx, list, false, keep)
	})
	return entriesOf(manifests), err
}

func (p Planner) readDeletes(ctx context.Context, list []ManifestFile) ([]*Entry, error) {
	manifests, err := p.readManifests(ctx, list, true, Columns{})
	return entriesOf(manifests), err
}

// affectedBy returns the data files in which the deletes that only one state has name a matching row.
func (p Planner) affectedBy(ctx context.Context, deletes [2][]*Entry, data []*Entry, probe Probe) (affected []*Entry, err error) {
	found := map[*Entry]bool{}
	for _, own := range deletes {
		if len(own) == 0 {
			continue
		}
		plan := &Plan{Tasks: p.tasksOf(data)}
		if err := plan.matchDeletes(ctx, p.Table.Metadata, data, own, countPaths(data), p.ReadFooter); err != nil {
			return nil, err
		}
		tasks := slices.DeleteFunc(plan.Tasks, func(t Task) bool { return len(t.Deletes) == 0 || found[t.Data] })
		tasks, err = keepIf(ctx, tasks, func(ctx context.Context, t Task) (bool, error) {
			// A vector also puts the file's position deletes out of force, whichever rows it names.
			if ok, err := probe.HasMatch(ctx, t); !ok || err != nil || slices.ContainsFunc(t.Deletes, (*Entry).isVector) {
				return ok, err
			}
			return probe.DeletesMatch(ctx, t)
		})
		if err != nil {
			return nil, err
		}
		for _, t := range tasks {
			found[t.Data], affected = true, append(affected, t.Data)
		}
	}
	return affected, nil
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
	data := make([]*Entry, len(tasks))
	for i, t := range tasks {
		data[i] = t.Data
	}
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

type manifestIdentity struct {
	path string
	seq  int64 // entries inherit it, and it decides which deletes apply
}

func identifyManifest(m ManifestFile) manifestIdentity { return manifestIdentity{m.Path, m.Seq} }

// A fileIdentity is equal for entries that hold, or delete, the same rows.
type fileIdentity struct {
	path, partition, referenced string
	seq, offset, rows, size     int64
}

func identifyFile(e *Entry) fileIdentity {
	id := fileIdentity{path: e.Path, partition: string(appendPartitionKey(nil, e)), seq: e.Seq, rows: e.RecordCount, size: e.SizeBytes}
	if e.Delete != nil {
		id.referenced, id.offset = e.Delete.ReferencedPath, e.Delete.ContentOffset
	}
	return id
}

// split compares two multisets. It returns what each has beyond the other, and the rest of b.
func split[T any, K comparable](a, b []T, key func(T) K) (own [2][]T, shared []T) {
	unmatched := make(map[K]int, len(a))
	for _, item := range a {
		unmatched[key(item)]++
	}
	shared = make([]T, 0, min(len(a), len(b)))
	for _, item := range b {
		if k := key(item); unmatched[k] > 0 {
			unmatched[k]--
			shared = append(shared, item)
		} else {
			own[1] = append(own[1], item)
		}
	}
	for _, item := range a {
		if k := key(item); unmatched[k] > 0 {
			unmatched[k]--
			own[0] = append(own[0], item)
		}
	}
	return own, shared
}
