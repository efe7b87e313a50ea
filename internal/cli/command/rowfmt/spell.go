package rowfmt

import (
	"encoding/hex"
	"math"
	"strconv"
	"time"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/format/parquet"
	"github.com/bergfs/bergfs/internal/resolve/project"
)

// A speller appends what [iceberg.FormatValue] gives for value i. It spells common values
// from their stored form, without allocating, and leaves the rest to that function.
type speller func(dst []byte, v *parquet.Values, i int) []byte

func newSpeller(t iceberg.Type, leaf *parquet.Node) speller {
	general := func(dst []byte, v *parquet.Values, i int) []byte {
		return append(dst, iceberg.FormatValue(t, project.Decode(&leaf.Element, v, i))...)
	}
	switch t.Kind {
	case iceberg.String:
		return func(dst []byte, v *parquet.Values, i int) []byte { return append(dst, v.Var[i]...) }
	case iceberg.Binary, iceberg.Fixed, iceberg.Geometry, iceberg.Geography:
		return func(dst []byte, v *parquet.Values, i int) []byte { return hex.AppendEncode(dst, v.At(i)) }
	case iceberg.UUID:
		return func(dst []byte, v *parquet.Values, i int) []byte { return appendUUID(dst, v.At(i)) }
	case iceberg.Boolean:
		return func(dst []byte, v *parquet.Values, i int) []byte { return strconv.AppendBool(dst, v.Fixed[i] != 0) }
	case iceberg.Int, iceberg.Long:
		return func(dst []byte, v *parquet.Values, i int) []byte { return strconv.AppendInt(dst, v.Int(i), 10) }
	case iceberg.Float, iceberg.Double:
		return floatSpeller(general)
	case iceberg.Decimal:
		return decimalSpeller(t.Scale, leaf.Physical == parquet.FixedLenByteArray, general)
	case iceberg.Date:
		return func(dst []byte, v *parquet.Values, i int) []byte {
			if day := v.Int(i); firstDay <= day && day <= lastDay {
				return appendDate(dst, day)
			}
			return general(dst, v, i)
		}
	case iceberg.Timestamp, iceberg.TimestampTZ:
		return timestampSpeller(1e6, leaf.UTC, general)
	case iceberg.TimestampNS, iceberg.TimestampTZNS:
		return timestampSpeller(1e9, leaf.UTC, general)
	}
	return general
}

func appendUUID(dst, id []byte) []byte {
	dst = hex.AppendEncode(dst, id[:4])
	for _, part := range [...][]byte{id[4:6], id[6:8], id[8:10], id[10:]} {
		dst = hex.AppendEncode(append(dst, '-'), part)
	}
	return dst
}

func isFinite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }

func floatSpeller(general speller) speller {
	return func(dst []byte, v *parquet.Values, i int) []byte {
		f := v.Float(i)
		if abs := math.Abs(f); abs == 0 || 1e-6 <= abs && abs < 1e21 {
			return strconv.AppendFloat(dst, f, 'f', -1, 8*v.Width)
		}
		return general(dst, v, i)
	}
}

func decimalSpeller(scale int, bigEndian bool, general speller) speller {
	if scale < 0 {
		return general
	}
	return func(dst []byte, v *parquet.Values, i int) []byte {
		if !bigEndian {
			return appendDecimal(dst, v.Int(i), scale)
		}
		stored := v.At(i)
		n := int64(int8(stored[0]))
		for _, b := range stored[1:] {
			if n != n<<8>>8 {
				return general(dst, v, i) // beyond 64 bits
			}
			n = n<<8 | int64(b)
		}
		return appendDecimal(dst, n, scale)
	}
}

func appendDecimal(dst []byte, n int64, scale int) []byte {
	abs := uint64(n)
	if n < 0 {
		dst, abs = append(dst, '-'), -abs
	}
	var buf [20]byte
	digits := strconv.AppendUint(buf[:0], abs, 10)
	switch whole := len(digits) - scale; {
	case scale == 0:
		return append(dst, digits...)
	case whole > 0:
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	default:
		dst = append(dst, '0', '.')
		for range -whole {
			dst = append(dst, '0')
		}
		return append(dst, digits...)
	}
}

const (
	secondsPerDay = 24 * 60 * 60

	// The days from 0001-01-01 to 9999-12-31, whose years have four digits.
	firstDay, lastDay = -719162, 2932896
)

func appendDate(dst []byte, days int64) []byte {
	year, month, day := time.Unix(days*secondsPerDay, 0).UTC().Date()
	dst = appendPair(appendPair(dst, year/100), year%100)
	return appendPair(append(appendPair(append(dst, '-'), int(month)), '-'), day)
}

func appendPair(dst []byte, n int) []byte { return append(dst, '0'+byte(n)/10, '0'+byte(n)%10) }

func timestampSpeller(perSecond int64, utc bool, general speller) speller {
	return func(dst []byte, v *parquet.Values, i int) []byte {
		seconds, fraction := floorDivide(v.Int(i), perSecond)
		day, clock := floorDivide(seconds, secondsPerDay)
		if day < firstDay || day > lastDay {
			return general(dst, v, i)
		}
		dst = appendPair(append(appendDate(dst, day), 'T'), int(clock/3600))
		dst = appendPair(append(dst, ':'), int(clock/60%60))
		dst = appendPair(append(dst, ':'), int(clock%60))
		if fraction != 0 {
			// The added 1 keeps the leading zeros, and its place goes to the point.
			point := len(dst)
			dst = strconv.AppendInt(dst, perSecond+fraction, 10)
			dst[point] = '.'
			for dst[len(dst)-1] == '0' {
				dst = dst[:len(dst)-1]
			}
		}
		if utc {
			dst = append(dst, "+00:00"...)
		}
		return dst
	}
}

func floorDivide(n, by int64) (quotient, remainder int64) {
	if quotient, remainder = n/by, n%by; remainder < 0 {
		return quotient - 1, remainder + by
	}
	return quotient, remainder
}

// isTame reports whether every value of a kind is printable ASCII, not empty, and without spaces, commas or quotes.
func isTame(k iceberg.Kind) bool {
	switch k {
	case iceberg.Boolean, iceberg.UUID, iceberg.Date, iceberg.Time,
		iceberg.Timestamp, iceberg.TimestampTZ, iceberg.TimestampNS, iceberg.TimestampTZNS:
		return true
	}
	return isNumber(k)
}

func isNumber(k iceberg.Kind) bool {
	switch k {
	case iceberg.Int, iceberg.Long, iceberg.Float, iceberg.Double, iceberg.Decimal:
		return true
	}
	return false
}

// Sets of bytes, for quick tests of text.
var unprintable, specialInJSON = func() (unprintable, special [256]bool) {
	for b := range unprintable {
		unprintable[b] = b < ' ' || b > '~'
		special[b] = unprintable[b] || b == '"' || b == '\\'
	}
	return unprintable, special
}()

func hasAny(text []byte, set *[256]bool) bool {
	for _, b := range text {
		if set[b] {
			return true
		}
	}
	return false
}
