package table

import (
	"net/url"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/table/names"
)

// maxMilliseconds is the end of the year 9999.
const maxMilliseconds = 253_402_300_799_999

// ParseTime reads a time as a name spells it: percent-encoded, as a date or as
// milliseconds since 1970.
func ParseTime(name string) (time.Time, error) {
	text, err := url.PathUnescape(name)
	if err != nil {
		return time.Time{}, badName(fault.Errorf("%q has a %% without two hex digits after it", name).WithRemedy("write a time as in 2024-03-01T12%%3A30"))
	}
	if ms, err := strconv.ParseInt(text, 10, 64); err == nil {
		// A snapshot id, or a time in a finer unit, would lead to the latest rows without a word.
		if ms > maxMilliseconds {
			return time.Time{}, badName(fault.Errorf("%d is too large for milliseconds since 1970", ms).WithRemedy("if it is a snapshot id, use snapshots/%d", ms))
		}
		return time.UnixMilli(ms), nil
	}
	t, err := iceberg.ParseTime(text)
	if err != nil {
		return time.Time{}, badName(fault.Errorf("%w, or milliseconds since 1970", err))
	}
	return t, nil
}

// agoPattern matches 7d, 7 days and 7 days ago.
var agoPattern = regexp.MustCompile(`^(\d{1,9}) ?(s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?|w|weeks?)(?: ago)?$`)

const day = 24 * time.Hour

// ParseTypedTime reads a time of the command line: what [ParseTime] reads, now,
// today, yesterday, or a span before now such as 7d. Like a date, today and
// yesterday stand for the start of that day in UTC.
func ParseTypedTime(typed string, now time.Time) (time.Time, error) {
	text := strings.TrimPrefix(strings.TrimSpace(typed), timeMark)
	word := strings.ToLower(text)
	switch word {
	case "now":
		return now, nil
	case "today":
		return now.UTC().Truncate(day), nil
	case "yesterday":
		return now.UTC().Truncate(day).Add(-day), nil
	}
	if m := agoPattern.FindStringSubmatch(word); m != nil {
		count, _ := strconv.ParseInt(m[1], 10, 64) // it has at most nine digits
		unit := map[byte]time.Duration{'s': time.Second, 'm': time.Minute, 'h': time.Hour, 'd': day, 'w': 7 * day}[m[2][0]]
		return time.UnixMilli(now.UnixMilli() - count*unit.Milliseconds()), nil
	}
	t, err := ParseTime(text)
	if _, isNumber := parseID(text); err != nil && !isNumber {
		return time.Time{}, badName(fault.Errorf("%q is not a time", typed).
			WithRemedy("write one like 2024-03-01, 2024-03-01T10:30+01:00, today, yesterday, 90m, 12h or 7d"))
	}
	return t, err
}

// AsOf returns the snapshot that was current at a time.
//
// It goes by the snapshot log alone. The times of snapshots would not do, since
// they know nothing of rollbacks, and include commits to other branches.
func (v *Version) AsOf(t time.Time) (snapshotID int64, err error) { return v.asOf(t, "as-of/") }

// asOf puts prefix before a time that it suggests.
func (v *Version) asOf(t time.Time, prefix string) (snapshotID int64, err error) {
	log := v.sortedLog()
	exists := func(e iceberg.LogEntry) bool { return v.Snapshot(e.SnapshotID) != nil }
	later := sort.Search(len(log), func(i int) bool { return log[i].Time.After(t) })
	if later > 0 && exists(log[later-1]) {
		return log[later-1].SnapshotID, nil
	}

	when := t.UTC().Format(time.RFC3339Nano)
	cause := fault.Errorf("the snapshot log has no entry at or before %s", when)
	if later > 0 {
		cause = fault.Errorf("snapshot %d, which was current at %s, has expired", log[later-1].SnapshotID, when)
	}
	if i := slices.IndexFunc(log[later:], exists); i >= 0 {
		return 0, noEntry(cause.WithRemedy("the next time that can be read is %s%s", prefix, names.Time(log[later+i].Time)))
	}
	return 0, noEntry(cause.WithRemedy("list snapshots/ for those that there are"))
}

// SortLog returns a snapshot log by time. Writers' clocks differ, so it need
// not be recorded in that order.
func SortLog(log []iceberg.LogEntry) []iceberg.LogEntry {
	return slices.SortedStableFunc(slices.Values(log), func(a, b iceberg.LogEntry) int { return a.Time.Compare(b.Time) })
}
