package rowdiff

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
)

// A Column is a top-level field, or one that lies only inside structs.
type Column struct {
	Name string // with dots between its levels
	Type iceberg.Type
	id   int
	path []int // positions, from the row down
}

// ID returns the column's field id.
func (c Column) ID() int { return c.id }

// value is null if a struct around the column is.
func (c Column) value(row []any) any {
	var v any = row
	for _, i := range c.path {
		if v == nil {
			break
		}
		v = v.([]any)[i]
	}
	return v
}

// columnsOf lists fields before their own fields.
func columnsOf(fields []iceberg.Field, prefix string, path []int) []Column {
	var all []Column
	for i, f := range fields {
		c := Column{prefix + f.Name, f.Type, f.ID, append(slices.Clip(path), i)}
		if all = append(all, c); f.Type.Kind == iceberg.Struct {
			all = append(all, columnsOf(f.Type.Fields, c.Name+".", c.path)...)
		}
	}
	return all
}

// A Key is the columns that tell which row is which.
type Key []Column

// Of returns a row's values for the key.
func (k Key) Of(row []any) []any {
	values := make([]any, len(k))
	for i, c := range k {
		values[i] = c.value(row)
	}
	return values
}

func (k Key) String() string {
	names := make([]string, len(k))
	for i, c := range k {
		names[i] = c.Name
	}
	return strings.Join(names, ", ")
}

// NamedKey finds columns by name, in another letter case if that is unambiguous.
func NamedKey(s *iceberg.Schema, names []string) (Key, error) {
	columns := Key(columnsOf(s.Fields, "", nil))
	where := func(match func(Column) bool) Key {
		return slices.DeleteFunc(slices.Clone(columns), func(c Column) bool { return !match(c) })
	}
	var key Key
	for _, name := range names {
		found := where(func(c Column) bool { return c.Name == name })
		if len(found) == 0 {
			found = where(func(c Column) bool { return strings.EqualFold(c.Name, strings.TrimSpace(name)) })
		}
		switch {
		case len(found) == 0:
			return nil, fault.Errorf("there is no column %q", name).WithRemedy("give one or more of %s, with commas between them", columns)
		case len(found) > 1:
			return nil, fmt.Errorf("%q may mean any of %s", name, found)
		}
		key = append(key, found[0])
	}
	return key, nil
}

// IdentifierKey returns the schema's identifier fields, or nil if it has none
// or names one that is not a column.
func IdentifierKey(s *iceberg.Schema) Key { return KeyOfIDs(s, s.IdentifierIDs) }

// In returns the same columns in another schema of the table, or nil if that lacks one.
func (k Key) In(s *iceberg.Schema) Key {
	ids := make([]int, len(k))
	for i, c := range k {
		ids[i] = c.id
	}
	return KeyOfIDs(s, ids)
}

// FilterKey returns the columns that a filter tests with = or IN, or nil if s lacks one.
func FilterKey(s *iceberg.Schema, filter []iceberg.Predicate) Key {
	var ids []int
	for _, p := range filter {
		if id := p.Path[len(p.Path)-1].ID; (p.Op == iceberg.Eq || p.Op == iceberg.In) && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return KeyOfIDs(s, ids)
}

// KeyOfIDs returns the columns with some field ids, or nil if s lacks one.
func KeyOfIDs(s *iceberg.Schema, ids []int) Key {
	columns := columnsOf(s.Fields, "", nil)
	var key Key
	for _, id := range ids {
		i := slices.IndexFunc(columns, func(c Column) bool { return c.id == id })
		if i < 0 {
			return nil
		}
		key = append(key, columns[i])
	}
	return key
}

// RowIDKey is the key of rows that have their row id after the schema's columns.
func RowIDKey(s *iceberg.Schema) Key {
	return Key{{Name: "_row_id", Type: iceberg.Type{Kind: iceberg.Long}, id: iceberg.RowIDField, path: []int{len(s.Fields)}}}
}

// IsRowID reports whether k is a [RowIDKey].
func (k Key) IsRowID() bool { return len(k) == 1 && k[0].id == iceberg.RowIDField }

// An Edit is one column that an update changed.
type Edit struct {
	Name          string
	Type          iceberg.Type
	Before, After any
}

// Edits compares two rows. It looks inside a struct that is null in neither.
func Edits(fields []iceberg.Field, before, after []any) []Edit {
	var edits []Edit
	for i, f := range fields {
		was, is := before[i], after[i]
		switch {
		case f.Type.Kind == iceberg.Struct && was != nil && is != nil:
			for _, e := range Edits(f.Type.Fields, was.([]any), is.([]any)) {
				e.Name = f.Name + "." + e.Name
				edits = append(edits, e)
			}
		case !bytes.Equal(appendValue(nil, canonical(was)), appendValue(nil, canonical(is))):
			edits = append(edits, Edit{f.Name, f.Type, was, is})
		}
	}
	return edits
}
