package snapshotfs

import (
	"io/fs"
	"testing"
	"time"
)

const asOf = modelTable + "as-of/"

func TestAsOf(t *testing.T) {
	m, tree := twoAppends(t)
	m.append(mainBranch, keyed(6)...)
	noon := time.Date(2024, 3, 1, 12, 0, 0, 0, time.UTC)
	log := func(doc map[string]any) {
		var entries []any
		for _, e := range []struct {
			after time.Duration
			id    int
		}{{0, 1}, {time.Hour, 3}, {time.Hour, 2}, {48 * time.Hour, 3}, {24*time.Hour + time.Millisecond, 1}} {
			entries = append(entries, map[string]any{"timestamp-ms": noon.Add(e.after).UnixMilli(), "snapshot-id": e.id})
		}
		doc["snapshot-log"] = entries
	}
	m.publish(log)
	equal(t, "listing", tree.names(asOf), []string{
		"2024-03-01T12%3A00%3A00.000Z", "2024-03-01T13%3A00%3A00.000Z", "2024-03-02T12%3A00%3A00.001Z", "2024-03-03T12%3A00%3A00.000Z",
	})
	for name, id := range map[string]string{
		"2024-03-01T12%3A00%3A00.000Z": "1", "2024-03-01 12:59": "1", "2024-03-01T13:00": "2", "2024-03-01T13:30+01:00": "1",
		"2024-03-02": "2", "2024-03-02T12:00:00.0009Z": "2", "2024-03-03": "1", "2999-01-01": "3", "1709298000000": "2",
	} {
		equal(t, name, must(fs.ReadLink(tree.FS(t.Context()), asOf+name))(t), "../snapshots/"+id)
	}
	equal(t, "rows through a link", tree.texts(asOf+"2024-03-02/where/k.gt.4"), []string{"[5 0.5 a]"})
	tree.refuses(asOf+"2024-03-01", ErrNoEntry, "2024-03-01T00:00:00Z", "as-of/2024-03-01T12%3A00%3A00.000Z")
	for _, name := range []string{"yesterday", "2024-02-30", "12%"} {
		tree.refuses(asOf+name, ErrBadName, name, "2024-03-01")
	}

	m.publish(log, expire(1))
	equal(t, "links after an expiry", len(tree.names(asOf)), 3)
	tree.refuses(asOf+"2024-03-02", ErrNoEntry, "snapshot 2", "expired", "as-of/2024-03-02T12%3A00%3A00.001Z")
}

func TestAsOfTakesNoIDOrMicrosecondsForTheFarFuture(t *testing.T) {
	m := newLake(t).mount()
	for _, number := range []string{firstAppend, "1709460000000000"} {
		m.refuses("db/orders/as-of/"+number, ErrBadName, "milliseconds", "snapshots/"+number)
	}
}
