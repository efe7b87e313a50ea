package where

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/bergfs/bergfs/iceberg"
)

// isPartitionField reports whether a name is to be read as that of a partition field. As in a
// where/ path, a column wins, and an exact name wins over another letter case.
func isPartitionField(m *iceberg.Metadata, schema *iceberg.Schema, names []string) bool {
	name := strings.Join(names, ".")
	hasField := func(fits func(iceberg.PartitionField) bool) bool {
		return slices.ContainsFunc(m.Specs, func(s *iceberg.PartitionSpec) bool { return slices.ContainsFunc(s.Fields, fits) })
	}
	path, err := findColumn(schema.Fields, names)
	if err != nil {
		return hasField(func(f iceberg.PartitionField) bool { return strings.EqualFold(f.Name, name) })
	}
	isExact := slices.EqualFunc(path, names, func(f iceberg.Field, name string) bool { return f.Name == name })
	return !isExact && hasField(func(f iceberg.PartitionField) bool { return f.Name == name })
}

// bindPartition has the parser of where/ paths read each value, so that both spell them alike.
func (t test) bindPartition(m *iceberg.Metadata, schema *iceberg.Schema) ([]iceberg.Predicate, error) {
	parse := func(test string) (iceberg.Predicate, error) {
		name := strings.ReplaceAll(url.PathEscape(strings.Join(t.column, ".")), ".", "%2E")
		p, err := m.ParsePredicate(schema, name+"."+test)
		return p, errors.Unwrap(err) // without the filter, which the user did not type
	}
	source, err := parse("is.null")
	if err != nil {
		return nil, err
	}
	op := "lt." // any value will do as a limit, but one to equal must be a result of the transform
	if t.op == iceberg.Eq || t.op == iceberg.NotEq || t.op == iceberg.In {
		op = "eq."
	}
	var transform iceberg.Transform
	predicates, err := t.predicates(source.Path, func(l literal) (nearest, error) {
		p, err := parse(op + url.PathEscape(l.text))
		if err != nil {
			return nearest{}, err
		}
		transform = p.Transform
		return nearest{value: p.Values[0]}, nil
	})
	for i, p := range predicates {
		if len(p.Values) > 0 {
			predicates[i].Transform = transform
		}
	}
	return predicates, err
}
