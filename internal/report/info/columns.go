package info

import (
	"encoding/json"
	"slices"

	"github.com/bergfs/bergfs/iceberg"
)

// A Column is a column, or a part of a nested one.
type Column struct {
	ID         int    `json:"id"`
	Name       string `json:"name"`
	Type       string `json:"type"` // only struct, list or map if it has Fields
	Required   bool   `json:"required"`
	Identifier bool   `json:"identifier"`
	Doc        string `json:"doc,omitempty"`

	InitialDefault json.RawMessage `json:"initial_default,omitempty"` // in rows that are older than the column
	WriteDefault   json.RawMessage `json:"write_default,omitempty"`   // in new rows that leave it out

	Fields []Column `json:"fields,omitempty"`
}

func columnsOf(fields []iceberg.Field, identifierIDs []int) []Column {
	columns := make([]Column, len(fields))
	for i, f := range fields {
		c := Column{ID: f.ID, Name: f.Name, Required: f.Required, Identifier: slices.Contains(identifierIDs, f.ID), Doc: f.Doc}
		if c.Type = f.Type.Kind.String(); isPlain(f.Type) {
			c.Type = f.Type.String()
		} else {
			c.Fields = columnsOf(f.Type.Fields, identifierIDs)
		}
		if f.Type.Kind != iceberg.Struct { // whose default is those of its fields
			c.InitialDefault, c.WriteDefault = valueOf(f.Type, f.InitialDefault), valueOf(f.Type, f.WriteDefault)
		}
		columns[i] = c
	}
	return columns
}

// isPlain reports whether a type has no struct in it, and so no field with a name or a doc of its own.
func isPlain(t iceberg.Type) bool {
	return t.Kind != iceberg.Struct && !slices.ContainsFunc(t.Fields, func(f iceberg.Field) bool { return !isPlain(f.Type) })
}

func valueOf(t iceberg.Type, v any) json.RawMessage {
	if v == nil {
		return nil
	}
	return iceberg.AppendJSON(nil, t, v)
}
