package iceberg

import (
	"math"
	"slices"
	"strings"
	"testing"

	it "github.com/bergfs/bergfs/internal/testing/icebergtest"
)

func TestFiltersOnPartitionFields(t *testing.T) {
	for _, c := range []struct {
		typ, transform string
		value          string // of the column
		stored         any    // its partition value
		pass, fail     string
	}{
		{"timestamptz", "day", "2017-11-16T23:59:59.999999", int32(17486), "eq.2017-11-16 lte.2017-11-16 neq.2017-11-17 is.notnull", "gt.2017-11-16 in.2017-11-15,2017-11-17 is.null"},
		{"timestamp", "month", "2017-11-30T23:00", int32(574), "eq.2017-11 lt.2017-12", "neq.2017-11 gte.2018-01"},
		{"date", "year", "2017-12-31", int32(47), "eq.2017 in.1969,2017", "lt.2017 eq.2018"},
		{"timestamp_ns", "hour", "2017-11-16T22:31:08", int32(419686), "eq.2017-11-16-22 eq.2017-11-16T22", "eq.2017-11-16-21 gt.2017-11-16-22"},
		{"date", "day", "1969-12-31", int32(-1), "eq.1969-12-31", "eq.1970-01-01"},
		{"long", "truncate[10]", "-1", int64(-10), "eq.-10 lt.-5", "eq.0 gt.-5"},
		{"decimal(4,2)", "truncate[50]", "10.65", []byte{0x04, 0x1a}, "eq.10.50", "eq.11 gt.10.60"},
		{"string", "truncate[3]", "icéberg", "icé", "eq.icé lte.icé", "eq.ic gt.icé"},
		{"binary", "truncate[3]", "0102030405", []byte{1, 2, 3}, "eq.010203", "eq.0102 neq.010203"},
		{"int", "bucket[16]", "34", int32(3), "eq.3 in.3,4 lt.4", "neq.3 eq.0 gt.3"},
		{"string", "identity", "eu", "eu", "eq.eu", "neq.eu"},
	} {
		tb := it.New(t, t.TempDir(), 3, it.Col(1, "c", c.typ)).SetSpec(it.PartitionField{SourceID: 1, Name: "by.part", Transform: c.transform})
		tb.Commit(it.Add(data("a").In(c.stored)))
		table := load(tb)
		schema := table.CurrentSchema()
		value, _ := parseLiteral(schema.Fields[0].Type, c.value)
		for wantFiles, tests := range map[string]string{"a": c.pass, "": c.fail} {
			for test := range strings.FieldsSeq(tests) {
				if got, _ := filtered(t, tb, "by.part."+test); got != wantFiles {
					t.Errorf("%s of %s, %s: files %q, want %q", c.transform, c.value, test, got, wantFiles)
				}
				p := must(table.ParsePredicate(schema, "BY%2EPart."+test))
				if p.HasTransform() && p.PassesTransformed(value) != (wantFiles != "") {
					t.Errorf("%s of %s, %s: the row has the wrong outcome", c.transform, c.value, test)
				}
			}
		}
	}
}

func TestTransformsAtTheirEdges(t *testing.T) {
	for _, c := range []struct {
		transform   Transform
		kind        Kind
		value, want any
	}{
		{Transform{Kind: Hour}, Timestamp, int64(-1), int32(-1)},
		{Transform{Kind: Day}, TimestampNS, int64(-1), int32(-1)},
		{Transform{Kind: Month}, Date, int32(-32), int32(-2)},
		{Transform{Kind: Hour}, Timestamp, int64(math.MaxInt64), int32(math.MaxInt32)},
		{Transform{Kind: Truncate, Param: 10}, Int, int32(math.MinInt32 + 1), int32(math.MinInt32)},
	} {
		if got := c.transform.apply(c.kind, c.value); got != c.want {
			t.Errorf("%s of %v = %v, want %v", c.transform, c.value, got, c.want)
		}
	}
}

// partitionedTable has columns and partition fields whose names compete.
func partitionedTable(t testing.TB) *Table {
	return load(it.New(t, t.TempDir(), 2, it.Col(1, "ts", "timestamp"), it.Col(2, "id", "int"), it.Col(3, "ID", "int"), it.Col(4, "Ts_Hour", "string")).SetSpec(
		it.PartitionField{SourceID: 1, Name: "ts_hour", Transform: "hour"},
		it.PartitionField{SourceID: 1, Name: "ts_month", Transform: "month"},
		it.PartitionField{SourceID: 2, Name: "ID", Transform: "bucket[4]"},
		it.PartitionField{SourceID: 2, Name: "shard", Transform: "bucket[4]"},
		it.PartitionField{SourceID: 2, Name: "tens", Transform: "truncate[10]"},
		it.PartitionField{SourceID: 2, Name: "z", Transform: "zorder"},
	))
}

func TestWhatAFilterNames(t *testing.T) {
	table := partitionedTable(t)
	for text, want := range map[string]int{"ID.eq.9": 3, "id.eq.9": 2, "TS.is.null": 1, "ts_hour.eq.2024-03-01-10": 1, "TS_HOUR.eq.x": 4, "Shard.eq.1": 2} {
		if p, err := table.ParsePredicate(table.CurrentSchema(), text); err != nil || p.Path[0].ID != want {
			t.Errorf("%s: %v (%v), want field %d", text, p.Path, err, want)
		}
	}
	for text, want := range map[string]string{
		"Id.eq.1":                `"id", "ID"`,
		"ts_month.eq.2024-03-02": "like 2024-03",
		"ts_hour.eq.2024-03-02":  "like 2024-03-01-10",
		"shard.eq.4":             "from 0 to 3",
		"tens.eq.17":             `write "10"`,
		"z.eq.1":                 "unknown transform",
	} {
		_, err := table.ParsePredicate(table.CurrentSchema(), text)
		wantError(t, err, want)
	}
}

func FuzzPartitionFilter(f *testing.F) {
	table := partitionedTable(f)
	for _, text := range []string{"ts_hour.in.2024-03-01-10,1969-12-31T23", "TS_MONTH.lt.-0001-12", "shard.neq.3", "tens.eq.-10", "%.%"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := table.ParsePredicate(table.CurrentSchema(), text)
		if err != nil || !p.HasTransform() {
			return
		}
		fields := table.partitionFields()
		field := fields[slices.IndexFunc(fields, func(f PartitionField) bool { return f.Transform == p.Transform && f.Name != "ID" })]
		if _, isPeriod := periodExample(p.Transform.Kind); isPeriod {
			if again, ok := parsePeriod(p.Transform.Kind, field.Format(p.Values[0])); !ok || again != p.Values[0] {
				t.Errorf("%q does not survive being spelled as in a file name", text)
			}
		}
	})
}
