package where

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
)

// e2e/test_query.py compares the rows that conditions select with those of DuckDB.

func testTable() (*iceberg.Metadata, *iceberg.Schema) {
	s := &iceberg.Schema{}
	for name, t := range map[string]iceberg.Type{
		"qty": {Kind: iceberg.Int}, "price": {Kind: iceberg.Decimal, Precision: 4, Scale: 2}, "ratio": {Kind: iceberg.Float},
		"region": {Kind: iceberg.String}, "date": {Kind: iceberg.Date}, "ok": {Kind: iceberg.Boolean}, "raw": {Kind: iceberg.Binary},
		"ab": {Kind: iceberg.Long}, "AB": {Kind: iceberg.Long}, "shape": {Kind: iceberg.Geometry}, "tags": {Kind: iceberg.List},
		"who": {Kind: iceberg.Struct, Fields: []iceberg.Field{{ID: 50, Name: "in", Type: iceberg.Type{Kind: iceberg.Int}}}},
	} {
		s.Fields = append(s.Fields, iceberg.Field{ID: len(s.Fields) + 1, Name: name, Type: t})
	}
	s.Fields = append(s.Fields, iceberg.Field{ID: 99, Name: "ts", Type: iceberg.Type{Kind: iceberg.TimestampTZ}})
	return &iceberg.Metadata{}, s
}

func bindText(text string) ([]iceberg.Predicate, error) {
	var c Condition
	if err := c.Set(text); err != nil {
		return nil, err
	}
	return c.Predicates(testTable())
}

func TestConditionsBecomePredicates(t *testing.T) {
	ops := []string{"=", "!=", "<", "<=", ">", ">=", "in", "null", "notnull", "nan", "notnan"}
	for text, want := range map[string]string{
		"Region == 'it''s' AND(5<qty)":            "region = [it's]; qty > [5]",
		"qty >= 1.5 and qty < -1.5":               "qty > [1]; qty < [-1]",
		"qty in (1.5) and qty <> 1e10":            "qty in []; qty notnull []",
		"qty not in (1, 2,) and qty != NULL":      "qty != [1 2]; qty in []",
		"price between 1.005 and 100":             "price > [100]; price <= [9999]",
		"date = date '1970-01-02' and not ok":     "date = [1]; ok = [false]",
		"date < TIMESTAMP '1969-12-31 10:00'":     "date <= [-1]",
		"`who`.in is not null and raw = x'00ff'":  "in notnull []; raw = [[0 255]]",
		`"AB" = -1 and shape is null`:             "AB = [-1]; shape null []",
		"ratio not in ('nan') and ratio >= 'nan'": "ratio notnull []; ratio notnan []; ratio nan []",
	} {
		predicates, err := bindText(text)
		var got []string
		for _, p := range predicates {
			got = append(got, fmt.Sprintf("%s %s %v", p.Path[len(p.Path)-1].Name, ops[p.Op], p.Values))
		}
		if err != nil || strings.Join(got, "; ") != want {
			t.Errorf("%s: got %q, %v; want %s", text, got, err, want)
		}
	}
}

func TestErrorsSayWhereAndWhatToWrite(t *testing.T) {
	for text, want := range map[string]string{
		" ":                                    "is empty",
		"region = 'é' or qty = 1":              `at character 14, "or qty = 1": OR is not supported`,
		"region not like 'e%'":                 "LIKE",
		"lower(region) = 'eu'":                 `at character 1, "lower(region) = 'eu'": functions`,
		"ts > now()":                           "functions",
		"ts > current_date":                    "write the time itself",
		"qty + 1 > 2":                          "arithmetic",
		"qty > --1":                            "expected a value",
		"not (qty = 1)":                        "the opposite test",
		"qty not between 1 and 2":              "NOT BETWEEN",
		"qty in (select 1)":                    "subqueries",
		"qty = 1, region = 'eu'":               "join them by AND",
		"region = eu":                          "write 'eu'",
		`region = "eu"`:                        "write 'eu'",
		"region = ‘eu’":                        "typographic",
		"region = 'eu":                         "never closed",
		"region.eq.eu":                         "as in region = VALUE",
		"ts >= 2024-03-01":                     "write '2024-03-01'",
		"ts >= '2024-03-01'::date":             "casts",
		"(qty = 1":                             "at the end: expected AND or a closing",
		"qty = 1 and":                          "expected a column",
		"regoin = 'eu'":                        "did you mean region?",
		"Ab = 1":                               "letter case",
		"who is null":                          `fields: "in"`,
		"tags is null":                         "is a list",
		"shape = 'a'":                          "cannot be compared",
		"region = 5":                           "as in '5'",
		"qty = 'five'":                         "write one like 42",
		"ts > timestamp '2024-03-01 10:00+01'": "write TIMESTAMPTZ",
		"qty > 1e99999":                        "exponent",
		"date = '2024-03-01 10:00'":            "write one like 2024-03-01",
		"ts = date '2024-03-01 10:00'":         "write one like 2024-03-01",
		strings.Repeat("(", 1e4):               "nest more than",
		strings.Repeat("ok and ", 100) + "ok":  "at most 100",
	} {
		if _, err := bindText(text); !fault.HasRemedy(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q and a remedy", text, err, want)
		}
	}
}

func TestDoubts(t *testing.T) {
	m, schema := testTable()
	for text, want := range map[string]string{
		"TS = '2024-02-29'":                        "ts >= '2024-02-29' AND ts < '2024-03-01'",
		"ts between '2024-02-29' and '2024-02-29'": "ts < '2024-03-01'",
		"region = null":                            "region IS NULL",
		`region = '"eu"'`:                          "region = 'eu'",
		"region in ('eu, us')":                     "region IN ('eu', 'us')",
		"qty = 1.5":                                "does not hold 1.5",
		"raw = '00ff'":                             "X'00ff'",
		"region = 'eu' and date = '2024-03-01' and ts > '2024-03-01'": "",

		"t/current/where/ts.eq.2024-12-31":           "where/ts.gte.2024-12-31/where/ts.lt.2025-01-01?",
		"t/current/where/region.eq.'eu'":             "where/region.eq.eu?",
		"t/current/where/region.in.%22a%22,'b'":      "where/region.in.a,b?",
		"t/current/where/region.eq.eu,qty.gt.5":      "where/region.eq.eu/where/qty.gt.5?",
		"t/current/where/region.eq.eu,us":            "where/region.in.eu,us?",
		"where/current/where/region.in.eu,us/packed": "",
	} {
		var c Condition
		doubts := PathDoubts(m, schema, text)
		if c.Set(text) == nil {
			doubts = c.Doubts(m, schema)
		}
		if got := strings.Join(doubts, "\n"); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func FuzzCondition(f *testing.F) {
	for _, text := range []string{
		"(qty not in (1, -2.5e3, null) and 'a''b' <= \"region\") AND who.in is not null", "price between .5 and 1_0.", "not ok",
		"date >= timestamptz '2024-03-01 10:00+01' and ratio = 'nan' and raw > '\\xff'", "where/region.in.'a',qty.gt.5", "ts_day = '2024-03-01'",
	} {
		f.Add(text)
	}
	m, schema := testTable()
	f.Fuzz(func(t *testing.T, text string) {
		PathDoubts(m, schema, text)
		var c Condition
		var predicates []iceberg.Predicate
		err := c.Set(text)
		if err == nil {
			c.Doubts(m, schema)
			predicates, err = c.Predicates(m, schema)
		}
		if err != nil && !fault.HasRemedy(err) || err == nil && len(predicates) == 0 {
			t.Fatalf("got %v, %v", predicates, err)
		}
		for _, p := range predicates {
			for _, v := range p.Values {
				// A value of another type than its column's would compare with nothing.
				if typ := p.Path[len(p.Path)-1].Type; !p.HasTransform() {
					if again, err := iceberg.ParseLiteral(typ, iceberg.FormatValue(typ, v)); err == nil && fmt.Sprintf("%T", again) != fmt.Sprintf("%T", v) {
						t.Errorf("%#v is no %s", v, typ)
					}
				}
			}
			p.Test(iceberg.Range{})
		}
	})
}
