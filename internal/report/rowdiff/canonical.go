package rowdiff

import (
	"bytes"
	"slices"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/format/variant"
)

// canonical returns a stand-in for a value that is encoded like that of every
// equal value, whatever the order of its maps and the encoding of its variants.
func canonical(value any) any {
	switch v := value.(type) {
	case []any:
		return canonicalList(v)
	case []iceberg.MapEntry:
		entries := make([][]byte, len(v))
		for i, e := range v {
			entries[i] = appendValue(appendValue(nil, canonical(e.Key)), canonical(e.Value))
		}
		slices.SortFunc(entries, bytes.Compare)
		return bytes.Join(entries, nil)
	case iceberg.VariantValue:
		if b, err := variant.AppendCanonical(nil, v.Metadata, v.Value); err == nil {
			return b
		}
	}
	return value
}

func canonicalList(values []any) []any {
	out := make([]any, len(values))
	for i, v := range values {
		out[i] = canonical(v)
	}
	return out
}
