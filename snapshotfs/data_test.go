package snapshotfs

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/storage"
)

// rows returns the column names of a node, and the first value of each row.
func (m mount) rows(path string) (columns, keys []string) {
	m.t.Helper()
	schema, rows, err := m.node(path).(RowReader).Rows(m.t.Context())
	if err != nil {
		m.t.Fatal(err)
	}
	for _, f := range schema.Fields {
		columns = append(columns, f.Name)
	}
	for row, err := range rows {
		keys = append(keys, fmt.Sprint(must(row, err)(m.t)[0]))
	}
	slices.Sort(keys)
	return columns, keys
}

func TestRowsOfEveryView(t *testing.T) {
	m := newLake(t).mount()
	expected := os.DirFS("../testdata/expected")
	views := must(fs.Glob(expected, "db/*/*/*.jsonl"))(t)
	equal(t, "views", len(views), 17)
	firstValue := regexp.MustCompile(`(?m)^\{"\w+":(\d+)`)
	for _, view := range views {
		var want []string
		for _, match := range firstValue.FindAllSubmatch(must(fs.ReadFile(expected, view))(t), -1) {
			want = append(want, string(match[1]))
		}
		slices.Sort(want)
		dir := strings.TrimSuffix(view, ".jsonl")
		_, got := m.rows(dir)
		equal(t, dir, got, want)

		got = nil
		for _, name := range m.names(dir) {
			_, keys := m.rows(dir + "/" + name)
			got = append(got, keys...)
		}
		slices.Sort(got)
		equal(t, dir+", file by file", got, want)
	}
}

func TestSchemaOfEachKindOfDirectory(t *testing.T) {
	l := newLake(t)
	l.commit("db|orders", "orders", vLatest, func(doc map[string]any) {
		refs := doc["refs"].(map[string]any)
		refs["old"] = map[string]any{"type": "branch", "snapshot-id": refs["launch"].(map[string]any)["snapshot-id"]}
	})
	m := l.mount()
	for dir, want := range map[string]bool{"branches/old": true, "tags/launch": false, "snapshots/" + secondAppend: false} {
		columns, _ := m.rows("db/orders/" + dir)
		equal(t, dir+" has the column added later", slices.Contains(columns, "coupon"), want)
	}
}

func TestSnapshotsShareUnchangedFiles(t *testing.T) {
	m := newLake(t).mount()
	shared := func(a, b string) (n int) {
		for _, e := range m.list("db/orders/snapshots/" + a) {
			if slices.Contains(m.list("db/orders/snapshots/"+b), e) {
				n++
			}
		}
		return n
	}
	equal(t, "files kept by an append", shared(firstAppend, secondAppend), 3)
	var files []struct{ Deletes []any }
	m.decode("db/orders/metadata/snapshots/"+positionDeletes+"/files.json", &files)
	files = slices.DeleteFunc(files, func(f struct{ Deletes []any }) bool { return len(f.Deletes) > 0 })
	equal(t, "files kept by a delete", shared(secondAppend, positionDeletes), len(files))

	pattern := regexp.MustCompile(`^region=(apac|eu|us)--0000\d-[-0-9a-f]+-[0-9a-f]{16}\.parquet$`)
	for _, name := range m.names("db/orders/current") {
		if !pattern.MatchString(name) {
			t.Errorf("%s does not match %s", name, pattern)
		}
	}
}

func TestEmptyTable(t *testing.T) {
	l := newLake(t)
	l.commit("db|orders", "orders", vEmpty)
	m := l.mount()
	names := m.names("db/orders/current")
	if len(names) != 1 || !strings.HasPrefix(names[0], "empty-") || !bytes.HasPrefix(m.read("db/orders/current/"+names[0]), []byte("PAR1")) {
		t.Fatalf("got %q, want one Parquet file", names)
	}
	columns, keys := m.rows("db/orders/current/" + names[0])
	equal(t, "first column", columns[0], "order_id")
	equal(t, "rows", len(keys), 0)
	equal(t, "snapshots", len(m.names("db/orders/snapshots")), 0)
	equal(t, "log", string(m.read("db/orders/metadata/log.json")), "[]\n")
}

// verbatimFile opens a file that needs no rewriting, having put its served
// bytes in the place of its source.
func verbatimFile(t *testing.T) (m mount, name string, o storage.Object) {
	t.Helper()
	const dir = "db/orders/snapshots/" + firstAppend
	l := newLake(t)
	m = l.mount()
	name = dir + "/" + m.names(dir)[0]
	source := strings.Replace(m.node(name).(*dataFile).task.Data.Path, sampleLocation, l.dir, 1)
	if err := os.WriteFile(source, m.read(name), 0o644); err != nil {
		t.Fatal(err)
	}
	m = l.mount()
	o = must(m.node(name).(File).Open(t.Context()))(t)
	t.Cleanup(func() { o.Close() })
	if _, ok := o.(storage.LocalObject); !ok {
		t.Fatalf("got a %T, want a storage.LocalObject", o)
	}
	return m, name, o
}

func TestVerbatimFileStaysLocal(t *testing.T) {
	m, name, o := verbatimFile(t)
	equal(t, "bytes", must(io.ReadAll(io.NewSectionReader(o.(storage.LocalObject).File(), 0, 1<<20)))(t), m.read(name))
}

func TestFilesKeepNoPlanAlive(t *testing.T) {
	m := newLake(t).mount(func(_ *Options, c *cache.Options) { c.MemoryBytes = 1 })
	dir := m.node("db/orders/snapshots/" + firstAppend).(*dataDir)
	l := must(dir.listing(t.Context()))(t)
	file, entry := dir.file(l, l.Files[0].Name), weak.Make(l.Tasks[0].Data)
	m.list("db/events/current") // pushes the listing out of the cache
	runtime.GC()
	if file.listing.Value() != nil || entry.Value() != nil {
		t.Error("a file keeps its listing or its manifest alive")
	}
	equal(t, "inexact", file.Stat(t.Context()).Inexact, false)
}

func TestSizesAreFetchedAhead(t *testing.T) {
	for layout, want := range map[Layout]int{Lazy: 6, Compact: 2} {
		synctest.Test(t, func(t *testing.T) {
			l := newLake(t)
			l.lost = []string{".parquet"} // attempts are enough, and keep codecs out of the bubble
			m := l.mount(func(o *Options, _ *cache.Options) { o.Layout = layout })
			dir := "db/orders/snapshots/" + secondAppend + "/"
			names := m.names(dir)
			m.stat(dir + names[0])
			m.stat(dir + names[0])
			time.Sleep(time.Second)
			equal(t, "files opened for one", l.openedWith(".parquet"), 1)
			m.stat(dir + names[1])
			time.Sleep(time.Second)
			equal(t, "files opened for two", l.openedWith(".parquet"), want)
		})
	}
}
