package iceberg

import (
	"context"
	"encoding/binary"
	"maps"
	"math"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	it "github.com/bergfs/bergfs/internal/testing/icebergtest"
)

func TestBucketHashMatchesTheSpecification(t *testing.T) {
	for _, c := range []struct {
		kind Kind
		text string
		want int32
	}{
		{Int, "34", 2017239379},
		{Long, "34", 2017239379},
		{Decimal, "14.20", -500754589},
		{Date, "2017-11-16", -653330422},
		{Time, "22:31:08", -662762989},
		{Timestamp, "2017-11-16T22:31:08", -2047944441},
		{Timestamp, "2017-11-16T22:31:08.000001", -1207196810},
		{TimestampTZ, "2017-11-16T14:31:08-08:00", -2047944441},
		{TimestampNS, "2017-11-16T22:31:08.000001001", -1207196810},
		{TimestampTZNS, "2017-11-16T14:31:08.000001001-08:00", -1207196810},
		{String, "iceberg", 1210000089},
		{UUID, "f79c3e09-677c-4bbd-a479-3f349cb785e7", 1488055340},
		{Fixed, "00010203", -188683207},
		{Binary, "00010203", -188683207},
	} {
		v, _ := parseLiteral(Type{Kind: c.kind, Precision: 4, Scale: 2, Length: 4}, c.text)
		if got, _ := bucketHash(c.kind, v); got != c.want {
			t.Errorf("%s %s: got %d, want %d", c.kind, c.text, got, c.want)
		}
	}
}

// filtered plans main. It marks with "?" each predicate that the manifest leaves open.
func filtered(t *testing.T, tb *it.Table, filter string) (string, *Plan) {
	t.Helper()
	table := load(tb)
	planner := Planner{Table: table}
	for text := range strings.FieldsSeq(filter) {
		planner.Filter = append(planner.Filter, must(table.ParsePredicate(table.Schemas[0], text)))
	}
	plan := must(planner.Plan(t.Context(), must(table.RefSnapshot("main"))))
	if plan.Warnings != nil {
		t.Errorf("%s: warnings: %q", filter, plan.Warnings)
	}
	var tasks []string
	for _, task := range plan.Tasks {
		tasks = append(tasks, path.Base(task.Data.Path)+strings.Repeat("?", len(task.Filter)))
	}
	return strings.Join(tasks, " "), plan
}

func TestPruneByPartition(t *testing.T) {
	for _, c := range []struct {
		typ, transform  string
		value           any
		all, some, none string // tests with each outcome
	}{
		// The specification's examples of truncation.
		{"int", "truncate[10]", int32(0), "gte.0 lt.10", "eq.1 lt.9", "eq.-1 gte.10"},
		{"long", "truncate[10]", int64(-10), "gte.-10 lt.0", "eq.-1", "eq.0 lt.-10"},
		{"decimal(4,2)", "truncate[50]", []byte{0x04, 0x1a}, "gte.10.50 lt.11", "eq.10.65", "eq.11 eq.10.49"},
		{"string", "truncate[3]", "ice", "gte.ice lt.icf", "eq.iceberg eq.ice", "eq.ic eq.icf"},
		{"binary", "truncate[3]", []byte{1, 2, 3}, "lt.010204", "eq.0102030405 gt.010203ffff", "eq.0102"},

		{"string", "truncate[3]", "ic", "eq.ic", "", "eq.ice"},
		{"int", "truncate[10]", int32(math.MaxInt32 - 1), "is.notnull", "eq.-2147483648", ""},
		{"int", "bucket[16]", int32(2017239379 % 16), "neq.35", "eq.34 neq.34 in.34,35 gt.0", "eq.35 is.null"},
		{"int", "bucket[16]", nil, "is.null", "", "eq.34 neq.34"},
		{"date", "year", int32(47), "gte.2017-01-01 lte.2017-12-31", "eq.2017-11-16", "lt.2017-01-01 gt.2017-12-31"},
		{"timestamp", "month", int32(574), "gte.2017-11-01 lt.2017-12-01", "eq.2017-11-16", "lt.2017-11-01 gte.2017-12-01"},
		{"timestamptz", "day", int32(17486), "gte.2017-11-16 lt.2017-11-17", "gt.2017-11-16", "lt.2017-11-16 gte.2017-11-17"},
		{"timestamp_ns", "hour", int32(419686), "lt.2017-11-16T23:00", "eq.2017-11-16T22:31:08", "lt.2017-11-16T22:00"},
		{"timestamp", "day", int32(0), "lt.1970-01-02", "eq.1969-12-31T10:00 gte.1970-01-01", "lt.1969-12-31"},
		{"date", "day", int32(0), "eq.1970-01-01", "", "eq.1969-12-31"},
		{"double", "identity", math.NaN(), "is.nan neq.1", "", "gt.1 lte.1 is.notnan"},
		{"double", "identity", math.Copysign(0, -1), "eq.0 is.notnan", "", "lt.0"},
		{"int", "void", nil, "", "eq.1 is.null", ""},
		{"int", "zorder", int32(5), "", "eq.1 is.null", ""},
	} {
		tb := it.New(t, t.TempDir(), 3, it.Col(1, "c", c.typ)).SetSpec(by(1, c.transform))
		tb.Commit(it.Add(data("a").In(c.value)))
		for want, tests := range map[string]string{"a": c.all, "a?": c.some, "": c.none} {
			for test := range strings.FieldsSeq(tests) {
				if got, _ := filtered(t, tb, "c."+test); got != want {
					t.Errorf("%s of %s = %v, %s: got %q, want %q", c.transform, c.typ, c.value, test, got, want)
				}
			}
		}
	}
}

func TestPruneByStatistics(t *testing.T) {
	tb := newTable(t, 2)
	tb.Commit(it.Add(data("bare"), data("a").With(
		it.Stats{ID: 1, Values: 10, Lower: int64(1), Upper: int64(5)},
		it.Stats{ID: 2, Values: 10, Lower: "ab", Upper: "cd"},
		it.Stats{ID: 3, Values: 10, NaNs: -1, Lower: 1.0, Upper: 2.0},
		it.Stats{ID: 5, Values: 10, Lower: int32(7), Upper: int32(7)},
		it.Stats{ID: 6, Values: 10, Lower: []byte("0123456789abcdef"), Upper: []byte("1123456789abcdef")},
		it.Stats{ID: 8, Values: 10, Nulls: 10},
	)))
	for filter, want := range map[string]string{
		"id.gt.5":            "bare?",
		"id.lte.5":           "bare? a",
		"id.lte.5 name.eq.b": "bare?? a?",
		"name.eq.cde":        "bare? a?", // the bound may have been cut short
		"name.eq.ce":         "bare?",
		"score.lt.3":         "bare? a?", // there may be NaNs
		"score.gt.3":         "bare?",
		"who.org.eq.7":       "bare? a?",
		"who.org.is.null":    "bare? a?",
		"who.org.eq.8":       "bare?",
		"price.is.null":      "bare? a",
		"price.neq.1":        "bare?",

		"key.eq." + strings.Repeat("f", 32): "bare? a?",
	} {
		if got, _ := filtered(t, tb, filter); got != want {
			t.Errorf("%s: got %q, want %q", filter, got, want)
		}
	}
}

func TestPruneWithAnOlderType(t *testing.T) {
	tb := it.New(t, t.TempDir(), 2, it.Col(1, "c", "int")).SetSpec(by(1, "identity"))
	tb.Commit(it.Add(data("a").In(int32(1))))
	tb.Commit(it.Add(data("b").In(int32(2))))
	for n := range int32(3) {
		tb.Commit(it.Add(data(string('c' + n)).In(3 + n)))
	}
	tb.SetSchema(it.Col(1, "c", "long"))
	if got, plan := filtered(t, tb, "c.eq.2"); got != "b" || plan.Pruning.SkippedManifests.Count != 1 {
		t.Errorf("got %q, %+v", got, plan.Pruning)
	}
}

func TestUnreliableSummariesPruneNothing(t *testing.T) {
	table := load(newTable(t, 2).SetSpec(by(1, "identity")))
	filter := []Predicate{must(ParsePredicate(table.CurrentSchema(), "id.eq.99"))}
	long := func(n uint64) []byte { return binary.LittleEndian.AppendUint64(nil, n) }
	for name, s := range map[string]PartitionSummary{
		"no bounds":   {ContainsNull: true},
		"wrong width": {Lower: long(1)[:4], Upper: long(2)[:4]},
		"reversed":    {Lower: long(2), Upper: long(1)},
	} {
		if newPruner(table.Metadata, filter, new(Pruning)).excludes(ManifestFile{Spec: table.spec(1), Partitions: []PartitionSummary{s}}) {
			t.Errorf("%s: the manifest was skipped", name)
		}
	}
}

func TestPruningCountsAndKeepsDeletes(t *testing.T) {
	tb := newTable(t, 2).SetSpec(by(7, "identity"))
	file := func(name string, n int32, id int64) it.File {
		f := data(name).In(n).With(it.Stats{ID: 1, Values: 10, Lower: id, Upper: id})
		f.Bytes = 100
		return f
	}
	tb.Commit(it.Add(file("oldest", 1, 1)))
	tb.Commit(it.Add(file("a", 0, 1), file("b", 0, 1)))
	tb.Commit(it.Add(file("c", 2, 1), file("d", 2, 9), file("e", 3, 1)))
	tb.Commit(it.Add(pos("p").For(file("c", 8, 1))))
	tb.Commit(it.Add(eq("q").In(int32(2)), eq("r").In(int32(3))))

	_, plan := filtered(t, tb, "n.eq.2 id.eq.1")
	if got := describe(plan); got != "c<p,q" {
		t.Errorf("got %s", got)
	}
	got := plan.Pruning
	if got.Manifests.Count != 3 || got.SkippedManifests.Count != 1 || got.ManifestFiles != 2 ||
		got.Files != (FileCount{4, 400}) || got.ByPartition != (FileCount{2, 200}) || got.ByBounds != (FileCount{1, 100}) {
		t.Errorf("got %+v", got)
	}
}

func TestPlanPair(t *testing.T) {
	tb := newTable(t, 2)
	tb.Commit(it.Add(data("a")))
	tb.Commit(it.Add(eq("q")))
	tb.Commit(it.Add(data("b")))
	table := load(tb)
	for _, c := range []struct {
		from, to      int64
		want          string
		dataManifests int64
	}{
		{0, 1, "..a", 1},
		{1, 2, "a..a<q", 2},
		{2, 3, "..b", 1},
		{3, 2, "b..", 1},
		{3, 3, "..", 0},
		{3, 0, "a<q b..", 2},
	} {
		var reads atomic.Int64
		planner := Planner{Table: table, ReadManifest: func(ctx context.Context, m ManifestFile, keep Columns) (*Manifest, error) {
			if !m.Deletes {
				reads.Add(1)
			}
			return table.ReadManifest(ctx, m, keep)
		}}
		from, to, err := planner.PlanPair(t.Context(), table.Snapshot(c.from), table.Snapshot(c.to))
		if err != nil {
			t.Fatal(err)
		}
		if got := describe(from) + ".." + describe(to); got != c.want || reads.Load() != c.dataManifests || from.Warnings != nil || to.Warnings != nil {
			t.Errorf("%+v: got %q from %d data manifests, with warnings %q and %q", c, got, reads.Load(), from.Warnings, to.Warnings)
		}
	}
}

func TestOrNaNPrunesOnlyWhereNaNsAreCounted(t *testing.T) {
	tb := it.New(t, t.TempDir(), 2, it.Col(1, "x", "double"))
	file := func(name string, nans int64, upper float64) it.File {
		f := data(name)
		f.Stats = []it.Stats{{ID: 1, Values: 10, NaNs: nans, Lower: 1.0, Upper: upper}}
		return f
	}
	tb.Commit(it.Add(file("below", 0, 2), file("across", 0, 9), file("uncounted", -1, 2), file("nan", 1, 2)))
	table := load(tb)
	above := Predicate{Path: table.Schemas[0].Path(1), Op: Gt, Values: []any{5.0}, OrNaN: true}
	got := map[string]bool{}
	for _, task := range must(Planner{Table: table, Filter: []Predicate{above}}.Plan(t.Context(), must(table.RefSnapshot("main")))).Tasks {
		got[path.Base(task.Data.Path)] = task.Filter[0].OrNaN
	}
	if want := map[string]bool{"across": false, "uncounted": true, "nan": true}; !maps.Equal(got, want) {
		t.Errorf("files, and whether NaN may pass: got %v, want %v", got, want)
	}
}
