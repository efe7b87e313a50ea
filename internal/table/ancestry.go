package table

import (
	"cmp"
	"iter"
	"strconv"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
)

// SnapshotNamed returns the snapshot whose id is name, or nil. An id has one
// spelling, since a directory must not have two paths.
func (v *Version) SnapshotNamed(name string) *iceberg.Snapshot {
	id, err := strconv.ParseInt(name, 10, 64)
	if err != nil || strconv.FormatInt(id, 10) != name {
		return nil
	}
	return v.Snapshot(id)
}

// missing returns the error for an id that no snapshot has.
func (v *Version) missing(id int64) error {
	for mentioned := range v.mentionedIDs() {
		// It is no ErrNoSnapshot, since it is not worth asking the catalog about,
		// once for each file that it had.
		if mentioned == id {
			return noEntry(v.withOldest(fault.Errorf("snapshot %d has expired", id)))
		}
	}
	// Most writers leave no trace of a snapshot whose child has expired too.
	return &NameError{ErrNoSnapshot, fault.Errorf("the table has no snapshot %d", id).
		WithRemedy("it may have expired; list snapshots/ for those that remain")}
}

// mentionedIDs yields the id of every snapshot that the table has, or is known to have had. Some come twice.
func (v *Version) mentionedIDs() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for id := range v.expired {
			if !yield(id) {
				return
			}
		}
		for _, s := range v.Snapshots {
			if !yield(s.ID) || s.ParentID != nil && !yield(*s.ParentID) {
				return
			}
		}
		for _, e := range v.SnapshotLog {
			if !yield(e.SnapshotID) {
				return
			}
		}
	}
}

// withOldest says what to do about a snapshot that has expired.
func (v *Version) withOldest(cause *fault.Error) error {
	var oldest *iceberg.Snapshot
	for _, s := range v.Snapshots {
		if oldest == nil || s.Time.Before(oldest.Time) {
			oldest = s
		}
	}
	if oldest == nil {
		return cause.WithRemedy("read current, since the table has no snapshot left")
	}
	return cause.WithRemedy("read a snapshot that remains, of which %d is the oldest; a tag keeps a snapshot from expiring", oldest.ID)
}

// parent returns nil for a first commit. If the parent has expired, ok is false.
func (v *Version) parent(s *iceberg.Snapshot) (parent *iceberg.Snapshot, ok bool) {
	if s.ParentID == nil {
		return nil, !hadParent(s)
	}
	parent = v.Snapshot(*s.ParentID)
	return parent, parent != nil
}

// hadParent reports whether a snapshot kept or removed files that it did not add.
// PyIceberg erases the id of a parent that expires, so only the summary tells.
func hadParent(s *iceberg.Snapshot) bool {
	if s.Seq == 1 { // whatever its summary leaves out
		return false
	}
	count := func(key string) int64 {
		n, _ := strconv.ParseInt(s.Summary[key], 10, 64) // a count of zero is left out
		return n
	}
	return count("total-data-files") > count("added-data-files") || count("deleted-data-files") > 0
}

// parentName names the parent of s in an error.
func parentName(s *iceberg.Snapshot) string {
	if s.ParentID == nil {
		return "the parent of snapshot " + strconv.FormatInt(s.ID, 10)
	}
	return "snapshot " + strconv.FormatInt(*s.ParentID, 10)
}

// ancestor goes back by some commits from s, which the user called name.
func (v *Version) ancestor(name string, s *iceberg.Snapshot, steps int) (*iceberg.Snapshot, error) {
	if s == nil && steps > 0 {
		return nil, noEntry(fault.Errorf("%s has no commits", name).WithRemedy("leave out the %s", parentMark))
	}
	for taken := range steps {
		parent, ok := v.parent(s)
		switch {
		case !ok:
			return nil, noEntry(fault.Errorf("%s~%d is %s, which has expired", name, taken+1, parentName(s)).
				WithRemedy("the oldest that can be reached is %s~%d", name, taken))
		case parent == nil:
			return nil, noEntry(fault.Errorf("%s~%d is the first commit, and has no parent", name, taken).
				WithRemedy("go back no further; in a range, 0 is the table before it"))
		case taken >= len(v.Snapshots):
			return nil, badName(fault.Errorf("the parents of %s form a cycle", name).WithRemedy("give a snapshot id"))
		}
		s = parent
	}
	return s, nil
}

// commonAncestor returns the last snapshot that both a and b descend from, or are.
// It is nil if either is.
func (v *Version) commonAncestor(a, b Revision) (*iceberg.Snapshot, error) {
	left, leftErr := a.snapshot()
	right, rightErr := b.snapshot()
	if left == nil || right == nil {
		return nil, cmp.Or(leftErr, rightErr)
	}
	// The two walks take turns, so a young branch of a long history costs little.
	next := [2]*int64{&left.ID, &right.ID}
	seen := [2]map[int64]bool{{}, {}}
	for side := 0; next[0] != nil || next[1] != nil; side = 1 - side {
		id := next[side]
		next[side] = nil
		if id == nil || seen[side][*id] { // the end, or a cycle
			continue
		}
		seen[side][*id] = true
		switch s := v.Snapshot(*id); {
		case seen[1-side][*id] && s != nil:
			return s, nil
		case seen[1-side][*id]:
			return nil, noEntry(fault.Errorf("the last common ancestor of %s and %s is snapshot %d, which has expired", a.Name, b.Name, *id).
				WithRemedy("compare the two states themselves with %s..%s", a.Name, b.Name))
		case s != nil:
			next[side] = s.ParentID
		}
	}
	return nil, noEntry(fault.Errorf("%s and %s have no common ancestor, or the commits that lead to it have expired", a.Name, b.Name).
		WithRemedy("compare the two states themselves with %s..%s", a.Name, b.Name))
}
