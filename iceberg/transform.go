package iceberg

import (
	"math"
	"math/big"
	"time"
	"unicode/utf8"
)

// HasTransform reports whether p tests a transform of its column.
func (p Predicate) HasTransform() bool { return p.Transform.Kind != UnknownTransform }

// PassesTransformed tests one value of the column, which is not null, against a
// predicate that has a transform.
func (p Predicate) PassesTransformed(v any) bool {
	v = p.Transform.apply(leafType(p.Path).Kind, v)
	return Predicate{Op: p.Op, Values: p.Values}.testBounds(v, v) == MatchAll
}

// transformBounds turns bounds of the column into bounds of what p tests.
// Every transform but bucket keeps order.
func (p Predicate) transformBounds(lower, upper any) (_, _ any) {
	if !p.HasTransform() {
		return lower, upper
	}
	if order, ok := compare(lower, upper); p.Transform.Kind == Bucket && (!ok || order != 0) {
		return nil, nil
	}
	transform := func(bound any) any {
		v := p.Transform.apply(leafType(p.Path).Kind, bound)
		if text, ok := v.(string); ok && !utf8.ValidString(text) {
			return nil // the bound was cut inside a character
		}
		return v
	}
	return transform(lower), transform(upper)
}

// apply returns the transform of a value of kind k, or nil if it has none.
func (t Transform) apply(k Kind, v any) any {
	switch t.Kind {
	case Bucket:
		if hash, ok := bucketHash(k, v); ok {
			return (hash & math.MaxInt32) % int32(t.Param)
		}
	case Truncate:
		return truncateValue(t.Param, v)
	case Year, Month, Day, Hour:
		if at, ok := instantOf(k, v); ok {
			return periodOf(t.Kind, at)
		}
	}
	return nil
}

func truncateValue(width int, v any) any {
	switch v := v.(type) {
	case int32:
		return truncateInteger(v, int32(width), math.MinInt32)
	case int64:
		return truncateInteger(v, int64(width), math.MinInt64)
	case *big.Int:
		return new(big.Int).Sub(v, new(big.Int).Mod(v, big.NewInt(int64(width))))
	case []byte:
		return v[:min(len(v), width)]
	case string:
		for i := range v {
			if width--; width < 0 {
				return v[:i]
			}
		}
		return v
	}
	return nil
}

// truncateInteger stops at the least value of the type, since wrapping around would not keep order.
func truncateInteger[T int32 | int64](v, width, least T) T {
	remainder := v % width
	if remainder < 0 {
		remainder += width
	}
	if v < least+remainder {
		return least
	}
	return v - remainder
}

// instantOf is the reverse of timeValue.
func instantOf(k Kind, v any) (time.Time, bool) {
	switch k {
	case Date:
		days, ok := v.(int32)
		return time.Unix(int64(days)*secondsPerDay, 0), ok
	case Timestamp, TimestampTZ:
		n, ok := v.(int64)
		return time.UnixMicro(n), ok
	case TimestampNS, TimestampTZNS:
		n, ok := v.(int64)
		return time.Unix(0, n), ok
	}
	return time.Time{}, false
}

// periodOf is the reverse of periodStart.
func periodOf(unit TransformKind, at time.Time) int32 {
	at = at.UTC()
	var n int64
	switch unit {
	case Year:
		n = int64(at.Year() - 1970)
	case Month:
		n = int64(at.Year()-1970)*12 + int64(at.Month()-time.January)
	case Day:
		n = at.Truncate(24*time.Hour).Unix() / secondsPerDay
	default:
		n = at.Truncate(time.Hour).Unix() / 3600
	}
	return int32(min(max(n, math.MinInt32), math.MaxInt32))
}
