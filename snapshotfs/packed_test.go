package snapshotfs

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/bergfs/bergfs/cache"
)

const packedDir = modelTable + "current/packed"

// servedTexts is like texts, for the rows that arrow-go finds in the directory's files.
func (m mount) servedTexts(dir string) (texts []string) {
	m.t.Helper()
	for _, name := range m.names(dir) {
		data := m.read(dir + "/" + name)
		if size := m.stat(dir + "/" + name).Size; size != int64(len(data)) {
			m.t.Errorf("%s has %d bytes, and stat says %d", name, len(data), size)
		}
		table := must(pqarrow.ReadTable(m.t.Context(), bytes.NewReader(data), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator))(m.t)
		for r := array.NewTableReader(table, 0); r.Next(); {
			for i := range int(r.RecordBatch().NumRows()) {
				var row []any
				for _, column := range r.RecordBatch().Columns() {
					row = append(row, arrowValue(column, i))
				}
				texts = append(texts, fmt.Sprintf("%v", row))
			}
		}
	}
	slices.Sort(texts)
	return texts
}

func arrowValue(column arrow.Array, i int) any {
	if floats, ok := column.(*array.Float64); ok && column.IsValid(i) {
		return floats.Value(i)
	}
	return column.GetOneForMarshal(i)
}

func TestPacksOfRandomHistoriesMatchTheModel(t *testing.T) {
	packs := 0
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 1))
			m := newModel(t, 2+r.IntN(2))
			for range 16 {
				m.step(r)
			}
			m.publish()
			tree := m.lake.mount()
			forgetful := m.lake.mount(func(_ *Options, c *cache.Options) { c.MemoryBytes = 4 << 10 })
			check := func(dir string, want []string) {
				dir += "/packed"
				equal(t, dir, tree.texts(dir), want)
				equal(t, "the files of "+dir, tree.servedTexts(dir), want)
				for _, name := range tree.names(dir) {
					if packs += strings.Count(name, "pack-"); !bytes.Equal(tree.read(dir+"/"+name), forgetful.read(dir+"/"+name)) {
						t.Errorf("%s/%s has other bytes on another mount", dir, name)
					}
				}
			}
			ends := []string{mainBranch, strconv.Itoa(len(m.states) - 1), strconv.Itoa(len(m.states) / 2)}
			for _, end := range ends {
				if _, ok := m.heads[end]; end == mainBranch && !ok {
					continue
				}
				state, dir := m.at(end)
				check(dir, project(state.rows(), state.fields))
				if m.format >= 3 {
					check(dir+"/with-lineage", tree.texts(dir+"/with-lineage"))
				}
				f := pick(r, state.fields)
				filter, passes := randomFilter(r, f.ID, domains[f.ID])
				passing := slices.DeleteFunc(state.rows(), func(row modelRow) bool { return !passes(row[f.ID]) })
				check(dir+"/where/"+f.Name+"."+filter, project(passing, state.fields))

				from := 1 + r.IntN(len(m.states)-1)
				before, after := project(m.states[from].rows(), state.fields), project(state.rows(), state.fields)
				pair := fmt.Sprintf("%schanges/%d..%s", modelTable, from, end)
				check(pair+"/added", without(after, before))
				check(pair+"/removed", without(before, after))
			}
		})
	}
	if packs < 50 {
		t.Errorf("only %d packs were tried", packs)
	}
}

// threeFiles returns a table whose files make one pack.
func threeFiles(t *testing.T) *model {
	m := newModel(t, 2)
	for key := range int64(3) {
		m.append(mainBranch, modelRow{keyID: key, textID: "a"}, modelRow{keyID: key + 10})
	}
	m.publish()
	return m
}

func TestAPackOutlivesACommitButNotARefusal(t *testing.T) {
	m := threeFiles(t)
	tree := m.lake.mount(alwaysFresh)
	listed := tree.names(packedDir)
	if len(listed) != 1 || m.lake.openedWith(".parquet") > 0 || slices.Contains(tree.names(modelTable+"current"), "packed") {
		t.Fatalf("it lists %v, after opening %d data files", listed, m.lake.openedWith(".parquet"))
	}
	if err := tree.walkError(packedDir + "/packed"); !errors.Is(err, ErrNoEntry) {
		t.Errorf("packed/packed gives %v", err)
	}
	path := packedDir + "/" + listed[0]
	want := m.lake.mount().read(path)
	m.deleteKey(mainBranch, int64(1))
	m.publish()
	if slices.Equal(tree.names(packedDir), listed) || !bytes.Equal(tree.read(path), want) {
		t.Error("the pack kept its name, or its old name has other bytes")
	}
	node := tree.node(path)
	m.lake.change(func() { m.lake.broken["db|model"] = errForbidden })
	if err := tree.use(node); !errors.Is(err, errForbidden) {
		t.Errorf("after a refusal, opening gives %v", err)
	}
}

func TestAPackWithALostFileFailsToOpen(t *testing.T) {
	m := threeFiles(t)
	lost := m.head(mainBranch)[1].Path
	if err := os.Remove(lost); err != nil {
		t.Fatal(err)
	}
	tree := m.lake.mount()
	path := packedDir + "/" + tree.names(packedDir)[0]
	if attr := tree.stat(path); attr.Size == 0 || !attr.Inexact {
		t.Errorf("stat gives %+v", attr)
	}
	if err := tree.use(tree.node(path)); err == nil || errors.Is(err, ErrNoEntry) || !strings.Contains(err.Error(), lost) {
		t.Errorf("opening gives %v", err)
	}
}

func TestARemountSizesAPackFromTheCacheDirectory(t *testing.T) {
	m := threeFiles(t)
	m.deleteKey(mainBranch, int64(1))
	m.publish()
	dir := t.TempDir()
	ending := func() []byte {
		tree := m.lake.mount(func(_ *Options, c *cache.Options) { c.Dir = dir })
		o := must(tree.node(packedDir + "/" + tree.names(packedDir)[0]).(File).Open(t.Context()))(t)
		defer o.Close()
		end := make([]byte, 256)
		must(o.ReadAt(t.Context(), end, o.Size()-int64(len(end))))(t)
		return end
	}
	first := ending()
	opened := m.lake.openedWith(".parquet")
	if !bytes.Equal(ending(), first) || m.lake.openedWith(".parquet") != opened || opened == 0 {
		t.Errorf("the footer differs, or %d opens grew to %d", opened, m.lake.openedWith(".parquet"))
	}
}
