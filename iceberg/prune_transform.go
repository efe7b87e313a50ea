package iceberg

import (
	"encoding/binary"
	"math"
	"math/big"
	"slices"
	"time"

	"github.com/twmb/murmur3"
)

// sourceRange returns the column's range in rows whose values of the partition
// field f lie in r, which has both bounds. f is no bucket.
//
// Every other transform keeps order. Testing the result is both of the
// specification's projections at once: MatchNone is the inclusive one failing,
// and MatchAll the strict one holding.
func (c *columnFilter) sourceRange(f *PartitionField, r Range) Range {
	switch f.Transform.Kind {
	case Identity:
		r.Lower, r.Upper = c.asColumnType(r.Lower, f.Type), c.asColumnType(r.Upper, f.Type)
	case Truncate:
		r.Lower, r.Upper = c.untruncate(f.Transform.Param, r.Lower, r.Upper)
		r.Lower, r.Upper = c.asColumnType(r.Lower, f.Type), c.asColumnType(r.Upper, f.Type)
	default:
		r.Lower, r.Upper = timeBounds(f.Transform.Kind, c.typ.Kind, r.Lower, r.Upper)
	}
	return r
}

// maxZoneHours is how far a time zone can be from UTC.
const maxZoneHours = 14

// widenPeriods adds n years, months, days or hours to each end of a range of them.
func widenPeriods(r Range, n int32) Range {
	first, _ := r.Lower.(int32)
	last, _ := r.Upper.(int32)
	r.Lower, r.Upper = max(first, math.MinInt32+n)-n, min(last, math.MaxInt32-n)+n
	return r
}

// asColumnType gives a bound the predicate's type, which may be that of an older
// schema than the partition field's. It is nil if it does not fit.
func (c *columnFilter) asColumnType(bound any, t Type) any {
	if v, ok := convert(bound, t, c.typ); ok {
		return v
	}
	return nil
}

func (c *columnFilter) testBuckets(buckets int, r Range) Match {
	first, _ := r.Lower.(int32)
	last, _ := r.Upper.(int32)
	if first < 0 || int(last) >= buckets {
		return MatchSome
	}
	if c.Transform == (Transform{Kind: Bucket, Param: buckets}) && !c.isRehashed() {
		return Predicate{Path: c.Path, Op: c.Op, Values: c.Values}.Test(r)
	}
	within := func(hash int32) bool {
		bucket := (hash & math.MaxInt32) % int32(buckets)
		return first <= bucket && bucket <= last
	}
	if c.hashes == nil || slices.ContainsFunc(c.hashes, within) {
		return c.Test(Range{NoNulls: r.NoNulls})
	}
	return matchOf(c.Op != NotEq, r.NoNulls)
}

// isRehashed reports a date that was promoted to a timestamp, which hashes otherwise.
func (c *columnFilter) isRehashed() bool {
	return c.promoted && (c.typ.Kind == Date || unitsPerDay(c.typ.Kind) != 0)
}

func (c *columnFilter) hashValues() (hashes []int32) {
	if c.isRehashed() || c.HasTransform() || c.Op != Eq && c.Op != NotEq && c.Op != In {
		return nil
	}
	for _, v := range c.Values {
		hash, ok := bucketHash(c.typ.Kind, v)
		if !ok {
			return nil
		}
		hashes = append(hashes, hash)
	}
	return hashes
}

// bucketHash reports false for a kind that cannot be bucketed.
func bucketHash(k Kind, v any) (int32, bool) {
	var b []byte
	switch v := v.(type) {
	case int32:
		b = binary.LittleEndian.AppendUint64(b, uint64(v))
	case int64:
		if k == TimestampNS || k == TimestampTZNS {
			v = time.Unix(0, v).UnixMicro()
		}
		b = binary.LittleEndian.AppendUint64(b, uint64(v))
	case string:
		b = []byte(v)
	case []byte:
		b = v
	case *big.Int:
		b = shortestTwosComplement(v)
	default:
		return 0, false
	}
	return int32(murmur3.Sum32(b)), true
}

func shortestTwosComplement(v *big.Int) []byte {
	if v.Sign() >= 0 {
		return v.FillBytes(make([]byte, v.BitLen()/8+1))
	}
	b := shortestTwosComplement(new(big.Int).Not(v))
	for i := range b {
		b[i] = ^b[i]
	}
	return b
}

// untruncate bounds the values that truncate to something from first to last.
func (c *columnFilter) untruncate(width int, first, last any) (lower, upper any) {
	switch last := last.(type) {
	case int32:
		return untruncateInteger(int64(width), first, last, math.MaxInt32)
	case int64:
		return untruncateInteger(int64(width), first, last, math.MaxInt64)
	case *big.Int:
		return first, new(big.Int).Add(last, big.NewInt(int64(width-1)))
	case string:
		if len(last) < width {
			return first, last
		}
		return first, c.extend(last)
	case []byte:
		if len(last) < width {
			return first, last
		}
		return first, c.extend(last)
	}
	return nil, nil
}

// untruncateInteger allows for writers' arithmetic wrapping around. It takes the
// least values of a type to just under its greatest, and a long may have been an
// int then. With a width over 2^30, the remainder itself overflows an int.
func untruncateInteger[T int32 | int64](width int64, first any, last, greatest T) (lower, upper any) {
	least, ok := first.(T)
	if !ok || width > 1<<30 || last > greatest-T(width) {
		return nil, nil
	}
	if least <= math.MaxInt32 && last > math.MaxInt32-T(width) {
		least = min(least, math.MinInt32)
	}
	return least, last + T(width-1)
}

// timeBounds bounds the values of a column of kind k that lie in the years,
// months, days or hours from first to last.
func timeBounds(unit TransformKind, k Kind, first, last any) (lower, upper any) {
	from, _ := first.(int32)
	to, _ := last.(int32)
	if unit == Day && k == Date {
		return from, to
	}
	start, end := periodStart(unit, int(from)), periodStart(unit, int(to)+1)
	if from <= 0 {
		// Up to version 0.10, Java put times before 1970 one period late.
		start = periodStart(unit, int(from)-1)
	}
	if to < -1 && k != Date {
		// Later versions put the last instant of a period's first second one early.
		end = end.Add(time.Second)
	}
	return timeValue(k, start), timeValue(k, end.Add(-time.Nanosecond))
}

func periodStart(unit TransformKind, n int) time.Time {
	switch unit {
	case Year:
		return time.Date(1970+n, time.January, 1, 0, 0, 0, 0, time.UTC)
	case Month:
		return time.Date(1970, time.January+time.Month(n), 1, 0, 0, 0, 0, time.UTC)
	case Day:
		return time.Unix(int64(n)*secondsPerDay, 0)
	}
	return time.Unix(int64(n)*3600, 0)
}

// timeValue rounds a time down to a value of kind k, or is nil if k has none.
func timeValue(k Kind, at time.Time) any {
	switch k {
	case Date:
		if days := at.Truncate(24*time.Hour).Unix() / secondsPerDay; int64(int32(days)) == days {
			return int32(days)
		}
	case Timestamp, TimestampTZ:
		if n := at.UnixMicro(); time.UnixMicro(n).Equal(at.Truncate(time.Microsecond)) {
			return n
		}
	case TimestampNS, TimestampTZNS:
		if n := at.UnixNano(); time.Unix(0, n).Equal(at) {
			return n
		}
	}
	return nil
}
