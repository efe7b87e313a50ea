package snapshotfs

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/table"
	"github.com/bergfs/bergfs/internal/testing/icebergtest"
)

const changes = modelTable + "changes/"

func keyed(keys ...int64) (rows []modelRow) {
	for _, k := range keys {
		rows = append(rows, modelRow{keyID: k, floatID: 0.5, textID: "a"})
	}
	return rows
}

// twoAppends is a table with the keys 1 to 3 in snapshot 1, and 4 and 5 added in snapshot 2.
func twoAppends(t *testing.T) (*model, mount) {
	m := newModel(t, 3)
	m.append(mainBranch, keyed(1, 2, 3)...)
	m.append(mainBranch, keyed(4, 5)...)
	m.publish()
	return m, m.lake.mount(alwaysFresh)
}

// expire removes the snapshot at an index, and leaves the log as it is.
func expire(i int) func(map[string]any) {
	return func(doc map[string]any) { doc["snapshots"] = slices.Delete(doc["snapshots"].([]any), i, i+1) }
}

func TestChangesListsCommits(t *testing.T) {
	m, tree := twoAppends(t)
	m.compact("audit")
	m.publish()
	equal(t, "commits", tree.names(changes), []string{"0..1", "1..2", "2..3"})
	equal(t, "a pair", tree.names(changes+"1..2"), []string{pairGuard, "added", "removed", "summary.json"})

	m.publish(expire(0))
	equal(t, "commits after an expiry", tree.names(changes), []string{"2..3"})
	tree.refuses(changes+"1..2", ErrNoEntry, "snapshot 1 has expired", "2 is the oldest")
	equal(t, "rows of the oldest snapshot", len(tree.texts(changes+"0..2/added")), 5)
	equal(t, "rows back to nothing", len(tree.texts(changes+"2..0/removed")), 5)
}

func TestChangesAreOfRowsAndNotOfFiles(t *testing.T) {
	m, tree := twoAppends(t)
	m.compact(mainBranch)
	m.rewrite(mainBranch, 1, func(rows []modelRow) []modelRow { rows[0][textID] = "b"; return rows })
	m.publish()
	m.checkRows(tree, changes+"2..3/added", nil)
	m.checkRows(tree, changes+"2..3/removed", nil)
	m.checkRows(tree, changes+"3..4/added", []string{"[5 0.5 b]"})
	m.checkRows(tree, changes+"3..4/removed", []string{"[5 0.5 a]"})
}

func TestChangesOfAnAppendReadNothingOld(t *testing.T) {
	m, tree := twoAppends(t)
	m.lake.change(func() { m.lake.lost = []string{m.states[1].files[0].Path} })
	m.checkChanges(tree, "1", "2")
	equal(t, "data files opened", m.lake.openedWith(".parquet"), 1)
	added := tree.list(changes + "1..2/added")
	if len(added) != 1 || !slices.Contains(tree.list(modelTable+"snapshots/2"), added[0]) {
		t.Errorf("%v is not the appended file under its own name", added)
	}
}

// Rows cannot be compared without their deletes, so a walk that read any would
// open the vector.
func TestWalkingChangesReadsNoRows(t *testing.T) {
	m, tree := twoAppends(t)
	m.deletePosition(mainBranch, 0, 1)
	m.compact(mainBranch)
	m.publish()
	sizes := map[string]int64{}
	fsys := tree.FS(t.Context())
	err := fs.WalkDir(fsys, modelTable+"changes", func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			sizes[path] = must(d.Info())(t).Size()
		}
		return err
	})
	equal(t, "error", err, nil)
	equal(t, "vectors opened", m.lake.openedWith(".puffin"), 0)
	for path, size := range sizes {
		equal(t, "size of "+path, int64(len(tree.read(path))), size)
	}
	equal(t, "vectors opened by reading", m.lake.openedWith(".puffin"), 1)
}

func TestEndsOfAPair(t *testing.T) {
	m, tree := twoAppends(t)
	for _, name := range []string{"v1.0", "v1.", "2", "0", "77", "fix/eu", ".x", "a..b", "a", "b..main"} {
		m.Tag(name, 1)
	}
	m.publish()
	for name, want := range map[string]int{
		"v1.0..main": 2, "v1...current": 2, "v1%2E0..2": 2, "77..main": 2, "fix%2Feu..main": 2, "%2Ex..main": 2,
		"2..main": 0, "%32..main": 2, "0..main": 5, "%30..main": 2, "a..b..2": 2, "a%2E%2Eb..main": 2, "0..0": 0,
	} {
		equal(t, name, len(tree.texts(changes+name+"/added")), want)
	}
	tree.refuses(changes+"a..b..main", ErrBadName, "%2E")
	tree.refuses(changes+"main..nope", ErrNoEntry, `"nope"`, "0..main")
	tree.refuses(changes+"01..main", ErrNoEntry, `"01"`)
	for _, name := range []string{"main", "main..", "..main"} {
		tree.refuses(changes+name, ErrBadName, name, "<from>..<to>")
	}
}

func TestChangesFollowRefs(t *testing.T) {
	m, tree := twoAppends(t)
	m.append("audit", keyed(6)...)
	m.publish()
	const pair = changes + "main..audit/"
	id, old := tree.node(pair+"added").ID(), pair+"added/"+tree.names(pair + "added")[0]
	content, summary := tree.read(old), tree.node(pair+"summary.json").ID()

	m.Branch(mainBranch, 3)
	m.publish()
	equal(t, "rows once published", tree.texts(pair+"added"), nil)
	equal(t, "the earlier file", tree.read(old), content)
	equal(t, "inode", tree.node(pair+"added").ID(), id)
	if tree.node(pair+"summary.json").ID() == summary {
		t.Error("two summaries have one inode")
	}
}

func TestChangesOfABrokenRefFailAtListing(t *testing.T) {
	m, tree := twoAppends(t)
	m.Tag("lost", 99)
	m.publish()
	_, err := tree.node(changes + "lost..main/added").(Dir).List(t.Context())
	if err == nil || errors.Is(err, ErrNoEntry) || !strings.Contains(err.Error(), "99") {
		t.Errorf("error %v, want one about snapshot 99", err)
	}
}

func TestSummary(t *testing.T) {
	m, tree := twoAppends(t)
	m.SetSchema(icebergtest.Col(keyID, "key", "long"), m.fields[2], icebergtest.Col(extraID, "extra", "long"))
	m.publish()
	want := `{"from":{"snapshot_id":"1","schema_id":0},"to":{"snapshot_id":"2","schema_id":1},"added_rows":2,"removed_rows":0,"schema_changes":[` +
		`{"change":"renamed","field_id":1,"column":"key","from":"k","to":"key"},` +
		`{"change":"promoted","field_id":1,"column":"key","from":"int","to":"long"},` +
		`{"change":"added","field_id":4,"column":"extra","from":null,"to":"long"},` +
		`{"change":"dropped","field_id":2,"column":"x","from":"double","to":null}]}`
	compact := func(name string) string {
		return strings.Join(strings.Fields(string(tree.read(changes+name+"/summary.json"))), "")
	}
	equal(t, "1..main", compact("1..main"), want)
	equal(t, "0..1", compact("0..1"),
		`{"from":{"snapshot_id":null,"schema_id":0},"to":{"snapshot_id":"1","schema_id":0},"added_rows":3,"removed_rows":0,"schema_changes":[]}`)
}

func TestNoDirectoryHasTwoPaths(t *testing.T) {
	_, tree := twoAppends(t)
	seen := map[uint64]string{}
	for _, dir := range []string{
		"changes/1..2", "changes/1..main", "changes/1..current", "changes/1..2/added", "changes/1..2/removed", "changes/1..main/added",
		"changes/1..current/added", "snapshots/2/where", "snapshots/1/where", "current/where", "snapshots/2/where/k.eq.1",
		"snapshots/2/where/k.eq.%31", "snapshots/1/where/k.eq.1", "current/where/k.eq.1", "snapshots/2/where/k.eq.1/where/k.eq.1",
	} {
		id := tree.node(modelTable + dir).ID()
		if other, ok := seen[id]; ok {
			t.Errorf("%s and %s have one inode", dir, other)
		}
		seen[id] = dir
	}
}

func FuzzPair(f *testing.F) {
	tree := newLake(f).mount()
	v := must(tree.node("db/orders").(*tableDir).version(f.Context()))(f)
	for _, seed := range []string{"0.." + firstAppend, "launch..current", "a...b", "....", "%..%zz", "%6Dain..-1", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		p, err := v.Changes(name)
		if err != nil {
			if errors.Is(err, ErrNoEntry) == errors.Is(err, ErrBadName) || !fault.HasRemedy(err) {
				t.Fatalf("%q: %v lacks an errno or a remedy", name, err)
			}
			return
		}
		from, to, _ := strings.Cut(p.Name, table.RangeSeparator) // no ref of the sample has a dot
		back := must(v.Changes(to + table.RangeSeparator + from))(t)
		if p.From.Identity() != back.To.Identity() || p.To.Identity() != back.From.Identity() {
			t.Fatalf("%q is not the reverse of its reverse", name)
		}
	})
}
