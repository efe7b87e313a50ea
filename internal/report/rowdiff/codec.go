package rowdiff

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/option"
)

// Values are encoded so that those of one type sort as their bytes do, and so
// that none is a prefix of another. Each starts with one of these tags.
const (
	tagEnd = iota // of a list or a map
	tagNull
	tagFalse
	tagTrue
	tagInt32
	tagInt64
	tagFloat32
	tagFloat64
	tagString
	tagBytes
	tagNegativeDecimal
	tagDecimal
	tagList
	tagMap
	tagVariant
)

const (
	signBit = 1 << 63

	// maxDepth bounds the recursion that a damaged scratch file can cause.
	maxDepth = 10_000
)

var errDamaged = fault.Errorf("a scratch file in the cache directory is damaged").WithRemedy("check its disk, or pass another %s", option.CacheDir)

func appendValue(b []byte, value any) []byte {
	switch v := value.(type) {
	case nil:
		return append(b, tagNull)
	case bool:
		if v {
			return append(b, tagTrue)
		}
		return append(b, tagFalse)
	case int32:
		return appendInt(append(b, tagInt32), int64(v))
	case int64:
		return appendInt(append(b, tagInt64), v)
	case float32:
		return appendFloat(append(b, tagFloat32), float64(v))
	case float64:
		return appendFloat(append(b, tagFloat64), v)
	case string:
		return appendText(append(b, tagString), v)
	case []byte:
		return appendText(append(b, tagBytes), v)
	case *big.Int:
		return appendDecimal(b, v)
	case []any:
		return appendList(append(b, tagList), v)
	case []iceberg.MapEntry:
		b = append(b, tagMap)
		for _, e := range v {
			b = appendValue(appendValue(b, e.Key), e.Value)
		}
		return append(b, tagEnd)
	case iceberg.VariantValue:
		return appendText(appendText(append(b, tagVariant), v.Metadata), v.Value)
	}
	panic(fmt.Sprintf("rowdiff: %T is not an Iceberg value", value))
}

func appendList(b []byte, values []any) []byte {
	for _, v := range values {
		b = appendValue(b, v)
	}
	return append(b, tagEnd)
}

func appendInt(b []byte, n int64) []byte { return binary.BigEndian.AppendUint64(b, uint64(n)^signBit) }

// appendFloat gives every NaN one form, which sorts last.
func appendFloat(b []byte, x float64) []byte {
	if math.IsNaN(x) {
		x = math.NaN()
	}
	return appendInt(b, flipNegative(int64(math.Float64bits(x))))
}

// flipNegative turns the bits of a float into an integer of the same order, and back.
func flipNegative(bits int64) int64 {
	if bits < 0 {
		return bits ^ math.MaxInt64
	}
	return bits
}

// appendText writes a zero byte as 00 FF, and ends with 00 00.
func appendText[T string | []byte](b []byte, text T) []byte {
	for i := range len(text) {
		if b = append(b, text[i]); text[i] == 0 {
			b = append(b, 0xff)
		}
	}
	return append(b, 0, 0)
}

// appendDecimal writes a length and a magnitude, both reversed below zero.
func appendDecimal(b []byte, n *big.Int) []byte {
	magnitude := n.Bytes()
	if n.Sign() >= 0 {
		return append(appendInt(append(b, tagDecimal), int64(len(magnitude))), magnitude...)
	}
	return append(appendInt(append(b, tagNegativeDecimal), -int64(len(magnitude))), invert(magnitude)...)
}

func invert(b []byte) []byte {
	for i := range b {
		b[i] = ^b[i]
	}
	return b
}

// A decoder reads values back. After an error it reads only zeros, which end
// every list. Its results share no memory with its input.
type decoder struct {
	rest []byte
	err  error
}

func (d *decoder) fail() { d.rest, d.err = nil, errDamaged }

func (d *decoder) take(n int64) []byte {
	if n < 0 || n > int64(len(d.rest)) {
		d.fail()
		return nil
	}
	b := d.rest[:n]
	d.rest = d.rest[n:]
	return b
}

func (d *decoder) byte() byte {
	if b := d.take(1); b != nil {
		return b[0]
	}
	return 0
}

func (d *decoder) int() int64 {
	if b := d.take(8); b != nil {
		return int64(binary.BigEndian.Uint64(b) ^ signBit)
	}
	return 0
}

func (d *decoder) float() float64 { return math.Float64frombits(uint64(flipNegative(d.int()))) }

func (d *decoder) text() []byte {
	text := []byte{}
	for {
		text = append(text, d.take(int64(bytes.IndexByte(d.rest, 0)+1))...)
		if d.byte() == 0 {
			return text[:max(0, len(text)-1)]
		}
	}
}

func (d *decoder) list(depth int) []any {
	if depth > maxDepth {
		d.fail()
	}
	values := []any{}
	for tag := d.byte(); tag != tagEnd; tag = d.byte() {
		values = append(values, d.value(tag, depth))
	}
	return values
}

func (d *decoder) value(tag byte, depth int) any {
	switch tag {
	case tagNull:
		return nil
	case tagFalse, tagTrue:
		return tag == tagTrue
	case tagInt32:
		return int32(d.int())
	case tagInt64:
		return d.int()
	case tagFloat32:
		return float32(d.float())
	case tagFloat64:
		return d.float()
	case tagString:
		return string(d.text())
	case tagBytes:
		return d.text()
	case tagDecimal:
		return new(big.Int).SetBytes(d.take(d.int()))
	case tagNegativeDecimal:
		n := new(big.Int).SetBytes(invert(bytes.Clone(d.take(-d.int()))))
		return n.Neg(n)
	case tagList:
		return d.list(depth + 1)
	case tagMap:
		flat := d.list(depth + 1)
		entries := make([]iceberg.MapEntry, len(flat)/2)
		for i := range entries {
			entries[i] = iceberg.MapEntry{Key: flat[2*i], Value: flat[2*i+1]}
		}
		return entries
	case tagVariant:
		return iceberg.VariantValue{Metadata: d.text(), Value: d.text()}
	}
	d.fail()
	return nil
}
