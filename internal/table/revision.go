package table

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/spelling"
)

// The syntax of revisions, and of the ranges in range.go:
//
//	range    = revision (".." | "...") revision
//	revision = start { "~" [count] }
//	start    = "0" | id | branch | tag | "current" | "@" time
const (
	beforeFirst = "0" // the revision that has no snapshot, and so no rows
	timeMark    = "@"
	parentMark  = "~"

	maxRevisionBytes = 1024 // of a range too
	minIDDigits      = 4    // of the start of an id; a shorter number is more likely a count
	maxCandidates    = 10   // that an error lists
)

// A Revision is one state of a table.
type Revision struct {
	// Scan has a branch's rows under the current schema, and any other
	// snapshot's under its own. It is nil for "0".
	Scan *Scan

	// Name stands for the same state in the tree.
	Name string

	// Live says that a commit can move the revision, as it can a ref or a time.
	Live bool
}

// Revisions resolves the names of states, and of ranges, in one version of a table.
type Revisions struct {
	v     *Version
	typed bool
	now   time.Time // if typed
}

// Revisions resolves names as the tree spells them.
func (v *Version) Revisions() Revisions { return Revisions{v: v} }

// TypedRevisions also takes the short forms of the command line: a unique start of
// an id, what [ParseTypedTime] reads, and a range with an end left out. The tree
// has none of them, since they change their meaning without a commit to the ref.
func (v *Version) TypedRevisions(now time.Time) Revisions { return Revisions{v, true, now} }

// Resolve returns the state that a name stands for. The error is a [NameError].
func (r Revisions) Resolve(name string) (Revision, error) {
	if err := checkLength(name); err != nil {
		return Revision{}, err
	}
	// A ref may have a ~ in its name, so the longest start that names one wins.
	start, steps := name, 0
	for {
		if _, isRef := r.v.refNamed(start); isRef {
			break
		}
		rest, count, ok := cutLastStep(start)
		if !ok {
			break
		}
		start, steps = rest, steps+count
	}
	rev, err := r.resolveStart(start)
	if err != nil || start == name {
		return rev, err
	}
	s, err := rev.snapshot()
	if err == nil {
		s, err = r.v.ancestor(start, s, steps)
	}
	if err != nil {
		return Revision{}, err
	}
	return r.v.revisionOf(s, rev.Live), nil
}

func checkLength(name string) error {
	if len(name) > maxRevisionBytes {
		return badName(fault.Errorf("a revision or a range may have at most %d bytes", maxRevisionBytes).WithRemedy("give a snapshot id"))
	}
	return nil
}

// cutLastStep splits main~2 into main and 2, and main~ into main and 1.
func cutLastStep(name string) (rest string, count int, ok bool) {
	i := strings.LastIndex(name, parentMark)
	if i <= 0 {
		return "", 0, false
	}
	n, err := strconv.ParseUint(cmp.Or(name[i+len(parentMark):], "1"), 10, 31)
	return name[:i], int(n), err == nil || errors.Is(err, strconv.ErrRange)
}

// resolveStart puts an id before a ref, so that creating a ref cannot change what
// a listed name means. Escaping a digit names the ref.
func (r Revisions) resolveStart(name string) (Revision, error) {
	if name == beforeFirst {
		return Revision{Name: beforeFirst}, nil
	}
	id, isID := parseID(name)
	if s := r.v.Snapshot(id); isID && s != nil {
		return r.v.revisionOf(s, false), nil
	}
	if ref, ok := r.v.refNamed(name); ok {
		return Revision{r.v.Refs[ref], ref.Revision(), true}, nil
	}
	if isID {
		return r.resolveMissingID(name, id)
	}
	parse, text := ParseTime, strings.TrimPrefix(name, timeMark)
	if r.typed {
		parse = func(text string) (time.Time, error) { return ParseTypedTime(text, r.now) }
	}
	// A number is a time only with the mark, or a mistyped id would lead to other rows.
	_, numberErr := strconv.ParseInt(strings.TrimSpace(name), 10, 64)
	t, err := parse(text)
	switch {
	case text == name && (!r.typed || err != nil || numberErr == nil):
		return Revision{}, r.unknown(name)
	case err != nil:
		return Revision{}, err
	}
	if id, err = r.v.asOf(t, timeMark); err != nil {
		return Revision{}, err
	}
	return r.v.revisionOf(r.v.Snapshot(id), true), nil
}

// resolveMissingID is for a number that is the id of no snapshot in the table.
func (r Revisions) resolveMissingID(name string, id int64) (Revision, error) {
	if !r.typed {
		return Revision{}, r.v.missing(id)
	}
	fits := r.v.idsStartingWith(name)
	switch {
	case id == 0 || len(fits) == 0 || slices.Contains(fits, id):
		return Revision{}, r.v.missing(id)
	case len(fits) > 1:
		return Revision{}, badName(fault.Errorf("%s is the start of %d snapshot ids: %s", name, len(fits), r.v.listIDs(fits)).WithRemedy("give more digits"))
	case len(name) < minIDDigits:
		return Revision{}, badName(fault.Errorf("%s is too short for the start of a snapshot id", name).
			WithRemedy("give at least %d digits of %d, or current~%s to go back by commits", minIDDigits, fits[0], name))
	}
	if s := r.v.Snapshot(fits[0]); s != nil {
		return r.v.revisionOf(s, false), nil
	}
	return Revision{}, r.v.missing(fits[0])
}

// idsStartingWith counts expired ids too, so that the start of one does not pass to another snapshot.
func (v *Version) idsStartingWith(digits string) []int64 {
	ids := slices.Collect(v.mentionedIDs())
	ids = slices.DeleteFunc(ids, func(id int64) bool { return !strings.HasPrefix(idRevision(id), digits) })
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (v *Version) listIDs(ids []int64) string {
	var listed []string
	for _, id := range ids[:min(len(ids), maxCandidates)] {
		when := "expired"
		if s := v.Snapshot(id); s != nil {
			when = s.Time.UTC().Format(time.RFC3339)
		}
		listed = append(listed, fmt.Sprintf("%d (%s)", id, when))
	}
	if more := len(ids) - len(listed); more > 0 {
		listed = append(listed, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(listed, ", ")
}

// unknown returns the error for a start that names nothing.
func (r Revisions) unknown(name string) error {
	cause := fault.Errorf("the table has no snapshot, branch or tag %q", name)
	known := []string{Current}
	for ref := range maps.Keys(r.v.Refs) {
		known = append(known, ref.Name)
	}
	slices.Sort(known)
	_, timeErr := iceberg.ParseTime(name)
	guess := spelling.Closest(name, known)
	switch {
	case timeErr == nil:
		guess = timeMark + name
	case strings.EqualFold(name, "HEAD"):
		guess = Current
	case strings.HasSuffix(name, "^"):
		guess = strings.ReplaceAll(name, "^", parentMark)
	}
	if guess != "" {
		return noEntry(cause.WithRemedy("did you mean %s?", guess))
	}
	times := "@<time>"
	if r.typed {
		times = "a time such as 2024-03-01T10:30, yesterday or 7d"
	}
	return noEntry(cause.WithRemedy("give a branch, a tag, a snapshot id or %s, with ~N for its Nth parent; a range may start at 0, as in 0..main", times))
}

// revisionOf takes nil for no snapshot.
func (v *Version) revisionOf(s *iceberg.Snapshot, live bool) Revision {
	if s == nil {
		return Revision{Name: beforeFirst, Live: live}
	}
	return Revision{v.Scan(s), idRevision(s.ID), live}
}

// snapshot is nil for "0" and for a branch with no commits.
func (r Revision) snapshot() (*iceberg.Snapshot, error) {
	switch {
	case r.Scan == nil:
		return nil, nil
	case r.Scan.broken != nil:
		return nil, badName(r.Scan.broken)
	}
	return r.Scan.snapshot, nil
}

// Snapshot returns the snapshot that a name stands for now. Here "0" can only be an id.
func (r Revisions) Snapshot(name string) (*iceberg.Snapshot, error) {
	if name == beforeFirst {
		name = idRevision(0)
	}
	rev, err := r.Resolve(name)
	if err != nil {
		return nil, err
	}
	s, err := rev.snapshot()
	if s == nil && err == nil {
		return nil, noEntry(fault.Errorf("%s has no commits", name).WithRemedy("list snapshots/ for those of other branches"))
	}
	return s, err
}

// Scan returns the rows that a name stands for. Those of "0" have the current schema.
func (r Revisions) Scan(name string) (*Scan, error) {
	rev, err := r.Resolve(name)
	if err != nil {
		return nil, err
	}
	return cmp.Or(rev.Scan, r.v.Scan(nil)), nil
}

// idRevision spells a snapshot id as a revision, which keeps id zero apart from no snapshot.
func idRevision(id int64) string {
	if id == 0 {
		return "00"
	}
	return strconv.FormatInt(id, 10)
}

// parseID is the inverse of idRevision.
func parseID(name string) (int64, bool) {
	id, err := strconv.ParseInt(name, 10, 64)
	return id, err == nil && idRevision(id) == name
}

// Revision spells a ref so that it passes for neither an id nor a range.
func (ref Ref) Revision() string {
	if _, err := strconv.ParseInt(ref.Name, 10, 64); err == nil {
		return fmt.Sprintf("%%%02X%s", ref.Name[0], ref.Name[1:])
	}
	return strings.ReplaceAll(ref.Name, RangeSeparator, "%2E%2E")
}
