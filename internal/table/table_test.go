package table

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/bergfs/bergfs/catalog"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/store/local"
	"github.com/bergfs/bergfs/internal/store/relocate"
	"github.com/bergfs/bergfs/storage"
	"github.com/bergfs/bergfs/testdata"
)

// ordersVersion returns the latest version of the sample's db.orders. The tests of
// package snapshotfs cover how a table follows its catalog.
func ordersVersion(t testing.TB, memoryBytes int64) *Version {
	dir := t.TempDir()
	if err := testdata.Unpack(dir); err != nil {
		t.Fatal(err)
	}
	document, readErr := os.ReadFile(filepath.Join(dir, "db/orders/metadata/v12.metadata.json"))
	m, parseErr := iceberg.ParseMetadata(document)
	if err := errors.Join(readErr, parseErr); err != nil {
		t.Fatal(err)
	}
	store := relocate.Store(local.New(), storage.Move{From: "s3://bergfs-demo/warehouse", To: dir})
	table := &Table{source: newSource(t, memoryBytes)}
	return table.newVersion(&catalog.Table{Table: &iceberg.Table{Metadata: m, Store: store}}, nil)
}

func countRows(t *testing.T, set RowSet) (n int64) {
	l, err := set.List(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, err := range Rows(t.Context(), set, l.Tasks, RowOptions{}) {
		if n++; err != nil {
			t.Fatal(err)
		}
	}
	return n
}

func TestRevisions(t *testing.T) {
	v := ordersVersion(t, 0)
	for name, want := range map[string]int64{"current": 101, "main": 101, "%6Dain": 101, "audit": 141, "launch": 80, "3326913797893184193": 40} {
		s, err := v.Revisions().Scan(name)
		if err != nil || countRows(t, s) != want {
			t.Errorf("%s: %v, or other than %d rows", name, err, want)
		}
	}
	for name, mayCome := range map[string]bool{"nowhere": false, "007": false, "7": true} {
		if _, err := v.Revisions().Scan(name); !errors.Is(err, ErrNoEntry) || errors.Is(err, ErrNoSnapshot) != mayCome {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestChangesCountTheirRows(t *testing.T) {
	v := ordersVersion(t, 0)
	for name, want := range map[string][2]int64{"main..audit": {40, 0}, "launch..0": {0, 80}, "817560169941682816..5955780824053358860": {7, 7}} {
		c, err := v.Changes(name)
		if err != nil {
			t.Fatal(err)
		}
		added, removed, err := c.Count(t.Context())
		if read := [2]int64{countRows(t, c.Added()), countRows(t, c.Removed())}; err != nil || read != want || [2]int64{added, removed} != want {
			t.Errorf("%s: counted %d and %d (%v), read %d, want %d", name, added, removed, err, read, want)
		}
	}
}

func TestParsedManifestsAreForgotten(t *testing.T) {
	v := ordersVersion(t, 1)
	countRows(t, v.Refs[Main])
	v.reader.source.Cache.DropOversize()
	// Cleanups run outside any synctest bubble, so this waits on the real clock.
	for deadline, left := time.Now().Add(time.Minute), true; left; time.Sleep(time.Millisecond) {
		runtime.GC()
		left = false
		for range v.reader.parsed.Range {
			left = true
		}
		if time.Now().After(deadline) {
			t.Fatal("a manifest that nothing uses is still on record")
		}
	}
}
