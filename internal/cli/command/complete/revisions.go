package complete

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bergfs/bergfs/internal/cli/command/lookup"
	"github.com/bergfs/bergfs/internal/table"
)

var days = []string{"today", "yesterday"}

// Revisions completes a REVISION, or the last one of a range.
func Revisions(t lookup.LoadedTable, typed string) []string { return revisions(t, typed, "", days) }

// Ranges is [Revisions] with dots after the first. An id gets none, since it may stand for its commit.
func Ranges(t lookup.LoadedTable, typed string) []string {
	return revisions(t, typed, table.RangeSeparator, days)
}

func revisions(t lookup.LoadedTable, typed, afterFirst string, times []string) (words []string) {
	start, begun := cutLastRevision(typed)
	for _, name := range revisionNames(t, begun, times) {
		if start == "" {
			name += afterFirst
		}
		words = append(words, start+name)
	}
	for _, id := range snapshotIDs(t, begun) {
		words = append(words, start+id)
	}
	return offer(words, typed)
}

// cutLastRevision cuts a range after its dots. A single revision has no start.
func cutLastRevision(typed string) (start, last string) {
	i := strings.LastIndex(typed, table.RangeSeparator)
	if i < 0 {
		return "", typed
	}
	i += len(table.RangeSeparator)
	return typed[:i], typed[i:]
}

// revisionNames returns the refs, and the times once something has been typed.
func revisionNames(t lookup.LoadedTable, begun string, times []string) []string {
	names := []string{table.Current}
	for ref := range t.Refs {
		names = append(names, ref.Name)
	}
	if begun != "" {
		names = append(names, times...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// snapshotIDs returns none until something has been typed, or they would drown the refs.
func snapshotIDs(t lookup.LoadedTable, begun string) (ids []string) {
	if begun == "" {
		return nil
	}
	for _, s := range t.Snapshots {
		ids = append(ids, strconv.FormatInt(s.ID, 10))
	}
	return ids
}
