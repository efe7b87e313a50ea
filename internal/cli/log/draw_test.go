package log

import (
	"io"
	"strings"
	"testing"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/report/history"
)

// chain returns a table whose snapshots 1 to n are each the child of the one before.
func chain(n int64) *iceberg.Metadata {
	m := &iceberg.Metadata{Refs: map[string]iceberg.Ref{"main": {SnapshotID: n}}}
	for id := int64(1); id <= n; id++ {
		s := &iceberg.Snapshot{ID: id, Summary: map[string]string{"added-records": "1"}}
		if id > 1 {
			s.ParentID = new(id - 1)
		}
		m.Snapshots = append(m.Snapshots, s)
		m.SnapshotLog = append(m.SnapshotLog, iceberg.LogEntry{SnapshotID: id})
	}
	return m
}

func TestLogColoursAreOursAlone(t *testing.T) {
	m := chain(1)
	m.Refs["\x1b[2J"] = iceberg.Ref{SnapshotID: 1, IsTag: true}
	var got strings.Builder
	if err := drawLog(&got, history.Of(m), true, false); err != nil {
		t.Fatal(err)
	}
	const want = "* \x1b[33m1\x1b[0m  0001-01-01 00:00:00  -          \x1b[32m+1\x1b[0m row  " +
		"(\x1b[1;36mmain\x1b[0m, \x1b[1;33mtag: \\x1b[2J\x1b[0m)\n"
	if got.String() != want {
		t.Errorf("got  %q\nwant %q", got.String(), want)
	}
}

func BenchmarkLog(b *testing.B) {
	m := chain(10_000)
	for b.Loop() {
		if err := drawLog(io.Discard, history.Of(m), true, false); err != nil {
			b.Fatal(err)
		}
	}
}
