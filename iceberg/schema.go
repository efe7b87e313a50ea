package iceberg

// Field is a column, or a part of a nested type. Zero is a valid id.
type Field struct {
	ID       int
	Name     string
	Required bool
	Type     Type
	Doc      string
	// InitialDefault is the value in rows older than the field. A struct's
	// default has its children's defaults filled in.
	InitialDefault any
	// WriteDefault is the value in new rows that leave the field out. Reading
	// does not depend on it, so one that is malformed is nil.
	WriteDefault any
}

// Schema is one version of a table's columns.
type Schema struct {
	ID            int
	Fields        []Field
	IdentifierIDs []int
}

// Path returns the fields from the top level down to the one with the given id,
// or nil if the schema has no such field.
func (s *Schema) Path(id int) []Field { return findPath(s.Fields, id) }

func findPath(fields []Field, id int) []Field {
	for i := range fields {
		f := &fields[i]
		if f.ID == id {
			return []Field{*f}
		}
		if rest := findPath(f.Type.Fields, id); rest != nil {
			return append([]Field{*f}, rest...)
		}
	}
	return nil
}

// NameMapping gives field ids to the columns of files written without them.
type NameMapping []MappedField

// MappedField lists the names that one field may have in such files. A dot in a
// name is literal.
type MappedField struct {
	Names  []string
	ID     int
	HasID  bool
	Fields NameMapping
}
