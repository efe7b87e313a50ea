package snapshotfs

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/bergfs/bergfs/cache"
)

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestFS(t *testing.T) {
	l := newLake(t)
	l.commit("db|orders", "orders", vDeleted)
	l.commit("db|events", "events", 2)
	fsys := l.mount().FS(t.Context())
	if err := fstest.TestFS(fsys, StatusPath, "db/orders/current", "db/orders/tags/launch", "db/events/metadata/log.json"); err != nil {
		t.Fatal(err)
	}
}

func TestOpenFiles(t *testing.T) {
	fsys := newLake(t).mount().FS(t.Context())
	f := must(fsys.Open("db/orders/metadata/log.json"))(t)
	var last [2]byte
	if _, err := f.(io.ReaderAt).ReadAt(last[:], must(f.(io.Seeker).Seek(-2, io.SeekEnd))(t)); err != nil || string(last[:]) != "]\n" {
		t.Errorf("the file ends in %q (%v)", last, err)
	}
	if err := f.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := f.Read(last[:]); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("read after Close: %v", err)
	}
	if _, err := fsys.Open("db/nothing"); !os.IsNotExist(err) {
		t.Errorf("open of an absent name: %v", err)
	}
}

func TestLayout(t *testing.T) {
	m := newLake(t).mount()
	for dir, want := range map[string][]string{
		".":                  {".bergfs", "db"},
		"db":                 {"events", "orders"},
		"db/orders":          {TableGuard, "as-of", "branches", "changes", "current", "explorer.html", "metadata", "snapshots", "tags"},
		"db/orders/branches": {"audit", "main"},
		"db/orders/tags":     {"launch"},
		"db/orders/metadata": {"log.json", "snapshots", "table.json"},
		"db/orders/metadata/snapshots/" + firstAppend: {"files.json", "manifest-list.json", "manifests", "partitions.json"},
	} {
		equal(t, dir, m.names(dir), want)
	}
	equal(t, "current is no link", must(fs.Lstat(m.FS(t.Context()), current))(t).IsDir(), true)
	equal(t, "current", m.list(current), m.list("db/orders/branches/main"))
}

func TestSingleTableIsTheRoot(t *testing.T) {
	l := newLake(t)
	l.commit("", "orders", vLatest)
	m := l.mount()
	equal(t, "root", m.names("."), []string{".bergfs", TableGuard, "as-of", "branches", "changes", "current", "explorer.html", "metadata", "snapshots", "tags"})
	equal(t, "files", len(m.names("current")), 9)
}

func TestNewFailsOnAnUnusableSource(t *testing.T) {
	l := newLake(t)
	l.down = errors.New("connection refused")
	if _, err := New(t.Context(), l, Options{}); !errors.Is(err, l.down) {
		t.Errorf("got %v, want %v", err, l.down)
	}
}

func TestWalk(t *testing.T) {
	m := newLake(t).mount()
	want := m.node("db/orders/snapshots/" + firstAppend).ID()
	for _, p := range []string{"/db//orders/as-of/2024-03-02/", "./db/events/../orders/as-of/2024-03-02/../" + firstAppend} {
		equal(t, p, m.node(p).ID(), want)
	}
	for _, p := range []string{
		"nothing", "db/orders/branches/launch", "db/orders/tags/main", "db/orders/snapshots/1",
		"db/orders/snapshots/.git", "db/orders/current/_metadata", "db/orders/metadata/log.json/x", ".bergfs/x",
	} {
		if err := m.walkError(p); !errors.Is(err, ErrNoEntry) {
			t.Errorf("%s: got %v, want ErrNoEntry", p, err)
		}
	}
	if err := m.walkError("db/../.."); !errors.Is(err, ErrBadName) {
		t.Errorf("leaving the tree: got %v, want ErrBadName", err)
	}
	equal(t, "errors after misses", m.Status().Errors, []Problem{})

	// An id has one spelling. Any other is a mistyped revision, which status explains.
	for _, prefix := range []string{"0", "+"} {
		if err := m.walkError("db/orders/snapshots/" + prefix + firstAppend); !errors.Is(err, ErrNoEntry) {
			t.Errorf("an id after %s: got %v, want ErrNoEntry", prefix, err)
		}
	}
	equal(t, "errors after mistyped revisions", len(m.Status().Errors), 2)
}

func TestCatalogNames(t *testing.T) {
	l := newLake(t)
	long := strings.Repeat("長", 100)
	for _, name := range []string{"db|orders|t", "db|orders.namespace", "db|events|a|t", ".bergfs|t", "x|k=v/*", "x|" + long + "1", "x|" + long + "2"} {
		l.commit(name, "orders", vFirstAppend, func(doc map[string]any) {
			for _, ref := range []string{"fix/eu", long} {
				doc["refs"].(map[string]any)[ref] = map[string]any{"type": "tag", "snapshot-id": json.Number(firstAppend)}
			}
		})
	}
	m := l.mount()
	equal(t, "root", m.names("."), []string{"%2Ebergfs", ".bergfs", "db", "x"})
	equal(t, "db", m.names("db"), []string{"events", "events.namespace", "orders", "orders.namespace", "orders.namespace.namespace"})
	tables := []string{"db/events.namespace/a/t", "db/orders.namespace", "db/orders.namespace.namespace/t", "%2Ebergfs/t"}
	equal(t, "tables in x", len(m.names("x")), 3)
	for _, name := range m.names("x") {
		tables = append(tables, "x/"+name)
	}
	for _, table := range tables {
		tags := m.names(table + "/tags")
		if len(tags) != 2 || tags[0] != "fix%2Feu" || len(tags[1]) > 255 || len(path.Base(table)) > 255 {
			t.Fatalf("%s has the tags %q", table, tags)
		}
		equal(t, table, len(m.names(table+"/tags/"+tags[1])), 3)
	}
}

// everyNode calls visit for each node below dir but the status file.
func (m mount) everyNode(dir string, visit func(path string, e Entry, n Node)) {
	for _, e := range m.list(dir) {
		p := path.Join(dir, e.Name)
		if p == StatusPath {
			continue
		}
		visit(p, e, must(m.node(dir).(Dir).Lookup(m.t.Context(), e.Name))(m.t))
		if e.Type.IsDir() {
			m.everyNode(p, visit)
		}
	}
}

// The second mount sees the files elsewhere, has no memory to keep anything,
// and meets the snapshots in another order.
func TestIdentityAcrossSnapshotsAndMounts(t *testing.T) {
	type file struct {
		Attr  Attr
		Bytes string
	}
	files, dirs := map[uint64]file{}, map[uint64]string{}
	survey := func(m mount) map[string]uint64 {
		ids := map[string]uint64{}
		m.everyNode(".", func(p string, e Entry, n Node) {
			attr := n.Stat(t.Context())
			if ids[p] = e.ID; e.ID != n.ID() || e.ID == 0 || e.Type != attr.Mode.Type() || attr.Inexact {
				t.Errorf("%s is listed as %+v, and is %d, %+v", p, e, n.ID(), attr)
			}
			if !attr.Mode.IsRegular() {
				if other, ok := dirs[e.ID]; ok && other != p {
					t.Errorf("%s and %s share an inode", p, other)
				}
				dirs[e.ID] = p
				return
			}
			f := file{attr, string(m.read(p))}
			equal(t, p+": size", attr.Size, int64(len(f.Bytes)))
			if first, ok := files[e.ID]; ok && !cmp.Equal(first, f) {
				t.Errorf("%s: one inode has two contents or times", p)
			}
			files[e.ID] = f
		})
		return ids
	}
	first := survey(newLake(t).mount())
	second := newLake(t).mount(func(_ *Options, c *cache.Options) { c.MemoryBytes = 1 })
	second.list("db/orders/branches/audit")
	equal(t, "inodes", survey(second), first)
}

func TestWorkFollowsDemand(t *testing.T) {
	l := newLake(t)
	m := l.mount()
	m.list("db")
	m.stat("db/orders")
	equal(t, "tables loaded to list a namespace and stat a table", l.loads, 0)

	for _, id := range m.names("db/orders/snapshots") {
		m.stat("db/orders/snapshots/" + id)
		m.list("db/orders/metadata/snapshots/" + id)
	}
	m.stat("db/orders/current")
	equal(t, "files opened to stat snapshots", len(l.opened), 0)
	equal(t, "tables loaded", l.loads, 1)

	for _, id := range []string{firstAppend, secondAppend, positionDeletes} {
		for _, name := range m.names("db/orders/snapshots/" + id) {
			m.node("db/orders/snapshots/" + id + "/" + name)
		}
	}
	equal(t, "Parquet files opened to list and look up", l.openedWith(".parquet"), 0)
	equal(t, "manifests and their lists", l.openedWith(".avro"), 6)
	for location, times := range l.opened {
		equal(t, "opens of "+location, times, 1)
	}
}

func TestCancellationIsNeitherKeptNorReported(t *testing.T) {
	m := newLake(t).mount()
	dir := m.node("db/orders/snapshots/" + positionDeletes).(Dir)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := dir.List(cancelled); !errors.Is(err, context.Canceled) {
		t.Errorf("List: got %v, want context.Canceled", err)
	}
	entries := must(dir.List(t.Context()))(t)
	file := must(dir.Lookup(t.Context(), entries[0].Name))(t)
	equal(t, "interrupted stat is inexact", file.Stat(cancelled).Inexact, true)
	equal(t, "next stat is inexact", file.Stat(t.Context()).Inexact, false)
	equal(t, "errors", m.Status().Errors, []Problem{})
	if !slices.IsSortedFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) }) {
		t.Errorf("unsorted listing: %v", entries)
	}
}
