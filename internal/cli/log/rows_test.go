package log

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/bergfs/bergfs"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/cli/command/lookup"
	"github.com/bergfs/bergfs/internal/testing/icebergtest"
	"github.com/bergfs/bergfs/storage"
)

func order(id int, region string, qty int) row {
	return row{idField: id, regionField: region, qtyField: qty}
}

// upsert commits rows in place of those with their ids.
func (f *fixture) upsert(rows ...row) (data, deletes icebergtest.File) {
	data, deletes = f.data(rows...), f.equalityDeletes(idField, rows...).With(idBounds(rows))
	f.Commit(icebergtest.Add(data, deletes))
	return data, deletes
}

func TestRowHistoryAsText(t *testing.T) {
	f := newFixture(t, 2)
	f.upsert(order(9, "us", 0))
	f.upsert(order(1, "eu", 1), order(2, "us", 1))
	f.upsert(order(1, "us", 1), order(2, "eu", 2), order(3, "eu", 3))
	f.upsert(order(3, "eu", 99))
	f.Branch("main", 3)
	f.fields = slices.Clone(f.fields)
	f.fields[qtyField-1].Name = "units"
	f.SetSchema(f.fields...)
	f.Commit(icebergtest.Add(f.equalityDeletes(idField, order(3, "", 0))))
	f.Expire(1)

	const want = `5  2024-03-01 00:08:00  delete  by an unknown writer
  id  region  units
  --  ------  -----
-  3  eu          3

After the commit below, the schema changed
~ renamed units (was qty)

3  2024-03-01 00:04:00  overwrite  by an unknown writer
  id  region  qty
  --  ------  ---
+  3  eu        3
~ id = 1
    region: "eu" -> "us"
~ id = 2
    region: "us" -> "eu"
    qty: 1 -> 2

2  2024-03-01 00:03:00  older history has expired
  id  region  qty
  --  ------  ---
=  1  eu        1
`
	stdout, stderr, err := f.log("--where", "region = 'eu'", "--key", "id")
	if stdout != want || !strings.Contains(stderr, "main was rolled back") || err != nil {
		t.Errorf("got %v\n%s%s\nwant\n%s", err, stdout, stderr, want)
	}
}

func TestAFailureIsNotAShorterHistory(t *testing.T) {
	f := newFixture(t, 2)
	lost, _ := f.upsert(order(1, "eu", 1))
	f.upsert(order(2, "eu", 2))
	f.must(os.Remove(lost.Path))

	stdout, _, err := f.log("--where", "id < 5")
	if err == nil || !strings.Contains(err.Error(), lost.Path) || !strings.HasPrefix(stdout, "2  ") || !strings.Contains(stdout, "INCOMPLETE") {
		t.Errorf("got %v\n%s", err, stdout)
	}
	if stdout, _, err = f.log("--where", "id < 5", "--json"); err == nil || json.Valid([]byte(stdout)) {
		t.Errorf("got %v\n%s", err, stdout)
	}
	if _, _, err = f.log("--where", "id < 5", "-n", "1"); err != nil {
		t.Errorf("damage beyond the limit gave %v", err)
	}
}

type countingStore struct {
	storage.Store
	mu    sync.Mutex
	opens map[string]int
}

func (s *countingStore) Open(ctx context.Context, path string) (storage.Object, error) {
	s.mu.Lock()
	s.opens[path]++
	s.mu.Unlock()
	return s.Store.Open(ctx, path)
}

// walk returns the commits that changed the row with an id, and how often each file was opened.
func (f *fixture) walk(id int) (changed []int64, opens map[string]int) {
	t := f.t
	lake, err := bergfs.Open(t.Context(), f.Dir, bergfs.Options{CacheDir: t.TempDir()})
	f.must(err)
	defer lake.Close()
	table, err := lookup.Table(t.Context(), lake.Tree(), "")
	f.must(err)
	store := &countingStore{Store: table.Store, opens: map[string]int{}}
	table.Store = store
	s, err := findSpan(table, "")
	f.must(err)
	for c, err := range table.Commits(t.Context(), s.snapshots, []iceberg.Predicate{{Path: s.schema.Path(idField), Values: []any{int64(id)}}}) {
		if f.must(err); c.AddedRows+c.RemovedRows > 0 {
			changed = append(changed, c.Snapshot.ID)
		}
	}
	return changed, store.opens
}

func TestOldVersionsOfARowAreNotReadForEachCommit(t *testing.T) {
	const commits = 30
	f := newFixture(t, 2)
	first, _ := f.upsert(order(1, "eu", 0), order(2, "eu", 0))
	for i := 1; i < commits; i++ {
		f.upsert(order(1, "eu", i))
	}
	if changed, opens := f.walk(1); len(changed) != commits || opens[first.Path] >= commits {
		t.Errorf("%d commits changed the row, and its first file was opened %d times", len(changed), opens[first.Path])
	}
}

func TestRowHistoryOpensOnlyWhatCanHoldTheKey(t *testing.T) {
	const commits, key = 40, 15
	f := newFixture(t, 2)
	var want []string
	for i := range commits {
		rows := []row{order(10*i, "eu", i), order(10*i+5, "eu", i)}
		if i == 20 || i == 30 { // both have bounds around the key, and one has the key
			rows[0][idField] = key - i/30
		}
		if data, deletes := f.upsert(rows...); i == 1 || i == 20 || i == 30 {
			want = append(want, data.Path, deletes.Path)
		}
	}

	changed, opens := f.walk(key)
	if !slices.Equal(changed, []int64{21, 2}) {
		t.Errorf("commits %v changed the row", changed)
	}

	var opened []string
	for path, n := range opens {
		if filepath.Ext(path) == ".parquet" {
			opened = append(opened, path)
		} else if n > 1 {
			t.Errorf("%s was opened %d times", path, n)
		}
	}
	slices.Sort(want)
	if slices.Sort(opened); !slices.Equal(opened, want) {
		t.Errorf("opened %q\nwant   %q", opened, want)
	}
}

func TestAnUpsertWithANewRowIDIsAnUpdate(t *testing.T) {
	f := &fixture{Table: &icebergtest.Table{Dir: "../../../testdata/lineage/table"}, t: t}
	stdout, _, err := f.log("--where", "id = 1")
	if err != nil || !strings.Contains(stdout, "~ id = 1\n    colour: \"red\" -> \"pink\"\n") {
		t.Errorf("got %v\n%s", err, stdout)
	}
}

func TestAColumnThatRowsShareIsNotTakenForTheKey(t *testing.T) {
	f := newFixture(t, 2)
	f.upsert(order(1, "eu", 1), order(2, "eu", 1), order(3, "us", 1))
	f.upsert(order(1, "eu", 5))
	f.Commit(icebergtest.Add(f.data(order(4, "eu", 1)), f.equalityDeletes(idField, order(2, "", 0))))

	stdout, stderr, err := f.log("--where", "region = 'eu'")
	if err != nil || strings.Contains(stdout, "->") || strings.Count(stdout, "\n- ") != 2 || !strings.Contains(stderr, "--key") {
		t.Errorf("got %v\n%s%s", err, stdout, stderr)
	}
	if stdout, _, err = f.log("--where", "id = 1", "--columns", "qty"); err != nil || !strings.Contains(stdout, "qty: 1 -> 5") {
		t.Errorf("got %v\n%s", err, stdout)
	}
}
