package snapshotfs

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/report/explorer"
	"github.com/bergfs/bergfs/internal/testing/icebergtest"
)

const explorerScripts = "db/orders/metadata/explorer/"

// explore decodes the part in a script, and returns the error that it reports.
func (m mount) explore(part string, into any) string {
	m.t.Helper()
	return m.decodeScript(explorerScripts+part+".js", into)
}

func (m mount) decodeScript(path string, into any) string {
	m.t.Helper()
	script := m.read(path)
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

func TestExplorerForgetsThatTheParentWasLost(t *testing.T) {
	l := newLake(t)
	m := l.mount()
	for _, lost := range [][]string{{"snap-" + firstAppend}, nil} {
		l.change(func() { l.lost = lost })
		var part struct{ Change struct{ Compared bool } }
		equal(t, "error", m.explore("snapshot."+secondAppend, &part), "")
		equal(t, "compared", part.Change.Compared, lost == nil)
	}
}

// part publishes the model's table, with edits, and decodes one part of it.
func (m *model) part(name string, into any, edits ...func(map[string]any)) {
	m.t.Helper()
	m.publish(edits...)
	equal(m.t, "error", m.lake.mount(noRoom).decodeScript(modelTable+"metadata/explorer/"+name+".js", into), "")
}

func lastSnapshot(doc map[string]any) map[string]any {
	snapshots := doc["snapshots"].([]any)
	return snapshots[len(snapshots)-1].(map[string]any)
}

// Whoever removed a delete that was called unused would bring its rows back.
func TestExplorerKnowsADeleteThatIsListedTwice(t *testing.T) {
	m := newModel(t, 2)
	data := icebergtest.Data("a", 10)
	deletes := icebergtest.PositionDeletes("d", 3).For(data)
	deletes.Seq = new(int64(2))
	m.Commit(icebergtest.Add(data))
	m.Commit(icebergtest.Add(deletes))
	m.Commit(icebergtest.Add(deletes))

	var rows []icebergtest.Record
	manifests := must(filepath.Glob(m.Path("metadata/manifest-*")))(t)
	for _, i := range []int{1, 1, 0} {
		rows = append(rows, icebergtest.Record{
			{ID: 500, Name: "manifest_path", V: manifests[i]}, {ID: 502, Name: "partition_spec_id", V: int32(0)},
			{ID: 517, Name: "content", V: int32(i)}, {ID: 515, Name: "sequence_number", V: int64(i + 1)},
		})
	}
	equal(t, "writing", os.WriteFile(m.Path("list.avro"), icebergtest.Avro{Records: rows}.Encode(t), 0o644), nil)

	for name, edit := range map[string]func(map[string]any){
		"in two manifests":    func(map[string]any) {},
		"its manifest, twice": func(doc map[string]any) { lastSnapshot(doc)["manifest-list"] = m.Path("list.avro") },
	} {
		var snapshot struct {
			Health struct{ Positions, Dangling int }
		}
		m.part("snapshot.3", &snapshot, edit)
		equal(t, name+": positions and unused", []int{snapshot.Health.Positions, snapshot.Health.Dangling}, []int{3, 0})
		for _, part := range []string{"files.3.0.0", "files.3.1.0"} {
			var page struct {
				Files []struct{ Links struct{ Count int } }
			}
			m.part(part, &page, edit)
			equal(t, name+": data files", page.Files[0].Links.Count, 1)
		}
	}
}

func TestExplorerTotalsDoNotWrapAround(t *testing.T) {
	m := newModel(t, 2)
	m.Commit(icebergtest.Add(icebergtest.Data("a", math.MaxInt64), icebergtest.Data("b", math.MaxInt64), icebergtest.Data("c", 9)))
	var snapshot struct{ Totals struct{ Rows int64 } }
	m.part("snapshot.1", &snapshot)
	equal(t, "rows", snapshot.Totals.Rows, math.MaxInt64)
}

func TestExplorerCallsNoInlineManifestNew(t *testing.T) {
	m := newModel(t, 1)
	m.Commit(icebergtest.Add(icebergtest.Data("a", 1)))
	m.Commit(icebergtest.Add(icebergtest.Data("b", 1)))
	var snapshot struct {
		NewManifests int
		Manifests    struct{ Items []map[string]any }
	}
	m.part("snapshot.2", &snapshot, func(doc map[string]any) {
		delete(lastSnapshot(doc), "manifest-list")
		lastSnapshot(doc)["manifests"] = must(filepath.Glob(m.Path("metadata/manifest-*")))(t)
	})
	equal(t, "new, and the writer of the older", []any{snapshot.NewManifests, snapshot.Manifests.Items[0]["addedBy"]}, []any{0, nil})
}

func TestWriteExplorerMasksTheCredentialsOfLocations(t *testing.T) {
	const location = "s3n://key:hunter2@bucket/"
	m := newModel(t, 2)
	data := icebergtest.Data(location+"a", 10)
	bounds := icebergtest.Stats{ID: iceberg.FilePathField, Lower: data.Path, Upper: data.Path}
	m.Commit(icebergtest.Add(data, icebergtest.PositionDeletes(location+"d", 1).With(bounds)))
	m.Commit(icebergtest.Add(m.Vector(data, 0), m.Vector(data, 1))) // two, for an error that names it
	m.publish(func(doc map[string]any) {
		s := lastSnapshot(doc)
		s["manifest-list"] = s["manifest-list"].(string) + "#?sig=hunter2"
	})
	var page strings.Builder
	coverage := m.lake.mount().writeBundle(&page, "db/model", false)
	equal(t, "failures", len(coverage.Failures), 1)
	equal(t, "secrets", strings.Count(page.String(), "hunter2"), 0)
	equal(t, "has the masked path", strings.Contains(page.String(), "s3n://key:***@bucket/a"), true)
}

func TestWriteExplorerWithholdsTheValuesOfAnEncryptedTable(t *testing.T) {
	m := newModel(t, 2)
	m.SetSchema(icebergtest.Col(1, "a", "string")).SetSpec(icebergtest.PartitionField{SourceID: 1, Name: "a", Transform: "identity"})
	data := icebergtest.Data("/t/a=SECRET/SECRET.parquet", 10).In("SECRET").With(icebergtest.Stats{ID: 1, Lower: "SECRET", Upper: "SECRET"})
	m.Commit()
	m.Commit(icebergtest.Add(data, icebergtest.PositionDeletes("/t/a=SECRET/d", 1).For(data)))
	m.Commit(icebergtest.Remove(data))
	m.Commit(icebergtest.Add(data, data))                           // for a warning that names it
	m.Commit(icebergtest.Add(m.Vector(data, 0), m.Vector(data, 1))) // and an error
	m.publish(func(doc map[string]any) {
		doc["snapshots"].([]any)[0].(map[string]any)["key-id"] = "k" // One such snapshot makes the table encrypted.
		lastSnapshot(doc)["summary"].(map[string]any)["partitions.a=SECRET"] = "added-records=10"
	})
	tree := m.lake.mount()
	for _, include := range []bool{false, true} {
		var page strings.Builder
		coverage := tree.writeBundle(&page, "db/model", include)
		equal(t, "has values", strings.Contains(page.String(), "SECRET"), include)
		equal(t, "says so", []bool{coverage.Withheld, strings.Contains(page.String(), `"withheld":true`)}, []bool{!include, !include})
	}
}

func TestWriteExplorer(t *testing.T) {
	l := newLake(t)
	l.change(func() { l.lost = []string{"snap-" + firstAppend} })
	m := l.mount()
	got := m.writeBundle(io.Discard, "db/orders", false)
	if got.Snapshots != 7 || got.Detailed != 7 || !got.AllFiles || len(got.Failures) != 1 {
		t.Errorf("coverage %+v", got)
	}
}

// writeBundle writes a table's explorer as one file, as the command does.
func (m mount) writeBundle(w io.Writer, path string, includeValues bool) explorer.Coverage {
	dir := m.node(path).(*tableDir)
	v := must(dir.version(m.t.Context()))(m.t)
	return must(explorer.Of(v, m.cache, dir.live.Name, dir.path).WriteBundle(m.t.Context(), w, includeValues))(m.t)
}

func TestOnlyTheExplorersChangesReadRows(t *testing.T) {
	l := newLake(t)
	m := l.mount()
	equal(t, "listed scripts", len(m.names(strings.TrimSuffix(explorerScripts, "/"))), 0)
	for _, part := range []string{"table", "evolution", "snapshot." + equalityDeletes, "find." + equalityDeletes + ".0.ZXU"} {
		equal(t, part, m.explore(part, nil), "")
	}
	m.writeBundle(io.Discard, "db/orders", true)
	equal(t, "files of rows read", l.openedWith(".parquet"), 0)

	var changes struct{ Key []string }
	equal(t, "error", m.explore("changes."+equalityDeletes, &changes), "")
	equal(t, "key", changes.Key, []string{"order_id", "region"})
}
