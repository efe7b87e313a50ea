package snapshotfs

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
)

const explorerScripts = "db/orders/metadata/explorer/"

// explore decodes the part in a script, and returns the error that it reports.
func (m mount) explore(part string, into any) string {
	m.t.Helper()
	script := m.read(explorerScripts + part + ".js")
	envelope := struct {
		Data  any
		Error string
	}{Data: into}
	if err := json.Unmarshal(script[bytes.IndexByte(script, '{'):bytes.LastIndexByte(script, ')')], &envelope); err != nil {
		m.t.Fatal(err)
	}
	return envelope.Error
}

func TestExplorerCostsNoManifestUntilASnapshotIsShown(t *testing.T) {
	l := newLake(t)
	m := l.mount()
	for _, dir := range []string{"db/orders", "db/orders/metadata"} {
		for _, name := range m.names(dir) {
			m.stat(dir + "/" + name)
		}
	}
	equal(t, "size", m.stat("db/orders/explorer.html").Size, int64(len(m.read("db/orders/explorer.html"))))
	var table struct{ Commits struct{ Count int } }
	equal(t, "error", m.explore("table", &table), "")
	equal(t, "commits", table.Commits.Count, 7)
	equal(t, "manifests read", l.openedWith(".avro"), 0)
}

func TestExplorerScriptsReportFailuresAndRecover(t *testing.T) {
	l := newLake(t)
	m := l.mount(noRoom, alwaysFresh)
	part := "snapshot." + equalityDeletes
	l.change(func() { l.lost = []string{"snap-" + equalityDeletes} })
	failed := m.node(explorerScripts + part + ".js")
	if got := m.explore(part, nil); !strings.Contains(got, "snap-"+equalityDeletes) || len(m.Status().Errors) != 1 {
		t.Errorf("the script says %q, and the status %v", got, m.Status().Errors)
	}

	l.change(func() { l.lost = nil })
	equal(t, "error", m.explore(part, nil), "")
	if m.node(explorerScripts+part+".js").ID() == failed.ID() {
		t.Error("two contents have one inode")
	}
	if _, err := failed.(File).Open(t.Context()); err == nil {
		t.Error("an evicted script came back with other bytes")
	}

	for part, want := range map[string]string{
		"snapshot.7":                    "no snapshot 7",
		"schema.7":                      "no schema 7",
		"files." + firstAppend + ".7.0": "only 1 manifests",
	} {
		if got := m.explore(part, nil); !strings.Contains(got, want) {
			t.Errorf("%s says %q, want %q", part, got, want)
		}
	}
	if err := m.walkError(explorerScripts + "snapshot.07.js"); !errors.Is(err, ErrNoEntry) {
		t.Errorf("another spelling: %v", err)
	}
}

// Without the parent, what a commit did comes from the marks in its manifests.
func TestExplorerNeedsNoParent(t *testing.T) {
	const compaction, parent = "3168115077802113204", "2685650137470353302"
	type snapshot struct {
		Change struct {
			Added, Removed, Reused map[string]int64
			Compared               bool
		}
	}
	var with, without snapshot
	equal(t, "error", newLake(t).mount().explore("snapshot."+compaction, &with), "")
	l := newLake(t)
	l.change(func() { l.lost = []string{"snap-" + parent} })
	equal(t, "error", l.mount().explore("snapshot."+compaction, &without), "")

	equal(t, "removed rows", with.Change.Removed["rows"], 54)
	equal(t, "compared", []bool{with.Change.Compared, without.Change.Compared}, []bool{true, false})
	without.Change.Compared = true
	equal(t, "change", without, with)
}

func TestWriteExplorer(t *testing.T) {
	l := newLake(t)
	l.change(func() { l.lost = []string{"snap-" + firstAppend} })
	m := l.mount()
	got := must(m.WriteExplorer(t.Context(), io.Discard, "db/orders"))(t)
	if got.Snapshots != 7 || got.Detailed != 7 || !got.AllFiles || len(got.Failures) != 1 {
		t.Errorf("coverage %+v", got)
	}
	if _, err := m.WriteExplorer(t.Context(), io.Discard, "db"); !errors.Is(err, ErrNoEntry) {
		t.Errorf("a namespace: %v", err)
	}
}
