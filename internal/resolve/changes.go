package resolve

import (
	"bytes"
	"context"
	"slices"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/parallel"
	"github.com/bergfs/bergfs/internal/resolve/rowmask"
)

// Changes is the difference by row between two lists of tasks, as multisets.
//
// The tasks that both lists share drop out unread. What is left gives each side
// its candidates: all the rows of a file that only it has, and of a file that
// both have, those that the other side deletes. If one side has no candidates,
// the other's are the answer. Otherwise equal rows cancel, when a file of either
// side is first read.
type Changes struct{ Added, Removed Side }

// A Side is the files of one half of a difference. Read each task through
// View, which leaves out the rows that did not change; some tasks have none left.
type Side struct {
	View  *View
	Tasks []iceberg.Task
}

// A diffSide is what a View needs to read one half of a difference.
type diffSide struct {
	base       *View
	candidates []candidate // in the order of their ids
	byFile     map[fileKey]int
	digest     ID // a hash of all the candidates' ids
	other      *diffSide
}

// A fileKey tells apart the tasks of one plan, which may list a path more than once.
type fileKey struct {
	path string
	copy int
}

func keyOf(t iceberg.Task) fileKey { return fileKey{t.Data.Path, t.Copy} }

type candidate struct {
	task  iceberg.Task
	other iceberg.Task // the same file on the other side, or the zero Task
	id    ID           // a hash of both tasks
}

// Changes compares two plans under the view's schema. It reads nothing.
func (v *View) Changes(from, to []iceberg.Task) *Changes {
	added, removed := v.newSide(to, from), v.newSide(from, to)
	added.other, removed.other = removed, added
	return &Changes{Added: added.public(), Removed: removed.public()}
}

func (v *View) newSide(own, others []iceberg.Task) *diffSide {
	byFile := make(map[fileKey]int, len(others))
	for i, t := range others {
		byFile[keyOf(t)] = i
	}
	s := &diffSide{base: v, byFile: map[fileKey]int{}}
	for _, t := range own {
		c := candidate{task: t}
		if i, ok := byFile[keyOf(t)]; ok {
			c.other = others[i]
		}
		if c.other.Data != nil && c.other.Data != t.Data && v.ID(iceberg.Task{Data: t.Data}) != v.ID(iceberg.Task{Data: c.other.Data}) {
			c.other = iceberg.Task{} // the path was added again, as another file
		}
		if c.other.Data != nil && v.keepsSubset(t, c.other) {
			continue
		}
		if c.id = v.ID(t); c.other.Data != nil {
			c.id = combine(c.id, v.ID(c.other))
		}
		s.candidates = append(s.candidates, c)
	}
	slices.SortFunc(s.candidates, func(a, b candidate) int { return bytes.Compare(a.id[:], b.id[:]) })
	for i, c := range s.candidates {
		s.byFile[keyOf(c.task)], s.digest = i, combine(s.digest, c.id)
	}
	return s
}

// keepsSubset reports whether every row that task a keeps is also kept by b, a task of the
// same file. It goes by their deletes and filters alone, so false may mean unknown.
func (v *View) keepsSubset(a, b iceberg.Task) bool {
	filterID := func(t iceberg.Task) ID {
		return v.ID(iceberg.Task{Data: a.Data, Filter: slices.Concat(t.Filter, t.Claimed)})
	}
	if len(a.Deletes) < len(b.Deletes) || len(b.Filter)+len(b.Claimed) > 0 && filterID(a) != filterID(b) {
		return false
	}
	if slices.Equal(a.Deletes[:len(b.Deletes)], b.Deletes) {
		return true
	}
	type deleteKey struct {
		path   string
		offset int64
	}
	has := make(map[deleteKey]bool, len(a.Deletes))
	for _, d := range a.Deletes {
		has[deleteKey{d.Path, d.Delete.ContentOffset}] = true
	}
	return !slices.ContainsFunc(b.Deletes, func(d *iceberg.Entry) bool { return !has[deleteKey{d.Path, d.Delete.ContentOffset}] })
}

func combine(a, b ID) ID { return xxh3.Hash128(append(a[:], b[:]...)).Bytes() }

func (s *diffSide) public() Side {
	view := *s.base
	view.side = s
	out := Side{View: &view, Tasks: make([]iceberg.Task, len(s.candidates))}
	for i, c := range s.candidates {
		out.Tasks[i] = c.task
	}
	return out
}

// mayCancel reports whether rows of the other side may cancel this side's.
func (s *diffSide) mayCancel() bool { return len(s.other.candidates) > 0 }

// hidesRows reports whether the side may leave out rows of a task that are live in its
// snapshot.
func (s *diffSide) hidesRows(t iceberg.Task) bool {
	return s.mayCancel() || s.candidates[s.byFile[keyOf(t)]].other.Data != nil
}

// id returns the ID of a task's file on this side. If the side hides none of its rows, that is
// the task's own ID, so an appended file has the same name and inode as in its snapshot.
func (s *diffSide) id(t iceberg.Task) ID {
	id := s.candidates[s.byFile[keyOf(t)]].id
	if s.mayCancel() {
		return combine(id, combine(s.digest, s.other.digest))
	}
	return id
}

// open opens candidate i's file, with only its candidate rows live. The caller closes its Object.
func (s *diffSide) open(ctx context.Context, i int) (source, error) {
	c := s.candidates[i]
	var others rowmask.Mask
	if c.other.Data != nil {
		var err error
		if others, err = s.base.mask(ctx, c.other); err != nil {
			return source{}, err
		}
	}
	src, err := s.base.openMasked(ctx, c.task)
	if err == nil && c.other.Data != nil {
		src.Mask = src.Mask.Without(others, src.Rows)
	}
	return src, err
}

// parallelFiles is how many files have their rows counted at once.
const parallelFiles = 16

// count returns the number of the side's candidate rows.
func (s *diffSide) count(ctx context.Context) (int64, error) {
	var total atomic.Int64
	err := parallel.For(ctx, len(s.candidates), parallelFiles, func(ctx context.Context, i int) error {
		src, err := s.open(ctx, i)
		if err != nil {
			return err
		}
		total.Add(src.Mask.Live(0, src.Rows))
		return src.Object.Close()
	})
	return total.Load(), err
}

// Count returns the number of rows on each side.
func (c *Changes) Count(ctx context.Context) (added, removed int64, err error) {
	s := c.Added.View.side
	o, err := s.compare(ctx)
	if err != nil {
		return 0, 0, err
	}
	return o.rows[s.position()], o.rows[1-s.position()], nil
}
