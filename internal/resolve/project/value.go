package project

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"

	"github.com/bergfs/bergfs/internal/base/intmath"
	"github.com/bergfs/bergfs/internal/format/parquet"
)

// Encode returns an Iceberg value as a leaf of a target stores it.
func Encode(e *parquet.Element, value any) []byte {
	le := binary.LittleEndian
	switch v := value.(type) {
	case bool:
		if v {
			return []byte{1}
		}
		return []byte{0}
	case int32:
		return le.AppendUint32(nil, uint32(v))
	case int64:
		return le.AppendUint64(nil, uint64(v))
	case float32:
		return le.AppendUint32(nil, math.Float32bits(v))
	case float64:
		return le.AppendUint64(nil, math.Float64bits(v))
	case string:
		return []byte(v)
	case []byte:
		return v
	case *big.Int:
		if e.Physical != parquet.FixedLenByteArray {
			return le.AppendUint64(nil, uint64(v.Int64()))[:e.Width()]
		}
		// Two's complement is the value modulo 2 to the width.
		modulus := new(big.Int).Lsh(big.NewInt(1), uint(8*e.Length))
		return new(big.Int).Mod(v, modulus).FillBytes(make([]byte, e.Length))
	}
	panic(fmt.Sprintf("%T is not a primitive Iceberg value", value))
}

// Decode is the reverse of Encode, for value i of v.
func Decode(e *parquet.Element, v *parquet.Values, i int) any {
	switch raw := v.At(i); {
	case e.Logical == parquet.Decimal && e.Physical == parquet.FixedLenByteArray:
		return intmath.Signed(raw)
	case e.Logical == parquet.Decimal:
		return big.NewInt(v.Int(i))
	case e.Logical == parquet.String:
		return string(raw)
	case e.Physical == parquet.Boolean:
		return raw[0] != 0
	case e.Physical == parquet.Int32:
		return int32(v.Int(i))
	case e.Physical == parquet.Int64:
		return v.Int(i)
	case e.Physical == parquet.Float:
		return math.Float32frombits(uint32(v.Int(i)))
	case e.Physical == parquet.Double:
		return v.Float(i)
	default:
		return append([]byte{}, raw...)
	}
}
