package iceberg

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bergfs/bergfs/internal/base/fault"
)

// deleteIndex finds the deletes that apply to a data file. It files each delete
// under the narrowest scope that it has: one data file, one partition, or the
// whole table. It is not safe for parallel use.
type deleteIndex struct {
	all         []*Entry     // by sequence number; a delete's rank is its index here
	hashes      []DeleteHash // by rank
	vectors     map[string]int
	byPath      map[string][]int
	byPartition map[string]*deleteScope
	unrecorded  []*deleteScope // those of byPartition with an Unrecorded value
	global      deleteScope
	dangling    map[string]*Entry // deletes for a data file that is not live, by that file's path
	columns     keyColumnSet
	boundless   []boundless

	shared map[sharedKey][]*Entry
	key    []byte         // scratch
	ranks  []int          // scratch
	scopes []*deleteScope // scratch
	groups []*deleteGroup // scratch
}

// deleteScope holds deletes that may each affect many data files.
type deleteScope struct {
	first     *Entry // any of them, for its partition
	positions deleteGroup
	equality  []*deleteGroup // one for each set of key columns
}

// sharedKey groups the lists of deletes that are likely to be suffixes of one another.
type sharedKey struct {
	scope *deleteScope
	last  int
}

// newDeleteIndex sorts deletes in place. live holds the path of each data file.
func newDeleteIndex(m *Metadata, deletes []*Entry, live map[string]int) (*deleteIndex, error) {
	slices.SortFunc(deletes, compareDeletes)
	x := &deleteIndex{
		all:         slices.CompactFunc(deletes, func(a, b *Entry) bool { return compareDeletes(a, b) == 0 }),
		vectors:     map[string]int{},
		byPath:      map[string][]int{},
		byPartition: map[string]*deleteScope{},
		dangling:    map[string]*Entry{},
		columns:     keyColumnSet{m, map[int]tableColumn{}},
		shared:      map[sharedKey][]*Entry{},
	}
	for rank, e := range x.all {
		x.hashes = append(x.hashes, hashDeletes(e))
		var err error
		switch {
		case e.Content == EqualityDeletes:
			err = x.addEquality(rank, e)
		case e.isVector():
			err = x.addVector(rank, e)
		default:
			x.addPositions(rank, e, live)
		}
		if err != nil {
			return nil, err
		}
		if target := e.Target(); target != "" {
			if _, ok := live[target]; !ok {
				x.dangling[target] = e
			}
		}
	}
	return x, nil
}

// compareDeletes is zero only for a delete that is listed twice.
func compareDeletes(a, b *Entry) int {
	if c := cmp.Compare(a.Seq, b.Seq); c != 0 {
		return c
	}
	if c := cmp.Or(
		strings.Compare(a.Path, b.Path),
		cmp.Compare(a.Delete.ContentOffset, b.Delete.ContentOffset),
		cmp.Compare(a.Content, b.Content),
		strings.Compare(a.Delete.ReferencedPath, b.Delete.ReferencedPath),
		slices.Compare(a.Delete.EqualityIDs, b.Delete.EqualityIDs),
	); c != 0 {
		return c
	}
	return bytes.Compare(appendPartitionKey(nil, a), appendPartitionKey(nil, b))
}

// Target returns the one data file that position deletes are for, or "".
func (e *Entry) Target() string {
	if e.Content != PositionDeletes {
		return ""
	}
	if e.Delete.ReferencedPath != "" {
		return e.Delete.ReferencedPath
	}
	if lower, upper := e.pathBounds(); lower == upper {
		return lower
	}
	return ""
}

// pathBounds returns the bounds of the paths in a position delete file, which
// may have been cut. They are empty if they are unknown.
func (e *Entry) pathBounds() (lower, upper string) {
	r := pathColumn.trustedRange(e)
	lower, _ = r.Lower.(string)
	upper, _ = r.Upper.(string)
	return lower, upper
}

func (x *deleteIndex) addVector(rank int, e *Entry) error {
	target := e.Delete.ReferencedPath
	if target == "" {
		return fmt.Errorf("a deletion vector in %s does not say which data file it is for", e.Path)
	}
	if other, ok := x.vectors[target]; ok {
		return fault.Errorf("data file %s has two deletion vectors, in %s and %s", target, x.all[other].Path, e.Path).
			WithRemedy("read an earlier snapshot")
	}
	x.vectors[target] = rank
	return nil
}

func (x *deleteIndex) addPositions(rank int, e *Entry, live map[string]int) {
	// Equal bounds that name no data file may have been truncated.
	target := e.Target()
	if _, ok := live[target]; ok || e.Delete.ReferencedPath != "" {
		x.byPath[target] = append(x.byPath[target], rank)
		return
	}
	x.partition(e).positions.add(rank, e, []valueRange{pathColumn.rangeIn(e)})
}

func (x *deleteIndex) addEquality(rank int, e *Entry) error {
	ids := e.Delete.EqualityIDs
	if len(ids) == 0 {
		return fmt.Errorf("equality delete file %s has no equality_ids, so the rows that it deletes are unknown", e.Path)
	}
	scope := &x.global
	if !e.Spec.unpartitioned() {
		scope = x.partition(e)
	}
	g := find(scope.equality, func(g *deleteGroup) bool {
		return slices.EqualFunc(g.columns, ids, func(c tableColumn, id int) bool { return c.id == id })
	})
	if g == nil {
		g = &deleteGroup{columns: x.columns.get(ids)}
		scope.equality = append(scope.equality, g)
	}
	g.add(rank, e, g.rangesIn(e))
	x.noteIfBoundless(g)
	return nil
}

func (x *deleteIndex) partition(e *Entry) *deleteScope {
	x.key = appendPartitionKey(x.key[:0], e)
	scope := x.byPartition[string(x.key)]
	if scope == nil {
		scope = &deleteScope{first: e}
		x.byPartition[string(x.key)] = scope
		if e.hasUnrecorded() {
			x.unrecorded = append(x.unrecorded, scope)
		}
	}
	return scope
}

// assign gives a task the deletes that apply to its data file, by rank.
func (x *deleteIndex) assign(t *Task) {
	scopes := x.scopesOf(t.Data)
	var scope *deleteScope
	if len(scopes) == 1 {
		scope = scopes[0]
	}
	ranks := x.appendPositions(x.ranks[:0], t.Data, scopes)
	slices.Sort(ranks)
	s := deleteSummary{positions: x.share(scope, ranks)}

	groups := x.equalityGroups(t.Data, scopes)
	for _, g := range groups {
		// Strictly newer: an upsert commits its delete and the replacement row
		// under one sequence number, and the replacement has to survive.
		first, ranges, before := g.firstFrom(t.Data.Seq+1), g.rangesIn(t.Data), len(ranks)
		run := EqualityRun{slices.Clip(g.entries[first:]), g.entries[0]}
		if tail := g.tail(first, x.hashes); !allMeet(tail.common, ranges) {
			ranks = g.appendMatches(ranks, t.Data.Seq+1, ranges)
			slices.Sort(ranks[before:])
			run.Files = x.share(scope, ranks[before:])
		} else if len(groups) == 1 && len(ranks) == 0 {
			t.Deletes, t.summary = run.Files, &deleteSummary{of: run.Files, hash: tail.hash, equality: []EqualityRun{run}}
			return
		} else {
			for i := first; i < len(g.deletes); i++ {
				ranks = append(ranks, g.deletes[i].rank)
			}
		}
		if len(run.Files) > 0 {
			s.equality = append(s.equality, run)
		}
	}
	x.ranks = ranks
	switch {
	case len(s.equality) == 0:
		t.Deletes = s.positions
		if len(t.Deletes) <= 1 { // the usual case, which is not worth the memory of a summary
			return
		}
	case len(s.equality) == 1 && len(s.positions) == 0:
		t.Deletes = s.equality[0].Files
	default:
		slices.Sort(ranks)
		t.Deletes = x.share(scope, ranks)
	}
	for _, rank := range ranks {
		s.hash = s.hash.plus(x.hashes[rank])
	}
	s.of = t.Deletes
	t.summary = new(s)
}

// appendPositions appends the ranks of the position deletes that apply to data.
func (x *deleteIndex) appendPositions(ranks []int, data *Entry, scopes []*deleteScope) []int {
	// A vector holds all the positions that were deleted before it.
	if rank, ok := x.vectors[data.Path]; ok && data.Seq <= x.all[rank].Seq {
		return append(ranks, rank)
	}
	for _, rank := range x.byPath[data.Path] {
		if data.Seq <= x.all[rank].Seq {
			ranks = append(ranks, rank)
		}
	}
	for _, scope := range scopes {
		only := valueRange{hasValues: true, bounded: true, lower: data.Path, upper: data.Path}
		ranks = scope.positions.appendMatches(ranks, data.Seq, []valueRange{only})
	}
	return ranks
}

// equalityGroups returns the groups, global or of the given scopes, that have a delete newer
// than data. The result is scratch.
func (x *deleteIndex) equalityGroups(data *Entry, scopes []*deleteScope) []*deleteGroup {
	x.groups = append(x.groups[:0], x.global.equality...)
	for _, scope := range scopes {
		x.groups = append(x.groups, scope.equality...)
	}
	return slices.DeleteFunc(x.groups, func(g *deleteGroup) bool { return g.deletes[len(g.deletes)-1].seq <= data.Seq })
}

// share returns the deletes with the given ranks, as the tail of an earlier
// result if it can. In a streaming table every commit's deletes apply to all
// older files, and separate lists would take quadratic memory.
func (x *deleteIndex) share(scope *deleteScope, ranks []int) []*Entry {
	if len(ranks) == 0 {
		return nil
	}
	first, last := ranks[0], ranks[len(ranks)-1]
	if last-first+1 == len(ranks) {
		return slices.Clip(x.all[first : last+1])
	}
	key := sharedKey{scope, last}
	earlier := x.shared[key]
	tail := earlier[max(0, len(earlier)-len(ranks)):]
	if slices.EqualFunc(tail, ranks, func(e *Entry, rank int) bool { return e == x.all[rank] }) {
		return tail
	}
	deletes := make([]*Entry, len(ranks))
	for i, rank := range ranks {
		deletes[i] = x.all[rank]
	}
	x.shared[key] = deletes
	return deletes
}
