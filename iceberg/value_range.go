package iceberg

import (
	"encoding/binary"
	"math"
	"math/big"
	"slices"
)

// valueRange is what one column of one file may hold. It errs towards more:
// leaving out a delete that matches would bring a row back.
type valueRange struct {
	hasNulls, hasValues bool
	bounded             bool
	lower, upper        string // these sort as the values do
}

func (r *valueRange) meets(o *valueRange) bool {
	if r.hasNulls && o.hasNulls {
		return true
	}
	return r.hasValues && o.hasValues && (!r.bounded || !o.bounded || r.lower <= o.upper && o.lower <= r.upper)
}

// keyColumn is a column by which deletes select rows.
type keyColumn struct {
	id       int
	typ      Type
	required bool // with all its parents, in every schema
	nested   bool
}

var pathColumn = keyColumn{id: FilePathField, typ: Type{Kind: String}, required: true}

// keyColumnSet looks each column up in the table's schemas once.
type keyColumnSet struct {
	table *Metadata
	byID  map[int]keyColumn
}

func (s keyColumnSet) get(ids []int) []keyColumn {
	columns := make([]keyColumn, len(ids))
	for i, id := range ids {
		c, ok := s.byID[id]
		if !ok {
			path := s.table.FieldPath(id)
			c = keyColumn{id: id, typ: leafType(path), required: path != nil, nested: len(path) != 1}
			for _, schema := range s.table.Schemas {
				c.required = c.required && !slices.ContainsFunc(schema.Path(id), func(f Field) bool { return !f.Required })
			}
			s.byID[id] = c
		}
		columns[i] = c
	}
	return columns
}

func (c keyColumn) rangeIn(e *Entry) valueRange {
	s := e.stats(c.id)
	// Java does not always count the nulls that a null parent struct implies.
	noNulls := s.Nulls == 0 && !c.nested || s.Nulls <= 0 && c.required
	r := valueRange{hasNulls: !noNulls, hasValues: !s.onlyNulls(e.RecordCount)}

	// Bounds leave NaN out, and NaN matches NaN.
	if c.typ.Kind.isFloat() && s.NaNs != 0 {
		return r
	}
	lower, okLower := sortKey(c.typ, s.Lower)
	upper, okUpper := sortKey(c.typ, s.Upper)
	if c.typ.Kind == String {
		// Not every writer rounds a truncated bound up. No UTF-8 has this byte.
		upper += "\xff"
	}
	if okLower && okUpper && lower <= upper && upper != "" {
		r.bounded, r.lower, r.upper = true, lower, upper
	}
	return r
}

// decimalBias makes every decimal bound positive and at most 16 bytes long.
var decimalBias = new(big.Int).Lsh(big.NewInt(1), 127)

// sortKey turns a bound into a string that sorts as the value does.
func sortKey(t Type, bound []byte) (string, bool) {
	if t.Kind == UUID { // Java orders them as two signed numbers, Parquet as bytes.
		return "", false
	}
	v, _ := DecodeBound(t, bound)
	switch v := v.(type) {
	case bool:
		return FormatValue(t, v), true
	case int32:
		return uintKey(uint64(v) ^ 1<<63), true
	case int64:
		return uintKey(uint64(v) ^ 1<<63), true
	case float32:
		return floatKey(float64(v))
	case float64:
		return floatKey(v)
	case string:
		return v, true
	case []byte:
		return string(v), true
	case *big.Int:
		return string(v.Add(v, decimalBias).FillBytes(make([]byte, 16))), true
	}
	return "", false
}

func uintKey(n uint64) string {
	var b [8]byte
	binary.BigEndian.PutUint64(b[:], n)
	return string(b[:])
}

// floatKey gives both zeros one key, since writers disagree on their order.
func floatKey(v float64) (string, bool) {
	bits := math.Float64bits(v) | 1<<63
	if v < 0 {
		bits = ^bits
	}
	return uintKey(bits), !math.IsNaN(v)
}
