package where

import (
	"math"
	"slices"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
)

// bind returns the predicates that together mean what the test does in SQL.
func (t test) bind(m *iceberg.Metadata, schema *iceberg.Schema) ([]iceberg.Predicate, error) {
	if isPartitionField(m, schema, t.column) {
		return t.bindPartition(m, schema)
	}
	path, err := findColumn(schema.Fields, t.column)
	if err != nil {
		return nil, err
	}
	return t.predicates(path, func(l literal) (nearest, error) { return l.in(path[len(path)-1].Type) })
}

// predicates binds the test to the column at the end of path, among whose values place finds each literal.
func (t test) predicates(path []iceberg.Field, place func(literal) (nearest, error)) ([]iceberg.Predicate, error) {
	typ := path[len(path)-1].Type
	var values []nearest
	var hasNull, hasNaN bool
	for _, l := range t.values {
		if l.kind == nullLiteral {
			hasNull = true
			continue
		}
		v, err := place(l)
		if err != nil {
			return nil, err
		}
		if isNaN(v.value) {
			hasNaN = true
		} else {
			values = append(values, v)
		}
	}

	p := iceberg.Predicate{Path: path, Op: t.op}
	switch {
	case t.op == iceberg.IsNull, t.op == iceberg.NotNull:
	case t.op == iceberg.Eq, t.op == iceberg.In:
		p.Op, p.Values, p.OrNaN = iceberg.In, exactValues(values), hasNaN
		if len(p.Values) == 1 {
			p.Op = iceberg.Eq
		}
	case hasNull:
		p.Op = iceberg.In // of no values, so that no row passes
	case t.op == iceberg.NotEq:
		if p.Values = exactValues(values); len(p.Values) == 0 {
			p.Op = iceberg.NotNull
		}
		if hasNaN {
			return []iceberg.Predicate{p, {Path: path, Op: iceberg.NotNaN}}, nil
		}
	case hasNaN:
		p.Op = againstNaN[t.op]
	default:
		p.Op, p.Values = values[0].adjust(t.op), []any{values[0].value}
		p.OrNaN = (p.Op == iceberg.Gt || p.Op == iceberg.GtEq) && (typ.Kind == iceberg.Float || typ.Kind == iceberg.Double)
	}
	return []iceberg.Predicate{p}, nil
}

// againstNaN has what a comparison with NaN comes to. In, with no values, passes no row.
var againstNaN = map[iceberg.Op]iceberg.Op{
	iceberg.Lt: iceberg.NotNaN, iceberg.LtEq: iceberg.NotNull, iceberg.Gt: iceberg.In, iceberg.GtEq: iceberg.IsNaN,
}

// exactValues leaves out the literals that no value of the column equals.
func exactValues(all []nearest) (values []any) {
	for _, n := range all {
		if n.side == 0 {
			values = append(values, n.value)
		}
	}
	return values
}

// adjust turns <, <=, > or >= against the literal into the same test against the value:
// qty >= 1.5 is qty > 1.
func (n nearest) adjust(op iceberg.Op) iceberg.Op {
	less := op == iceberg.Lt || op == iceberg.LtEq
	switch {
	case n.side == 0:
		return op
	case n.side > 0 && less:
		return iceberg.LtEq
	case n.side > 0:
		return iceberg.Gt
	case less:
		return iceberg.Lt
	}
	return iceberg.GtEq
}

func isNaN(v any) bool {
	single, _ := v.(float32)
	double, _ := v.(float64)
	return math.IsNaN(float64(single)) || math.IsNaN(double)
}

// findColumn returns the fields that lead to a column that can be tested.
func findColumn(fields []iceberg.Field, names []string) (path []iceberg.Field, err error) {
	for i, name := range names {
		f, err := FindField(fields, name)
		if err != nil {
			return nil, err
		}
		path, fields = append(path, f), f.Type.Fields
		switch k, last := f.Type.Kind, i == len(names)-1; {
		case slices.Contains([]iceberg.Kind{iceberg.List, iceberg.Map, iceberg.Variant}, k):
			return nil, fault.Errorf("%q is a %s", f.Name, k).WithRemedy("test a primitive column outside lists and maps")
		case k == iceberg.Struct && last:
			return nil, fault.Errorf("%q is a struct", f.Name).WithRemedy("add a dot and one of its fields: %s", listNames(fields))
		case k != iceberg.Struct && !last:
			return nil, fault.Errorf("%q is of type %s, and has no field %q", f.Name, f.Type, names[i+1]).
				WithRemedy("compare the column itself, as in %s = VALUE", QuoteName(f.Name))
		}
	}
	return path, nil
}
