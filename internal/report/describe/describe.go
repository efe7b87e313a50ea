// Package describe puts a table's partitioning and sort order into words.
package describe

import (
	"fmt"
	"strings"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/report/views"
)

// Partitioning says how a spec divides rows, as in "by day of ts, then by kind".
// It is empty if the spec does not, or is nil.
func Partitioning(spec *iceberg.PartitionSpec, columns *views.Columns) string {
	if spec == nil {
		return ""
	}
	var keys []string
	for _, f := range spec.Fields {
		if f.Transform.Kind != iceberg.Void { // Format version 1 drops a field by turning it void.
			keys = append(keys, key(f.Transform, f.SourceIDs, columns))
		}
	}
	return inTurn(keys)
}

// SortOrder says how an order sorts rows, as in "by ts descending, then by id". It
// mentions nulls only where they are not the least values, and is empty for no order.
func SortOrder(order []iceberg.SortField, columns *views.Columns) string {
	keys := make([]string, len(order))
	for i, f := range order {
		keys[i] = key(f.Transform, f.SourceIDs, columns)
		switch {
		case f.Descending && f.NullsFirst:
			keys[i] += " descending with nulls first"
		case f.Descending:
			keys[i] += " descending"
		case !f.NullsFirst:
			keys[i] += " with nulls last"
		}
	}
	return inTurn(keys)
}

func inTurn(keys []string) string {
	if len(keys) == 0 {
		return ""
	}
	return "by " + strings.Join(keys, ", then by ")
}

func key(t iceberg.Transform, sourceIDs []int, columns *views.Columns) string {
	names := make([]string, len(sourceIDs))
	for i, id := range sourceIDs {
		names[i] = columns.Name(id)
	}
	source := strings.Join(names, " and ")
	switch t.Kind {
	case iceberg.Identity:
		return source
	case iceberg.Bucket:
		if t.Param == 1 {
			return source + " in 1 bucket"
		}
		return fmt.Sprintf("%s in %d buckets", source, t.Param)
	case iceberg.Truncate:
		return fmt.Sprintf("%s truncated to width %d", source, t.Param)
	}
	return t.String() + " of " + source
}
