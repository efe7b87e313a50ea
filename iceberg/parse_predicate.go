package iceberg

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/bergfs/bergfs/internal/base/fault"
)

// opNames is indexed by Op.
var opNames = []string{"eq", "neq", "lt", "lte", "gt", "gte", "in", "is.null", "is.notnull", "is.nan", "is.notnan", "bbox"}

// maxNamesShown keeps the message about an unknown column readable.
const maxNamesShown = 20

// ParsePredicate reads a filter of the form <column>.<op>.<value>:
//
//	ts.gte.2024-03-01    eq, neq, lt, lte, gt and gte take one value
//	region.in.eu,us      in takes a list
//	note.is.null         is takes null, notnull, nan or notnan
//	area.bbox.0,0,2.5,9  bbox takes xmin, ymin, xmax and ymax
//	who.org.eq.7         a dot leads into a struct
//
// A column may be in another letter case if only one fits.
// Names and values are percent-decoded, so a dot in a name is %2E and a comma
// in an item of a list is %2C. Values are spelled as [FormatValue] gives them,
// and timestamps also as [ParseTime] takes them. Only floats are ever rounded.
func ParsePredicate(s *Schema, text string) (Predicate, error) {
	return new(Metadata).ParsePredicate(s, text)
}

// ParsePredicate is the function [ParsePredicate], but the column may also be a partition
// field, with a value as [PartitionField.Format] spells it: ts_day.eq.2024-03-01. That
// tests the transform of the field's column, so it holds for files of any spec.
//
// A column wins over a partition field, and an exact name over another letter case.
func (m *Metadata) ParsePredicate(s *Schema, text string) (Predicate, error) {
	p, rest, err := m.cutSubject(s, text)
	if err == nil {
		p.Op, p.Values, err = parseTest(leafType(p.Path), p.Transform, rest)
	}
	if err != nil {
		return Predicate{}, fmt.Errorf("filter %q: %w", text, err)
	}
	if len(p.Values) == 0 {
		p.Transform = Transform{} // only null transforms to null
	}
	return p, nil
}

// cutSubject returns a predicate that lacks only its test, and the text of that.
func (m *Metadata) cutSubject(s *Schema, text string) (p Predicate, rest string, err error) {
	for _, equal := range []func(a, b string) bool{sameText, strings.EqualFold} {
		if p.Path, rest, err = cutColumn(s.Fields, text, equal); !errors.As(err, new(noColumnError)) {
			return p, rest, err
		}
		if f, rest, ok := m.cutPartitionField(text, equal); ok {
			p, err := partitionSubject(s, f)
			return p, rest, err
		}
	}
	return Predicate{}, "", err
}

func sameText(a, b string) bool { return a == b }

// A noColumnError says that no column has a name, which may then be a partition field's.
type noColumnError struct{ error }

func (e noColumnError) Unwrap() error { return e.error }

// cutColumn lets the schema say where the column's name ends, so that a field
// may be named like an operator.
func cutColumn(fields []Field, text string, equal func(a, b string) bool) (path []Field, rest string, err error) {
	for {
		var name string
		name, text, _ = strings.Cut(text, ".")
		if name, err = unescape(name); err != nil {
			return nil, "", err
		}
		i := slices.IndexFunc(fields, func(f Field) bool { return f.Name == name })
		if i < 0 {
			fits := slices.DeleteFunc(slices.Clone(fields), func(f Field) bool { return !equal(f.Name, name) })
			if len(fits) > 1 {
				return nil, "", fault.Errorf("%q could be any of %s", name, listColumns(fits)).WithRemedy("use the letter case of one of them")
			} else if len(fits) == 0 {
				return nil, "", noColumnError{errNoColumn(path, name, fields)}
			}
			i = slices.IndexFunc(fields, func(f Field) bool { return equal(f.Name, name) })
		}
		path = append(path, fields[i])
		switch t := fields[i].Type; t.Kind {
		case Struct:
			fields = t.Fields
		case List, Map, Variant:
			return nil, "", fault.Errorf("%q is a %s", name, t.Kind).WithRemedy("filter on a primitive column outside lists and maps")
		default:
			return path, text, nil
		}
	}
}

var nameEscaper = strings.NewReplacer("%", "%25", ".", "%2E", "/", "%2F")

func listColumns(fields []Field) string {
	var names []string
	for _, f := range fields[:min(len(fields), maxNamesShown)] {
		names = append(names, fmt.Sprintf("%q", nameEscaper.Replace(f.Name)))
	}
	if len(fields) > len(names) {
		names = append(names, fmt.Sprintf("and %d more", len(fields)-len(names)))
	}
	return strings.Join(names, ", ")
}

func errNoColumn(parents []Field, name string, fields []Field) error {
	known := listColumns(fields)
	if len(parents) > 0 {
		return fault.Errorf("struct %q has no field %q", parents[len(parents)-1].Name, name).
			WithRemedy("write <struct>.<field>.<op>.<value> with one of %s", known)
	}
	if strings.ContainsAny(name, "=<>") {
		return fault.Errorf("there is no column %q", name).
			WithRemedy("write an operator as a word between dots, as in <column>.eq.<value> or <column>.gt.<value>, with one of %s", known)
	}
	return fault.Errorf("there is no column %q", name).WithRemedy("write <column>.<op>.<value> with one of %s", known)
}

// parseTest reads what follows the name of a column, or of its transform if that is set.
func parseTest(column Type, transform Transform, text string) (Op, []any, error) {
	t := column
	if transform.Kind != UnknownTransform {
		t = transform.resultType(column)
	}
	name, operand, hasOperand := strings.Cut(text, ".")
	if name == "is" {
		op, err := parseIs(t, text)
		return op, nil, err
	}
	i := slices.Index(opNames, name)
	example, ordered := literalExample(t)
	period, isPeriod := periodExample(transform.Kind)
	if isPeriod {
		example = period
	}
	switch {
	case t.Kind.isSpatial() && name == "bbox":
		values, err := parseBox(t.Kind, operand)
		return BBox, values, err
	case t.Kind.isSpatial():
		return 0, nil, fmt.Errorf("a %s takes only is.null, is.notnull and bbox, as in %s", t.Kind, boxUsage)
	case name == "bbox":
		return 0, nil, fmt.Errorf("bbox is for geometry and geography, and this column is of type %s", t)
	case !ordered:
		return 0, nil, fmt.Errorf("a column of type %s takes only is.null and is.notnull", t)
	case i < 0:
		return 0, nil, fault.Errorf("%q is not an operator", name).
			WithRemedy("follow the column with eq, neq, lt, lte, gt, gte, in or is, as in <column>.eq.%s", example)
	case !hasOperand:
		return 0, nil, fmt.Errorf("%s needs a value, as in <column>.%[1]s.%s", name, example)
	}
	items := []string{operand}
	if Op(i) == In {
		items = strings.Split(operand, ",")
	}
	values := make([]any, len(items))
	for j, item := range items {
		item, err := unescape(item)
		if err != nil {
			return 0, nil, err
		}
		v, ok := parseLiteral(t, item)
		if isPeriod {
			v, ok = parsePeriod(transform.Kind, item)
		}
		switch {
		case isNaN(v):
			return 0, nil, fault.Errorf("nothing compares with NaN").WithRemedy("use <column>.is.nan or <column>.is.notnan")
		case !ok && strings.EqualFold(item, "null"):
			return 0, nil, fault.Errorf("nothing compares with null").WithRemedy("use <column>.is.null or <column>.is.notnull")
		case !ok && isPeriod:
			return 0, nil, fault.Errorf("%q is no %s", item, transform).WithRemedy("write one like %s", example)
		case !ok:
			return 0, nil, fault.Errorf("%q is not a value that type %s holds", item, t).WithRemedy("write one like %s", example)
		}
		if op := Op(i); op == Eq || op == NotEq || op == In {
			if err := transform.checkResult(t, v); err != nil {
				return 0, nil, err
			}
		}
		values[j] = v
	}
	return Op(i), values, nil
}

func parseIs(t Type, text string) (Op, error) {
	i := slices.Index(opNames, strings.ToLower(text))
	if i < 0 {
		return 0, fault.Errorf("%q is not a test", text).WithRemedy("use is.null, is.notnull, is.nan or is.notnan")
	}
	if op := Op(i); (op == IsNaN || op == NotNaN) && !t.Kind.isFloat() {
		return 0, fault.Errorf("a column of type %s cannot hold NaN", t).WithRemedy("use is.null or is.notnull")
	}
	return Op(i), nil
}

func unescape(s string) (string, error) {
	decoded, err := url.PathUnescape(s)
	if err != nil {
		return "", fault.Errorf("%q has a %% without two hexadecimal digits after it", s).WithRemedy("write a percent sign as %%25")
	}
	return decoded, nil
}
