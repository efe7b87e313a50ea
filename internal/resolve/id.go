package resolve

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/resolve/datafile"
)

// An ID is a hash of everything that determines the bytes of a served file. It leaves out the
// snapshot, so a file that a commit does not touch keeps its ID.
type ID [16]byte

// ID returns the identity of the task's file. It reads nothing.
func (v *View) ID(t iceberg.Task) ID {
	if v.side != nil && t.Data != nil {
		if v.allColumns != nil {
			return combine(v.side.id(t), v.schemaHash())
		}
		return v.side.id(t)
	}
	var stack [512]byte
	schemaHash := v.schemaHash()
	b := append(stack[:0], schemaHash[:]...)
	if t.Data != nil {
		b = appendFile(b, t.Data)
		if t.Copy > 0 {
			b = appendInt(append(b, 'c'), int64(t.Copy))
		}
		if v.hasLineage() {
			b = appendInt(appendInt(b, t.Data.FirstRowID), t.Data.Seq)
		}
		for i, f := range t.Data.Spec.Fields {
			if f.Transform.Kind == iceberg.Identity {
				b = appendValue(appendInt(b, int64(f.SourceIDs[0])), t.Data.Partition[i])
			}
		}
	}
	// The hashes are summed, so that the order of predicates does not matter.
	deletes := t.DeleteHash()
	hi, lo := deletes.Hi, deletes.Lo
	for claimed, predicates := range [][]iceberg.Predicate{t.Filter, t.Claimed} {
		for _, p := range predicates {
			own := appendInt(append(b[len(b):], 'p'+byte(claimed), byte(p.Op)), int64(p.Path[len(p.Path)-1].ID))
			if p.OrNaN {
				own = append(own, 'N')
			}
			if p.HasTransform() {
				own = appendText(append(own, 'T'), p.Transform.String())
			}
			sum := xxh3.Hash128(appendValue(own, p.Values))
			hi, lo = hi+sum.Hi, lo+sum.Lo
		}
	}
	return xxh3.Hash128(appendInt(appendInt(b, int64(hi)), int64(lo))).Bytes()
}

// schemaID hashes what all files of a view have in common.
func (v *View) schemaID(s *iceberg.Schema) ID {
	b := appendText([]byte{datafile.LayoutVersion, byte(v.layout)}, v.files.TableID())
	if v.plain() != nil {
		b = appendText(b, "plain types")
	}
	return xxh3.Hash128(appendFields(b, s.Fields, v.files.Table.NameMapping)).Bytes()
}

// appendFields takes from the name mapping only what concerns the fields, so
// that adding a column leaves the names in older snapshots as they were.
func appendFields(b []byte, fields []iceberg.Field, mapping iceberg.NameMapping) []byte {
	b = appendInt(b, int64(len(fields)))
	for _, f := range fields {
		t := f.Type
		b = fmt.Appendf(b, "%d %q %t %s %d %d %d %q %q ", f.ID, f.Name, f.Required, t.Kind, t.Precision, t.Scale, t.Length, t.CRS, t.Algorithm)
		b = appendValue(b, f.InitialDefault)
		var mapped iceberg.MappedField
		if i := slices.IndexFunc(mapping, func(m iceberg.MappedField) bool {
			return (m.HasID && m.ID == f.ID) || (!m.HasID && slices.Contains(m.Names, f.Name))
		}); i >= 0 {
			mapped = mapping[i]
		}
		b = appendFields(fmt.Appendf(b, "%t %q", len(mapping) > 0, mapped.Names), t.Fields, mapped.Fields)
	}
	return b
}

func appendFile(b []byte, e *iceberg.Entry) []byte {
	return appendInt(appendInt(appendText(append(b, byte(e.Content)), e.Path), e.SizeBytes), e.RecordCount)
}

// appendValue encodes a value so that promoting its type (int to long, float to double) does
// not change the bytes.
func appendValue(b []byte, value any) []byte {
	switch v := value.(type) {
	case nil:
		return append(b, 'n')
	case iceberg.Unrecorded:
		return append(b, 'u')
	case bool:
		if v {
			return append(b, 't')
		}
		return append(b, 'f')
	case int32:
		return appendInt(append(b, 'i'), int64(v))
	case int64:
		return appendInt(append(b, 'i'), v)
	case float32:
		return appendInt(append(b, 'd'), int64(math.Float64bits(float64(v))))
	case float64:
		return appendInt(append(b, 'd'), int64(math.Float64bits(v)))
	case string:
		return appendText(append(b, 's'), v)
	case []byte:
		return appendText(append(b, 's'), v)
	case *big.Int:
		return appendText(append(b, 's'), v.String())
	case []any:
		b = appendInt(append(b, 'l'), int64(len(v)))
		for _, element := range v {
			b = appendValue(b, element)
		}
	case []iceberg.MapEntry:
		b = appendInt(append(b, 'm'), int64(len(v)))
		for _, e := range v {
			b = appendValue(appendValue(b, e.Key), e.Value)
		}
	}
	return b
}

func appendInt(b []byte, n int64) []byte { return binary.LittleEndian.AppendUint64(b, uint64(n)) }

func appendText[T string | []byte](b []byte, text T) []byte {
	return append(appendInt(b, int64(len(text))), text...)
}
