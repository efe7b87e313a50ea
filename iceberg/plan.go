package iceberg

import (
	"context"
	"fmt"
	"slices"

	"github.com/bergfs/bergfs/internal/base/parallel"
)

// minParallelManifests hides a remote store's latency on a small machine.
const minParallelManifests = 32

// Planner works out how to read the snapshots of a table.
type Planner struct {
	Table *Table
	// ReadManifest replaces Table.ReadManifest if set, usually with a cache in
	// front of it. It is called in parallel.
	ReadManifest func(context.Context, ManifestFile, Columns) (*Manifest, error)
	// ReadFooter, if set, supplies bounds for equality delete files whose manifests have none,
	// so that they stay out of the tasks that they cannot affect. It is called in parallel, for
	// at most 256 files, and its error fails the plan.
	ReadFooter FooterReader
	// Filter leaves out the files in which no row can pass all of it.
	Filter []Predicate
}

// Plan is all that must be read to get the live rows of a snapshot.
type Plan struct {
	Tasks    []Task   // one for each entry of a data file, in the manifests' order
	Warnings []string // what looks wrong in the table, but has a defined meaning
	Pruning  Pruning
}

// Task is a data file and exactly the deletes to apply to it, in an order that
// depends only on the deletes themselves. Tasks may share slices.
type Task struct {
	Data    *Entry
	Deletes []*Entry
	// Copy counts from 0 the tasks of a data file that a snapshot lists more than once.
	Copy int
	// A row has to pass both Filter and Claimed. Claimed holds the predicates that every row
	// passes according to the manifest. Manifests can be wrong, so a reader may skip those only
	// if the file's own statistics agree.
	Filter, Claimed []Predicate

	summary *deleteSummary
}

// Pruning says what a plan's filter saved at each level.
type Pruning struct {
	Manifests        FileCount // the snapshot's data manifests
	SkippedManifests FileCount // those that were never opened
	// ManifestFiles is how many data files the skipped manifests hold, or -1 if
	// that is not recorded. Their sizes never are.
	ManifestFiles int64

	Files                 FileCount // the data files in the other manifests
	ByPartition, ByBounds FileCount // those skipped by partition value, and then by column statistics
}

// FileCount is a number of files and their recorded size.
type FileCount struct{ Count, Bytes int64 }

func (c *FileCount) add(size int64) {
	c.Count++
	c.Bytes += max(size, 0)
}

// Plan reads the manifests of s and matches its deletes to its data files. A nil
// snapshot is an empty table. Files that cannot be read, because of their format
// or encryption, are planned like any other.
func (p Planner) Plan(ctx context.Context, s *Snapshot) (*Plan, error) {
	list, err := p.manifestList(ctx, s)
	if err != nil {
		return nil, err
	}
	return p.plan(ctx, s, list, true)
}

// PlanPair plans two snapshots in order to compare them. Either may be nil.
//
// If they have the same delete manifests, a data manifest that they share gives
// both the same rows. It is then left unread, and its files are in neither plan.
func (p Planner) PlanPair(ctx context.Context, from, to *Snapshot) (fromPlan, toPlan *Plan, err error) {
	fromList, err := p.manifestList(ctx, from)
	if err != nil {
		return nil, nil, err
	}
	toList, err := p.manifestList(ctx, to)
	if err != nil {
		return nil, nil, err
	}
	fromRest, fromOwnDeletes := withoutShared(fromList, toList)
	toRest, toOwnDeletes := withoutShared(toList, fromList)
	if fromOwnDeletes || toOwnDeletes {
		fromRest, toRest = fromList, toList
	}
	if fromPlan, err = p.plan(ctx, from, fromRest, len(fromRest) == len(fromList)); err != nil {
		return nil, nil, err
	}
	if toPlan, err = p.plan(ctx, to, toRest, len(toRest) == len(toList)); err != nil {
		return nil, nil, err
	}
	return fromPlan, toPlan, nil
}

// withoutShared returns list without the data manifests that other has too, and
// whether it has a delete manifest that other lacks.
func withoutShared(list, other []ManifestFile) (rest []ManifestFile, ownDeletes bool) {
	unmatched := make(map[manifestIdentity]int, len(other)) // a manifest may be listed twice
	for _, m := range other {
		unmatched[identifyManifest(m)]++
	}
	for _, m := range list {
		k := identifyManifest(m)
		shared := unmatched[k] > 0
		if m.Deletes || !shared {
			rest = append(rest, m)
		}
		ownDeletes = ownDeletes || m.Deletes && !shared
		unmatched[k]--
	}
	return rest, ownDeletes
}

func (p Planner) manifestList(ctx context.Context, s *Snapshot) ([]ManifestFile, error) {
	if s == nil {
		return nil, nil
	}
	return p.Table.ManifestList(ctx, s)
}

// plan plans a list of manifests of s. It gives warnings only if that is the
// whole list, since they rest on which files are absent.
func (p Planner) plan(ctx context.Context, s *Snapshot, list []ManifestFile, whole bool) (*Plan, error) {
	plan := &Plan{}
	if s == nil {
		return plan, nil
	}
	filter := newPruner(p.Table.Metadata, p.Filter, &plan.Pruning)

	// Deletes come first: they say which statistics of data files are of use.
	deleteManifests, err := p.readManifests(ctx, list, true, Columns{})
	if err != nil {
		return nil, err
	}
	deletes := entriesOf(deleteManifests)
	list, dataManifests, err := filter.manifests(list, func(list []ManifestFile) ([]Manifest, error) {
		return p.readManifests(ctx, list, false, statsColumns(deletes, p.Filter))
	})
	if err != nil {
		return nil, err
	}
	data := entriesOf(dataManifests)
	plan.Tasks = filter.tasks(data)
	live := countPaths(data)
	if len(live) < len(data) {
		if err := checkCopies(list, dataManifests, live); err != nil {
			return nil, err
		}
		plan.numberCopies(data, live)
	}
	if err := plan.matchDeletes(ctx, p.Table.Metadata, data, deletes, live, p.ReadFooter); err != nil {
		return nil, fmt.Errorf("snapshot %d: %w", s.ID, err)
	}
	// The few files that pass a filter must not keep all of their manifests alive.
	if len(plan.Tasks) < len(data)/2 {
		for i := range plan.Tasks {
			plan.Tasks[i].Data = new(*plan.Tasks[i].Data)
		}
	}
	if !whole {
		plan.Warnings = nil
		return plan, nil
	}
	if unread := plan.Pruning.ManifestFiles; unread >= 0 {
		plan.checkTotal(s, "data", len(data)+int(unread))
	}
	plan.checkTotal(s, "delete", len(deletes))
	return plan, nil
}

// checkTotal only warns, because some writers get their summaries wrong.
func (p *Plan) checkTotal(s *Snapshot, kind string, found int) {
	if want := s.counter("total-" + kind + "-files"); int64(found) < want {
		p.Warnings = append(p.Warnings, fmt.Sprintf(
			"snapshot %d has %d %s files, and its summary says %d; check that %s is whole", s.ID, found, kind, want, s.ManifestList))
	}
}

// readManifests reads either the delete manifests of a list or the others. The
// result is by position in the list, and empty for the rest.
func (p Planner) readManifests(ctx context.Context, list []ManifestFile, deletes bool, keep Columns) ([]Manifest, error) {
	read := p.ReadManifest
	if read == nil {
		read = p.Table.ReadManifest
	}
	manifests := make([]Manifest, len(list))
	err := parallel.For(ctx, len(list), max(minParallelManifests, parallel.Processors()), func(ctx context.Context, i int) error {
		if list[i].Deletes != deletes {
			return nil
		}
		m, err := read(ctx, list[i], keep)
		if err == nil {
			manifests[i] = *m
		}
		return err
	})
	return manifests, err
}

func entriesOf(manifests []Manifest) []*Entry {
	n := 0
	for _, m := range manifests {
		n += len(m.Entries)
	}
	entries := make([]*Entry, 0, n)
	for _, m := range manifests {
		for i := range m.Entries {
			entries = append(entries, &m.Entries[i])
		}
	}
	return entries
}

// countPaths says how often each data file is listed.
func countPaths(data []*Entry) map[string]int {
	counts := make(map[string]int, len(data))
	for _, e := range data {
		counts[e.Path]++
	}
	return counts
}

// statsColumns lists the columns by which deletes or the filter select rows.
func statsColumns(deletes []*Entry, filter []Predicate) (c Columns) {
	add := func(id int) {
		if i, ok := slices.BinarySearch(c.IDs, id); !ok {
			c.IDs = slices.Insert(c.IDs, i, id)
		}
	}
	for _, e := range deletes {
		if e.Content == EqualityDeletes {
			for _, id := range e.Delete.EqualityIDs {
				add(id)
			}
		}
	}
	for _, p := range filter {
		add(p.Path[len(p.Path)-1].ID)
	}
	return c
}

// matchDeletes gives each task its deletes. data includes the files that were
// pruned, so that a task has the same deletes with and without a filter.
func (p *Plan) matchDeletes(ctx context.Context, m *Metadata, data, deletes []*Entry, live map[string]int, readFooter FooterReader) error {
	if len(deletes) == 0 {
		return nil
	}
	index, err := newDeleteIndex(m, deletes, live)
	if err != nil {
		return err
	}
	// Oldest first, so that the deletes of newer files can be a tail of theirs.
	tasks := p.oldestFirst()
	if err := index.readFooters(ctx, tasks, readFooter); err != nil {
		return err
	}
	for _, t := range tasks {
		if err := ctx.Err(); err != nil {
			return err
		}
		index.assign(t)
		if err := index.checkScopes(t); err != nil {
			return err
		}
	}
	p.Warnings = append(p.Warnings, index.misspellings(data)...)
	return nil
}
