// Package describe puts a table's partitioning and sort order into words.
package describe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/report/views"
)

// Partitioning says how a spec divides rows, as in "by day of ts, then by kind".
// It is empty if the spec does not, or is nil.
func Partitioning(spec *iceberg.PartitionSpec, columns *views.Columns) string {
	return inTurn(partitionKeys(spec, columns))
}

// Repartitioning says how one spec differs from the one before, as in "split by day of ts,
// now also by kind". It is empty if both divide rows alike.
func Repartitioning(from, to *iceberg.PartitionSpec, columns *views.Columns) string {
	was, is := partitionKeys(from, columns), partitionKeys(to, columns)
	switch {
	case slices.Equal(was, is):
		return ""
	case len(was) == 0:
		return "now split " + inTurn(is)
	case len(is) == 0:
		return "no longer split " + inTurn(was)
	case len(is) > len(was) && slices.Equal(was, is[:len(was)]):
		return "split " + inTurn(was) + ", now also " + inTurn(is[len(was):])
	}
	return "now split " + inTurn(is) + ", instead of " + inTurn(was)
}

func partitionKeys(spec *iceberg.PartitionSpec, columns *views.Columns) (keys []string) {
	if spec == nil {
		return nil
	}
	for _, f := range spec.Fields {
		if f.Transform.Kind != iceberg.Void { // Format version 1 drops a field by turning it void.
			keys = append(keys, key(f.Transform, f.SourceIDs, columns))
		}
	}
	return keys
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
