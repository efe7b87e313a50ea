package iceberg

import (
	"encoding/json"
	"errors"
	"fmt"
)

const maxTypeDepth = 100

type schemaJSON struct {
	ID            int         `json:"schema-id"`
	Fields        []fieldJSON `json:"fields"`
	IdentifierIDs []int       `json:"identifier-field-ids"`
}

type fieldJSON struct {
	ID             *int            `json:"id"`
	Name           string          `json:"name"`
	Required       bool            `json:"required"`
	Type           json.RawMessage `json:"type"`
	Doc            string          `json:"doc"`
	InitialDefault json.RawMessage `json:"initial-default"`
	WriteDefault   json.RawMessage `json:"write-default"`
}

type nestedTypeJSON struct {
	Type            string          `json:"type"`
	Fields          []fieldJSON     `json:"fields"`
	ElementID       *int            `json:"element-id"`
	ElementRequired bool            `json:"element-required"`
	Element         json.RawMessage `json:"element"`
	KeyID           *int            `json:"key-id"`
	Key             json.RawMessage `json:"key"`
	ValueID         *int            `json:"value-id"`
	ValueRequired   bool            `json:"value-required"`
	Value           json.RawMessage `json:"value"`
}

func (s schemaJSON) parse() (*Schema, error) {
	fields, err := schemaParser{seen: map[int]bool{}}.fields(s.Fields)
	return &Schema{ID: s.ID, Fields: fields, IdentifierIDs: s.IdentifierIDs}, err
}

// schemaParser is passed by value, so that depth unwinds by itself.
type schemaParser struct {
	seen  map[int]bool
	depth int
}

func (p schemaParser) fields(raw []fieldJSON) ([]Field, error) {
	if p.depth++; p.depth > maxTypeDepth {
		return nil, fmt.Errorf("types are nested over %d levels deep", maxTypeDepth)
	}
	fields := make([]Field, len(raw))
	for i, rf := range raw {
		var err error
		if fields[i], err = p.field(rf); err != nil {
			return nil, fmt.Errorf("field %q: %w", rf.Name, err)
		}
	}
	return fields, nil
}

func (p schemaParser) field(raw fieldJSON) (f Field, err error) {
	switch {
	case raw.ID == nil || raw.Type == nil:
		return f, errors.New("it has no id or no type")
	case p.seen[*raw.ID]:
		return f, fmt.Errorf("another field has its id, %d", *raw.ID)
	}
	p.seen[*raw.ID] = true
	f = Field{ID: *raw.ID, Name: raw.Name, Required: raw.Required, Doc: raw.Doc}
	if f.Type, err = p.typ(raw.Type); err != nil {
		return f, err
	}
	if f.InitialDefault, err = parseValue(f.Type, raw.InitialDefault); err != nil {
		return f, fmt.Errorf("initial-default: %w", err)
	}
	if v, err := parseValue(f.Type, raw.WriteDefault); err == nil {
		f.WriteDefault = v
	}
	return f, nil
}

func (p schemaParser) typ(raw json.RawMessage) (t Type, err error) {
	if raw[0] != '{' {
		return parseType(jsonText(raw))
	}
	var n nestedTypeJSON
	if err := json.Unmarshal(raw, &n); err != nil {
		return t, err
	}
	switch n.Type {
	case "struct":
		t.Kind = Struct
	case "list":
		t.Kind = List
		n.Fields = []fieldJSON{{ID: n.ElementID, Name: "element", Required: n.ElementRequired, Type: n.Element}}
	case "map":
		t.Kind = Map
		n.Fields = []fieldJSON{
			{ID: n.KeyID, Name: "key", Required: true, Type: n.Key},
			{ID: n.ValueID, Name: "value", Required: n.ValueRequired, Type: n.Value},
		}
	default:
		return parseType(n.Type)
	}
	t.Fields, err = p.fields(n.Fields)
	return t, err
}
