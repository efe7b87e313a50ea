package describe

import (
	"fmt"
	"testing"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/report/views"
)

func metadata(t *testing.T, partitionFields, sortFields string) (*iceberg.Metadata, *views.Columns) {
	t.Helper()
	m, err := iceberg.ParseMetadata(fmt.Appendf(nil, `{"format-version": 2, "table-uuid": "u", "location": "/t",
		"last-updated-ms": 1, "last-sequence-number": 0, "current-schema-id": 0, "default-spec-id": 0, "default-sort-order-id": 1,
		"schemas": [{"schema-id": 0, "type": "struct", "fields": [
			{"id": 1, "name": "ts", "type": "timestamp"},
			{"id": 2, "name": "who", "type": {"type": "struct", "fields": [{"id": 3, "name": "kind", "type": "string"}]}}]}],
		"partition-specs": [{"spec-id": 0, "fields": [%s]}],
		"sort-orders": [{"order-id": 0, "fields": []}, {"order-id": 1, "fields": [%s]}]}`, partitionFields, sortFields))
	if err != nil {
		t.Fatal(err)
	}
	return m, views.NewColumns(m, m.CurrentSchema())
}

func TestPartitioning(t *testing.T) {
	field := func(source int, transform string) string {
		return fmt.Sprintf(`{"source-id": %d, "field-id": %d, "name": "p%[1]d", "transform": %[3]q}`, source, 1000+source, transform)
	}
	for fields, want := range map[string]string{
		"":               "",
		field(1, "void"): "",
		field(1, "day") + "," + field(3, "identity"): "by day of ts, then by who.kind",
		field(3, "bucket[16]"):                       "by who.kind in 16 buckets",
		field(3, "truncate[2]"):                      "by who.kind truncated to width 2",
		field(1, "zorder"):                           "by zorder of ts",
	} {
		m, columns := metadata(t, fields, "")
		if got := Partitioning(m.Specs[0], columns); got != want {
			t.Errorf("%s: got %q, want %q", fields, got, want)
		}
	}
}

func TestRepartitioning(t *testing.T) {
	const (
		day  = `{"source-id": 1, "field-id": 1000, "name": "d", "transform": "day"}`
		kind = `{"source-id": 3, "field-id": 1001, "name": "k", "transform": "identity"}`
	)
	for _, c := range [][3]string{
		{day, day, ""},
		{"", day, "now split by day of ts"},
		{day, "", "no longer split by day of ts"},
		{day, day + "," + kind, "split by day of ts, now also by who.kind"},
		{day, kind, "now split by who.kind, instead of by day of ts"},
	} {
		from, _ := metadata(t, c[0], "")
		to, columns := metadata(t, c[1], "")
		if got := Repartitioning(from.Specs[0], to.Specs[0], columns); got != c[2] {
			t.Errorf("got %q, want %q", got, c[2])
		}
	}
}

func TestSortOrder(t *testing.T) {
	field := func(source int, transform, direction, nulls string) string {
		return fmt.Sprintf(`{"source-id": %d, "transform": %q, "direction": %q, "null-order": "nulls-%s"}`, source, transform, direction, nulls)
	}
	for fields, want := range map[string]string{
		"": "",
		field(1, "hour", "desc", "last") + "," + field(3, "identity", "asc", "first"): "by hour of ts descending, then by who.kind",
		field(1, "identity", "desc", "first"):                                         "by ts descending with nulls first",
		field(1, "identity", "asc", "last"):                                           "by ts with nulls last",
		`{"transform": "identity"}`:                                                   "a field of sort order 1 names no column",
	} {
		m, columns := metadata(t, "", fields)
		order, err := m.SortOrder()
		got := SortOrder(order, columns)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", fields, got, want)
		}
	}
}
