package iceberg

import (
	"net/url"
	"slices"
	"strings"

	"github.com/bergfs/bergfs/internal/base/fault"
)

// maxPartitionName bounds the search for a name in a filter, in bytes.
const maxPartitionName = 1024

// partitionFields returns the fields of the default spec, and then those of the
// others, newest first. Specs may give one name to different fields.
func (m *Metadata) partitionFields() (fields []PartitionField) {
	if spec := m.spec(m.DefaultSpecID); spec != nil {
		fields = slices.Clone(spec.Fields)
	}
	for _, spec := range slices.Backward(m.Specs) {
		fields = append(fields, spec.Fields...)
	}
	return slices.DeleteFunc(fields, func(f PartitionField) bool { return f.Transform.Kind == Void })
}

// cutPartitionField finds the one name of a partition field that text starts with.
// The dots in such a name need no escape, as in file names.
func (m *Metadata) cutPartitionField(text string, equal func(a, b string) bool) (found PartitionField, rest string, ok bool) {
	fields, dotted := m.partitionFields(), text+"."
	for i := range min(len(dotted), maxPartitionName) {
		if dotted[i] != '.' {
			continue
		}
		name, err := url.PathUnescape(text[:i])
		fits := slices.DeleteFunc(slices.Clone(fields), func(f PartitionField) bool { return err != nil || !equal(f.Name, name) })
		if len(fits) > 0 && !slices.ContainsFunc(fits, func(f PartitionField) bool { return f.Name != fits[0].Name }) {
			return fits[0], strings.TrimPrefix(text[i:], "."), true
		}
	}
	return PartitionField{}, "", false
}

// partitionSubject returns a predicate on a partition field that lacks only its test.
func partitionSubject(s *Schema, f PartitionField) (Predicate, error) {
	if f.Transform.Kind == UnknownTransform {
		return Predicate{}, fault.Errorf("partition field %q has the unknown transform %q", f.Name, f.Transform).WithRemedy("filter on its column")
	}
	p := Predicate{Path: s.Path(f.SourceIDs[0])}
	nested := func(f Field) bool { return f.Type.Kind == List || f.Type.Kind == Map || f.Type.Kind == Variant }
	if k := leafType(p.Path).Kind; k == Unknown || k == Struct || !f.Transform.Kind.accepts(k) || slices.ContainsFunc(p.Path, nested) {
		return Predicate{}, fault.Errorf("partition field %q is made from a column that these rows lack", f.Name).
			WithRemedy("filter on one of %s", listColumns(s.Fields))
	}
	if f.Transform.Kind != Identity {
		p.Transform = f.Transform
	}
	return p, nil
}

// periodExample reports false for a transform whose values are spelled as their type's are.
func periodExample(unit TransformKind) (string, bool) {
	switch unit {
	case Year:
		return "2024", true
	case Month:
		return "2024-03", true
	case Hour:
		return "2024-03-01-10", true
	}
	return "", false
}

// parsePeriod reads a year, a month or an hour as [PartitionField.Format] spells it.
// An hour may also follow a T or a space.
func parsePeriod(unit TransformKind, text string) (any, bool) {
	switch i := strings.LastIndexAny(text, "-Tt "); {
	case unit == Year:
		text += "-01-01"
	case unit == Month:
		text += "-01"
	case i >= 0:
		text = text[:i] + "T" + text[i+1:] + ":00"
	}
	at, ok := parseInstant(text)
	n := periodOf(unit, at)
	return n, ok && periodStart(unit, int(n)).Equal(at)
}

// checkResult refuses a value that the transform never gives. It is most likely
// a value of the column, and would match no row without a word.
func (t Transform) checkResult(result Type, v any) error {
	switch t.Kind {
	case Bucket:
		if n, _ := v.(int32); n < 0 || int(n) >= t.Param {
			return fault.Errorf("there is no bucket %d", n).WithRemedy("give one from 0 to %d, or filter on the column itself", t.Param-1)
		}
	case Truncate:
		truncated := truncateValue(t.Param, v)
		if order, _ := compare(v, truncated); order != 0 {
			return fault.Errorf("%s never gives %q", t, FormatValue(result, v)).
				WithRemedy("write %q, or filter on the column itself", FormatValue(result, truncated))
		}
	}
	return nil
}
