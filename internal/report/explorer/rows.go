package explorer

import (
	"context"
	"slices"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/digest"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/intmath"
	"github.com/bergfs/bergfs/internal/report/rowdiff"
	"github.com/bergfs/bergfs/internal/table"
)

// Opening a view must not start hours of work. A larger commit is left to `bergfs diff`.
const (
	maxOpenedFiles = 10_000
	maxReadRows    = 20_000_000
	maxReadBytes   = 2 << 30
	maxPairedRows  = 1_000_000
)

// A changedRows is the part "changes". It has no samples if it has a reason to skip them.
type changedRows struct {
	Skipped string `json:"skipped,omitempty"` // "expired", of the parent, or "large"
	Range   string `json:"range,omitempty"`   // its name in changes/

	Columns       list[sampleColumn] `json:"columns"`
	Key           []string           `json:"key,omitempty"`
	TooManyToPair bool               `json:"tooManyToPair,omitempty"`
	Added         list[[]cell]       `json:"added"`
	Removed       list[[]cell]       `json:"removed"`
	Updated       list[[]cell]       `json:"updated"`
}

// A changeSide is the rows that only one end of a commit has.
type changeSide struct {
	rows  table.RowSet
	tasks []iceberg.Task // that may hold them
	count int64
}

func (s changeSide) read(ctx context.Context, key rowdiff.Key) rowdiff.Rows {
	return table.Rows(ctx, s.rows, s.tasks, table.RowOptions{WithID: key.IsRowID()})
}

// changedRows compares a snapshot with its parent. Without the ids of a key, it chooses one.
func (t *Table) changedRows(ctx context.Context, s *iceberg.Snapshot, keyIDs []int) (*changedRows, error) {
	changes, err := t.CommitChanges(s)
	if err != nil {
		return nil, err
	} else if changes == nil {
		return &changedRows{Skipped: "expired"}, nil
	}
	v, err := t.survey(ctx, s, false)
	if err != nil {
		return nil, err
	}
	equalityKeys := v.equalityKeys(s)
	key := t.defaultKey(changes.Schema(), equalityKeys)
	if keyIDs != nil {
		if key = rowdiff.KeyOfIDs(changes.Schema(), keyIDs); key == nil {
			return nil, fault.Errorf("snapshot %d has no column with id %d", s.ID, keyIDs[0]).WithRemedy("choose another key")
		}
	}

	type memoKey digest.Digest
	content := changes.Digest().Text(changes.Name)
	for _, c := range key {
		content = content.Int(int64(c.ID()))
	}
	return cache.Memo(ctx, t.Cache(), memoKey(content), func(ctx context.Context) (*changedRows, int64, error) {
		out := &changedRows{Range: changes.Name}
		if err := out.compare(ctx, t.Cache(), changes, key, len(equalityKeys) > 0); err != nil {
			return nil, 0, table.WithRemedy(err)
		}
		return out, footprint(out), nil
	})
}

// equalityKeys returns the lists of field ids by which a commit deleted rows, each once.
func (v *Survey) equalityKeys(s *iceberg.Snapshot) (keys [][]int) {
	for _, r := range v.reach {
		if e := r.entry; e.Content == iceberg.EqualityDeletes && e.SnapshotID == s.ID {
			keys = append(keys, slices.Sorted(slices.Values(e.Delete.EqualityIDs)))
		}
	}
	slices.SortFunc(keys, slices.Compare)
	return slices.CompactFunc(keys, slices.Equal)
}

// defaultKey is nil if nothing tells which row is which.
func (t *Table) defaultKey(schema *iceberg.Schema, equalityKeys [][]int) rowdiff.Key {
	for _, ids := range [][]int{schema.IdentifierIDs, t.CurrentSchema().IdentifierIDs} {
		if key := rowdiff.KeyOfIDs(schema, ids); key != nil {
			return key
		}
	}
	switch {
	case len(equalityKeys) == 1:
		return rowdiff.KeyOfIDs(schema, equalityKeys[0])
	case len(equalityKeys) == 0 && t.FormatVersion >= iceberg.LineageVersion: // An upsert by equality gives new ids.
		return rowdiff.RowIDKey(schema)
	}
	return nil
}

func (out *changedRows) compare(ctx context.Context, c *cache.Cache, changes *table.Changes, key rowdiff.Key, byEquality bool) (err error) {
	added, removed := changeSide{rows: changes.Added()}, changeSide{rows: changes.Removed()}
	for _, side := range []*changeSide{&added, &removed} {
		l, err := side.rows.List(ctx)
		if err != nil {
			return err
		}
		side.tasks = slices.DeleteFunc(slices.Clone(l.Tasks), func(task iceberg.Task) bool { return task.Data == nil })
	}
	if tooLarge(slices.Concat(added.tasks, removed.tasks), byEquality || len(added.tasks) > 0 && len(removed.tasks) > 0) {
		out.Skipped = "large"
		return nil
	}
	if added.count, removed.count, err = changes.Count(ctx); err != nil {
		return err
	}

	mayPair := key != nil && added.count > 0 && removed.count > 0
	if out.TooManyToPair = mayPair && added.count+removed.count > maxPairedRows; !mayPair || out.TooManyToPair {
		s := out.newSampler(changes.Schema(), nil)
		if err := s.takeFirst(rowdiff.Added, added.count, added.read(ctx, nil)); err != nil {
			return err
		}
		return s.takeFirst(rowdiff.Removed, removed.count, removed.read(ctx, nil))
	}
	pairs, err := rowdiff.Pair(ctx, c, key, removed.read(ctx, key), added.read(ctx, key))
	if err != nil {
		return err
	}
	defer pairs.Close()
	return out.newSampler(changes.Schema(), key).takeAll(pairs.All(ctx))
}

// tooLarge judges by the manifests. Unless its rows must be compared, with other
// rows or with the keys of any commit's equality deletes, a Parquet file costs
// only its footer and its deletes.
func tooLarge(tasks []iceberg.Task, comparesRows bool) bool {
	hasKeys := func(e *iceberg.Entry) bool { return e.Content == iceberg.EqualityDeletes }
	var rows, bytes int64
	for _, task := range tasks {
		if e := task.Data; comparesRows || e.Format != iceberg.Parquet || slices.ContainsFunc(task.Deletes, hasKeys) {
			rows, bytes = intmath.AddCount(rows, e.RecordCount), intmath.AddCount(bytes, storedBytes(e))
		}
	}
	return len(tasks) > maxOpenedFiles || rows > maxReadRows || bytes > maxReadBytes
}
