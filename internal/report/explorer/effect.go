package explorer

import (
	"slices"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/intmath"
	"github.com/bergfs/bergfs/internal/report/history"
)

// An effect is what a commit did to rows, as far as metadata tells. The counts of
// files do not tell it by themselves: a new file may repeat the rows of a removed
// one, and a new deletion vector repeats the positions of the one before it.
type effect struct {
	Same    bool  `json:"same,omitempty"`    // the commit only rewrote files
	Added   int64 `json:"added,omitempty"`   // new rows
	Written int64 `json:"written,omitempty"` // rows that may be new, or copies from removed files
	Deleted int64 `json:"deleted,omitempty"`
	AtMost  bool  `json:"atMost,omitempty"` // Deleted is an upper bound
	Keys    int64 `json:"keys,omitempty"`   // of equality deletes, each of which may match any number of rows
}

// recordCounts are the records in the files that a commit added and removed.
type recordCounts struct {
	addedRows, removedRows int64
	positions, keys        int64 // in the delete files that it added
	earlier                int64 // among positions and removedRows, the rows that were deleted before
	exact                  bool  // earlier has all of those, and no position repeats
}

func (c recordCounts) effect(operation string) effect {
	if operation == "replace" {
		return effect{Same: true}
	}
	e := effect{Added: c.addedRows, Deleted: intmath.AddCount(c.removedRows, c.positions), AtMost: !c.exact, Keys: c.keys}
	if c.exact {
		e.Deleted = max(0, e.Deleted-c.earlier)
	}
	switch {
	case c.addedRows == 0 || c.removedRows == 0:
	case operation == "delete" && c.addedRows <= e.Deleted: // its new files hold the rows that stay
		e.Added, e.Deleted = 0, e.Deleted-c.addedRows
	default:
		e.Added, e.Written, e.AtMost = 0, c.addedRows, true
	}
	e.AtMost = e.AtMost && e.Deleted > 0
	return e
}

// A deleteState says what kinds of delete a snapshot may have, going by summaries.
type deleteState int

const (
	anyDeletes  deleteState = iota
	onlyVectors             // of which a data file has at most one, so no position repeats
	noDeletes
)

// summaryEffects returns the effect of each commit by its writer's summary. Children come before their parent.
func summaryEffects(commits []*history.Commit) map[int64]effect {
	effects, states := make(map[int64]effect, len(commits)), make(map[int64]deleteState, len(commits))
	for _, c := range slices.Backward(commits) {
		count := func(property string) int64 {
			if n := c.Counter(property); n != nil {
				return *n
			}
			return 0
		}
		counts := recordCounts{
			addedRows: count("added-records"), removedRows: count("deleted-records"),
			positions: count("added-position-deletes"), keys: count("added-equality-deletes"),
			earlier: count("removed-position-deletes"),
		}
		before := anyDeletes
		if c.ParentID != nil {
			before = states[*c.ParentID]
		}
		// A commit under format version 3 writes positions only as vectors.
		keepsToVectors := before != anyDeletes && c.AssignsRowIDs
		switch {
		case c.LiveRows() != nil:
			states[c.ID] = noDeletes
		case keepsToVectors && counts.keys == 0:
			states[c.ID] = onlyVectors
		}
		// A writer may remove a data file and leave its vector, and a summary does not show that.
		counts.exact = before == noDeletes && counts.positions == 0 || keepsToVectors && (before == noDeletes || counts.removedRows == 0)
		effects[c.ID] = counts.effect(c.Operation)
	}
	return effects
}

// countRecords takes the files that a commit added and removed, in the snapshot that v surveys.
func (v *Survey) countRecords(added, removed []*iceberg.Entry) recordCounts {
	isVector := func(e *iceberg.Entry) bool { return e.Format == iceberg.Puffin }
	c := recordCounts{exact: true}
	for _, r := range v.reach {
		c.exact = c.exact && isVector(r.entry) && r.files.Count > 0
	}
	touched := map[string]bool{} // data files that lose rows
	for _, e := range added {
		switch e.Content {
		case iceberg.Data:
			c.addedRows = intmath.AddCount(c.addedRows, e.RecordCount)
		case iceberg.EqualityDeletes:
			c.keys = intmath.AddCount(c.keys, e.RecordCount)
		default:
			c.positions = intmath.AddCount(c.positions, e.RecordCount)
			touched[e.Delete.ReferencedPath] = true
		}
	}
	for _, e := range removed {
		if e.Content == iceberg.Data {
			c.removedRows = intmath.AddCount(c.removedRows, e.RecordCount)
			touched[e.Path] = true
		} else if !isVector(e) {
			c.exact = false
		}
	}
	for _, e := range removed {
		if e.Content != iceberg.Data && touched[e.Delete.ReferencedPath] {
			c.earlier = intmath.AddCount(c.earlier, e.RecordCount)
		}
	}
	return c
}
