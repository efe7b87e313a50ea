package complete

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/cli/command/lookup"
	"github.com/bergfs/bergfs/internal/cli/command/where"
	"github.com/bergfs/bergfs/internal/table"
	"github.com/bergfs/bergfs/snapshotfs"
)

// Columns completes the last name in a list of top-level columns.
func Columns(fields []iceberg.Field, typed string) []string {
	var names []string
	for _, f := range fields {
		names = append(names, f.Name)
	}
	return lastOfList(names, typed)
}

// Key is [Columns] with the fields of structs too.
func Key(fields []iceberg.Field, typed string) []string {
	return lastOfList(leaves(fields, func(name string) string { return name }), typed)
}

// Condition completes the column that a condition starts with.
func Condition(fields []iceberg.Field, typed string) []string {
	return offer(leaves(fields, where.QuoteName), typed)
}

func lastOfList(names []string, typed string) (words []string) {
	start := typed[:strings.LastIndex(typed, ",")+1]
	listed := strings.Split(start, ",")
	for _, name := range names {
		if !slices.Contains(listed, name) && !strings.Contains(name, ",") {
			words = append(words, start+name)
		}
	}
	return offer(words, typed)
}

// leaves returns the dotted names of the fields that are no structs.
func leaves(fields []iceberg.Field, spell func(string) string) (names []string) {
	for _, f := range fields {
		if f.Type.Kind != iceberg.Struct {
			names = append(names, spell(f.Name))
			continue
		}
		for _, name := range leaves(f.Type.Fields, spell) {
			names = append(names, spell(f.Name)+"."+name)
		}
	}
	return names
}

// FieldsAt returns the columns of the rows at a PATH as typed.
func FieldsAt(ctx context.Context, tree *snapshotfs.Tree, typed string) (fields []iceberg.Field) {
	target, err := lookup.Path(ctx, tree, typed)
	if err != nil {
		return nil
	}
	rows, _ := lookup.Rows(ctx, target)
	if node, ok := rows.(table.SelectionNode); ok {
		_, _ = node.Select(ctx, func(_ *iceberg.Metadata, s *iceberg.Schema) (table.Query, error) {
			fields = s.Fields
			return table.Query{}, errors.ErrUnsupported // so that no manifest is read
		})
	}
	return fields
}

// FieldsOf returns a table's columns at a revision or at the end of a range, or
// else its current ones.
func FieldsOf(t lookup.LoadedTable, typed string) []iceberg.Field {
	_, last := cutLastRevision(typed)
	if scan, err := lookup.Revision(t, last); err == nil {
		return scan.Schema().Fields
	}
	return t.CurrentSchema().Fields
}
