package explorer

import (
	"strings"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/table/names"
)

// A filterWriter spells tests of partition fields as the names in a snapshot's
// where/. Joined by spaces they are also a search. Each method returns nothing
// if the snapshot has no such filters, as when the field's column is dropped.
type filterWriter struct {
	table  *iceberg.Metadata
	schema *iceberg.Schema
}

func (t *Table) filters(s *iceberg.Snapshot) filterWriter {
	return filterWriter{t.Metadata, t.SchemaOf(s)}
}

// partition returns the filters for the rows of a file's partition.
func (w filterWriter) partition(e *iceberg.Entry) (filters []string) {
	for i, v := range e.Partition {
		f := e.Spec.Fields[i]
		if f.Transform.Kind == iceberg.Void {
			continue
		}
		filter := w.equal(f, v)
		if filter == nil {
			return nil
		}
		filters = append(filters, filter...)
	}
	return filters
}

func (w filterWriter) equal(f iceberg.PartitionField, v any) []string {
	switch {
	case v == nil:
		return w.write(f, "is.null")
	case iceberg.IsUnrecorded(v):
		return nil
	}
	return w.write(f, "eq."+escapeValue(f.Format(v)))
}

// between takes nil for a bound that is unknown.
func (w filterWriter) between(f iceberg.PartitionField, lower, upper any) []string {
	if lower == nil || upper == nil {
		return nil
	}
	from, to := escapeValue(f.Format(lower)), escapeValue(f.Format(upper))
	if from == to {
		return w.equal(f, lower)
	}
	return w.write(f, "gte."+from, "lte."+to)
}

func (w filterWriter) write(f iceberg.PartitionField, tests ...string) (filters []string) {
	for _, test := range tests {
		filter := strings.ReplaceAll(escapeValue(f.Name), ".", "%2E") + "." + test
		// A column, or a field of a later spec, may have taken the name.
		p, err := w.table.ParsePredicate(w.schema, filter)
		if err != nil || len(filter) > names.Max || p.Path[len(p.Path)-1].ID != f.SourceIDs[0] ||
			len(p.Values) > 0 && f.Transform.Kind != iceberg.Identity && p.Transform != f.Transform {
			return nil
		}
		filters = append(filters, filter)
	}
	return filters
}

// escapeValue also escapes spaces, which divide a search.
func escapeValue(text string) string {
	if text == "" {
		return ""
	}
	return strings.ReplaceAll(names.Escape(text), " ", "%20")
}
