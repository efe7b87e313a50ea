package info

import (
	"fmt"
	"os"
	"testing"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/store/local"
	it "github.com/bergfs/bergfs/internal/testing/icebergtest"
)

func TestRowsAreExactOnlyWhereManifestsSettleThem(t *testing.T) {
	a, b := it.Data("a.parquet", 10), it.Data("b.parquet", 5)
	keys := it.EqualityDeletes("keys.parquet", 2, 1)
	type commits = [][]it.File
	for _, c := range []struct {
		name, want string
		commits    func(*it.Table) commits
	}{
		{"no deletes", "15", func(*it.Table) commits { return commits{{a, b}} }},
		{"vector", "12", func(tb *it.Table) commits { return commits{{a, b}, {tb.Vector(a, 1, 2, 3)}} }},
		{"vector of a file that is gone", "5", func(tb *it.Table) commits { return commits{{b}, {tb.Vector(a, 1)}} }},
		{"vector and keys", "at most 14", func(tb *it.Table) commits { return commits{{a, b}, {tb.Vector(a, 1), keys}} }},
		{"keys beside their replacements", "15", func(*it.Table) commits { return commits{{a, b, keys}} }},
		{"positions", "at most 15", func(*it.Table) commits { return commits{{a, b}, {it.PositionDeletes("p.parquet", 4).For(a)}} }},
		{"no count", "unknown", func(*it.Table) commits { return commits{{a, it.Data("c.parquet", -1)}} }},
	} {
		t.Run(c.name, func(t *testing.T) {
			tb := it.New(t, t.TempDir(), 3, it.Col(1, "id", "long"))
			var last int64
			for _, files := range c.commits(tb) {
				last = tb.Commit(it.Add(files...))
			}
			document, err := os.ReadFile(tb.MetadataPath())
			if err != nil {
				t.Fatal(err)
			}
			m, err := iceberg.ParseMetadata(document)
			if err != nil {
				t.Fatal(err)
			}
			plan, err := iceberg.Planner{Table: &iceberg.Table{Metadata: m, Store: local.New()}}.Plan(t.Context(), m.Snapshot(last))
			if err != nil {
				t.Fatal(err)
			}
			got := "unknown"
			if contents := contentsOf(plan.Tasks, nil, 0); contents.RowsExact {
				got = fmt.Sprint(*contents.Rows)
			} else if contents.Rows != nil {
				got = fmt.Sprint("at most ", *contents.Rows)
			}
			if got != c.want {
				t.Errorf("got %s rows, want %s", got, c.want)
			}
		})
	}
}
