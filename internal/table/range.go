package table

import (
	"cmp"
	"strings"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
)

const (
	// RangeSeparator stands between two states that are compared, as in main~1..main.
	RangeSeparator = ".."

	// forkSeparator compares the last common ancestor with the second state, as in main...audit.
	forkSeparator = "..."

	rangeForm = "write <from>..<to>, each a snapshot id, a branch, a tag or 0, as in 0..main or main~1..main"
)

// CommitRange returns the range of the changes that a snapshot made. There is
// none if its parent has expired: comparing with nothing instead would show
// the whole table as new.
func (v *Version) CommitRange(s *iceberg.Snapshot) (name string, ok bool) {
	parent, ok := v.parent(s)
	switch {
	case !ok:
		return "", false
	case parent == nil:
		return beforeFirst + RangeSeparator + idRevision(s.ID), true
	}
	return idRevision(parent.ID) + RangeSeparator + idRevision(s.ID), true
}

// Changes resolves a range as the tree spells it.
func (v *Version) Changes(name string) (*Changes, error) { return v.Revisions().Changes(name) }

// Changes resolves a range. On the command line, one revision alone stands for
// the changes of that commit. The error is a [NameError].
func (r Revisions) Changes(name string) (*Changes, error) {
	if err := checkLength(name); err != nil {
		return nil, err
	}
	if r.typed {
		if _, err := r.Resolve(name); err == nil || !strings.Contains(name, RangeSeparator) {
			return r.commit(name)
		}
	}
	// Refs may have dots anywhere. So each place where the name could be split is
	// tried, and exactly one must make sense. Two dots come first, since a ref
	// whose name ends in a dot wins over the third.
	err := badName(fault.Errorf("%q is not a pair of snapshots", name).WithRemedy(rangeForm))
	for _, separator := range []string{RangeSeparator, forkSeparator} {
		var found []*Changes
		for i := range len(name) {
			from := name[:i]
			to, ok := strings.CutPrefix(name[i:], separator)
			if r.typed {
				from, to = cmp.Or(from, Current), cmp.Or(to, Current)
			}
			if !ok || from == "" || to == "" || to[0] == '.' { // a leading dot is always escaped
				continue
			}
			var c *Changes
			if c, err = r.between(from, separator, to); err == nil {
				found = append(found, c)
			}
		}
		switch {
		case len(found) == 1:
			return found[0], nil
		case len(found) > 1:
			return nil, badName(fault.Errorf("%q can be read as more than one pair", name).WithRemedy("write the dots inside a ref's name as %%2E"))
		}
	}
	return nil, err
}

func (r Revisions) between(fromName, separator, toName string) (*Changes, error) {
	from, err := r.Resolve(fromName)
	if err != nil {
		return nil, err
	}
	to, err := r.Resolve(toName)
	if err != nil {
		return nil, err
	}
	if separator == forkSeparator {
		base, err := r.v.commonAncestor(from, to)
		if err != nil {
			return nil, err
		}
		from = r.v.revisionOf(base, from.Live)
	}
	return r.v.changes(from, to), nil
}

// commit returns the changes that the snapshot of a revision made.
func (r Revisions) commit(name string) (*Changes, error) {
	s, err := r.Snapshot(name)
	if err != nil {
		return nil, err
	}
	parent, ok := r.v.parent(s)
	if !ok {
		return nil, noEntry(fault.Errorf("what %s changed is no longer known, since %s has expired", name, parentName(s)).
			WithRemedy("compare it with a snapshot that remains, or see all its rows with 0..%s", idRevision(s.ID)))
	}
	return r.v.changes(r.v.revisionOf(parent, false), r.v.revisionOf(s, false)), nil
}

func (v *Version) changes(from, to Revision) *Changes {
	// The state before the first snapshot has no schema of its own, and takes the other end's.
	schema, live := v.CurrentSchema(), true
	if other := cmp.Or(from.Scan, to.Scan); other != nil {
		schema, live = other.schema, from.Live || to.Live
	}
	empty := v.reader.scan(nil, schema, nil)
	return &Changes{From: cmp.Or(from.Scan, empty), To: cmp.Or(to.Scan, empty), Name: from.Name + RangeSeparator + to.Name, Live: live}
}
