package explorer

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/store/local"
	"github.com/bergfs/bergfs/internal/table"
	"github.com/bergfs/bergfs/internal/testing/icebergtest"
)

// A forgetful source keeps nothing, and counts the surveys that it is asked for.
type forgetful struct {
	Source  // is nil, since these tests read no rows
	table   *iceberg.Table
	surveys int
}

func (f *forgetful) Manifests(ctx context.Context, s *iceberg.Snapshot) (named []table.Manifest, err error) {
	list, err := f.table.ManifestList(ctx, s)
	for _, m := range list {
		named = append(named, table.Manifest{Name: m.Path, ManifestFile: m})
	}
	return named, err
}

func (f *forgetful) Planner() iceberg.Planner {
	return iceberg.Planner{Table: f.table, ReadManifest: f.table.ReadManifest}
}

func (*forgetful) FileName(_ *iceberg.Snapshot, task iceberg.Task) string { return task.Data.Path }

func (f *forgetful) Remember(ctx context.Context, _ *iceberg.Snapshot, _ func(*Survey) bool, build func(context.Context) (*Survey, error)) (*Survey, error) {
	f.surveys++
	return build(ctx)
}

func (*forgetful) rememberEvolution(ctx context.Context, build func(context.Context) *evolution) (*evolution, error) {
	return build(ctx), nil
}

func explore(t *testing.T, tb *icebergtest.Table) (*Table, *forgetful) {
	data, err := os.ReadFile(tb.MetadataPath())
	if err != nil {
		t.Fatal(err)
	}
	metadata, err := iceberg.ParseMetadata(data)
	if err != nil {
		t.Fatal(err)
	}
	source := &forgetful{table: &iceberg.Table{Metadata: metadata, Store: local.New()}}
	return &Table{Table: source.table, Source: source}, source
}

func heapBytes() int64 {
	runtime.GC()
	runtime.GC() // for pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestFootprintIsNearWhatASurveyKeepsAlive(t *testing.T) {
	for _, padding := range []int{50, 1000} {
		tb := icebergtest.New(t, t.TempDir(), 2, icebergtest.Col(1, "id", "long"))
		tb.SetSpec(icebergtest.PartitionField{SourceID: 1, Name: "id", Transform: "identity"})
		var files []icebergtest.File
		for i := range int64(2000) {
			data := icebergtest.Data(fmt.Sprint(i, strings.Repeat("x", padding)), 10).In(i)
			files = append(files, data, icebergtest.PositionDeletes(fmt.Sprint("deletes-", i), 1).For(data))
		}
		id := tb.Commit(icebergtest.Add(files...))
		table, _ := explore(t, tb)
		v, err := table.survey(t.Context(), table.Snapshot(id), false)
		if err != nil {
			t.Fatal(err)
		}
		with, estimate := heapBytes(), v.Footprint()
		if kept := with - heapBytes(); estimate < kept*9/10 || estimate > 2*kept {
			t.Errorf("with paths of %d bytes it keeps %d, and says %d", padding, kept, estimate)
		}
	}
}

func TestABundlePlansADamagedSnapshotOnce(t *testing.T) {
	tb := icebergtest.New(t, t.TempDir(), 2, icebergtest.Col(1, "id", "long"))
	tb.Commit(icebergtest.Add(icebergtest.Data("a", 1), icebergtest.EqualityDeletes("without keys", 1)))
	table, source := explore(t, tb)
	coverage, err := table.WriteBundle(t.Context(), io.Discard, false)
	if err != nil || len(coverage.Failures) != 1 || !coverage.AllFiles || source.surveys != 1 {
		t.Errorf("%d surveys gave %+v, %v", source.surveys, coverage, err)
	}
}
