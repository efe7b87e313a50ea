package main

import (
	"io"
	"strings"
	"testing"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/history"
)

// chain returns a table whose snapshots 1 to n have the given parents, 0 for none.
func chain(n int64, parentOf func(id int64) int64) *iceberg.Metadata {
	m := &iceberg.Metadata{Refs: map[string]iceberg.Ref{"main": {SnapshotID: n}}}
	for id := int64(1); id <= n; id++ {
		s := &iceberg.Snapshot{ID: id, Summary: map[string]string{"added-records": "1"}}
		if parent := parentOf(id); parent != 0 {
			s.ParentID = &parent
		}
		m.Snapshots = append(m.Snapshots, s)
		m.SnapshotLog = append(m.SnapshotLog, iceberg.LogEntry{SnapshotID: id})
	}
	return m
}

func TestLogColoursAreOursAlone(t *testing.T) {
	m := chain(1, func(int64) int64 { return 0 })
	m.Refs["\x1b[2J"] = iceberg.Ref{SnapshotID: 1, IsTag: true}
	var got strings.Builder
	if err := drawLog(&got, history.Of(m), true); err != nil {
		t.Fatal(err)
	}
	const want = "* \x1b[33m1\x1b[0m  0001-01-01 00:00:00  -          \x1b[32m+1\x1b[0m row  " +
		"(\x1b[1;36mmain\x1b[0m, \x1b[1;33mtag: \\x1b[2J\x1b[0m)\n"
	if got.String() != want {
		t.Errorf("got  %q\nwant %q", got.String(), want)
	}
}

func TestHistoryPutsChildrenFirst(t *testing.T) {
	for name, parentOf := range map[string]func(int64) int64{
		"listed backwards": func(id int64) int64 { return (id + 1) % 5 },
		"a cycle":          func(id int64) int64 { return id%4 + 1 },
	} {
		commits := history.Of(chain(4, parentOf))
		if len(commits) != 4 {
			t.Fatalf("%s: %d commits, want 4", name, len(commits))
		}
		for i, c := range commits[:3] {
			if *c.ParentID != commits[i+1].ID {
				t.Errorf("%s: %d is followed by %d, which is not its parent", name, c.ID, commits[i+1].ID)
			}
		}
	}
}

func BenchmarkLog(b *testing.B) {
	m := chain(10_000, func(id int64) int64 { return id - 1 })
	for b.Loop() {
		if err := drawLog(io.Discard, history.Of(m), true); err != nil {
			b.Fatal(err)
		}
	}
}
