package log

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/cli/command/lookup"
	"github.com/bergfs/bergfs/internal/report/history"
	"github.com/bergfs/bergfs/internal/table"
)

// A span is the commits that a REVISION stands for.
type span struct {
	schema    *iceberg.Schema     // by which the user names columns
	snapshots []*iceberg.Snapshot // each followed by its parent
}

// findSpan returns a revision with its ancestors. Of A..B it returns B with those that A lacks.
func findSpan(t lookup.LoadedTable, typed string) (span, error) {
	head, err := lookup.Revision(t, typed)
	var shared []*iceberg.Snapshot
	if err != nil && strings.Contains(typed, table.RangeSeparator) {
		var ends *table.Changes
		if ends, err = lookup.Changes(t, typed); err == nil {
			head = ends.To
			shared, err = t.Ancestry(ends.From)
		}
	}
	if err != nil {
		return span{}, err
	}
	line, err := t.Ancestry(head)
	// From the first snapshot that two lines share, they are the same to their ends.
	for len(line) > 0 && len(shared) > 0 && line[len(line)-1] == shared[len(shared)-1] {
		line, shared = line[:len(line)-1], shared[:len(shared)-1]
	}
	return span{head.Schema(), line}, lookup.WithPath(t.Path, err)
}

// parseSince refuses a number that is more likely a count of days, a date without dashes or
// seconds. As milliseconds it is a time in the 1970s, which would leave out nothing.
func parseSince(typed string, now time.Time) (time.Time, error) {
	t, err := table.ParseTypedTime(typed, now)
	if _, notNumber := strconv.Atoi(strings.Trim(typed, "@ ")); err == nil && notNumber == nil && t.Year() < 1980 {
		return t, fault.Errorf("a number is milliseconds since 1970, and this one is on %s", t.UTC().Format(time.DateOnly)).
			WithRemedy("write a date like 2024-03-01, or a span like 7d")
	}
	return t, err
}

// since drops the oldest commits, as far as they were made before a time. Writers' clocks may
// disagree, so a commit that seems too old stays if its parent does.
func (s span) since(start time.Time) span {
	for len(s.snapshots) > 0 && s.snapshots[len(s.snapshots)-1].Time.Before(start) {
		s.snapshots = s.snapshots[:len(s.snapshots)-1]
	}
	return s
}

// among returns those of a table's commits that are in the span. Both have children first, so
// the result is in the order of the span.
func (s span) among(commits []*history.Commit) []*history.Commit {
	in := make(map[int64]bool, len(s.snapshots))
	for _, snapshot := range s.snapshots {
		in[snapshot.ID] = true
	}
	return slices.DeleteFunc(commits, func(c *history.Commit) bool { return !in[c.ID] })
}
