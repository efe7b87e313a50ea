package iceberg

import (
	"bytes"
	"cmp"
	"math"
	"math/big"
)

// Op is the test that a predicate makes.
type Op uint8

// Comparisons take one value, BBox takes four, and tests for null and NaN take none. In passes
// what equals one of any number of values, and NotEq what equals none of one or more.
const (
	Eq Op = iota
	NotEq
	Lt
	LtEq
	Gt
	GtEq
	In
	IsNull
	NotNull
	IsNaN
	NotNaN
	BBox // the box of a geometry or geography meets xmin, ymin, xmax, ymax
)

// Predicate is a test of one column.
//
// Null passes only IsNull. Floats compare as in IEEE 754: -0 equals 0, and NaN
// passes only NotEq, NotNull and IsNaN. Strings, binary, fixed and uuid compare
// as unsigned bytes.
type Predicate struct {
	Path   []Field // as from [Schema.Path], to a primitive outside lists and maps
	Op     Op
	Values []any // of the last field's type, or float64 for BBox; never nil or NaN
	OrNaN  bool  // NaN passes too, as in SQL, where it equals itself and is above every number

	// Transform, if set, is applied to the column before a comparison or In, and
	// Values are of its result type. It is a bucket, a truncation or a period.
	Transform Transform
}

// Range is what is known of a column in some set of rows. The zero Range knows
// nothing.
type Range struct {
	// Lower and Upper bound the values that are neither null nor NaN, and need
	// not be among them. They are of the column's type, or nil if unknown.
	// For a geometry or geography each is a [Point].
	Lower, Upper               any
	NoNulls, NoNaNs, OnlyNulls bool
}

// Match says which of a set of rows pass a predicate.
type Match uint8

// MatchSome is also the answer when too little is known.
const (
	MatchSome Match = iota
	MatchNone
	MatchAll
)

// Test says which rows pass p, given their range. Bounds that are NaN or out of
// order count as unknown.
func (p Predicate) Test(r Range) Match {
	var mayPass, mayFail bool
	add := func(m Match) {
		mayPass, mayFail = mayPass || m != MatchNone, mayFail || m != MatchAll
	}
	if !r.NoNulls {
		add(p.testValue(nil))
	}
	if !r.OnlyNulls {
		if !r.NoNaNs && leafType(p.Path).Kind.isFloat() {
			add(p.testValue(math.NaN()))
		}
		if order, ok := compare(r.Lower, r.Upper); ok && order > 0 || isNaN(r.Lower) || isNaN(r.Upper) {
			r.Lower, r.Upper = nil, nil
		}
		add(p.testBounds(r.Lower, r.Upper))
	}
	return matchOf(!mayPass, !mayFail)
}

// PassesNaN reports whether NaN passes p.
func (p Predicate) PassesNaN() bool {
	return p.OrNaN || p.Op == NotEq || p.Op == NotNull || p.Op == IsNaN
}

// testValue tests rows that all have the value v.
func (p Predicate) testValue(v any) Match {
	switch {
	case v == nil:
		return matchOf(p.Op != IsNull, true)
	case isNaN(v):
		return matchOf(!p.PassesNaN(), true)
	}
	return p.testBounds(v, v)
}

// testBounds tests values that are neither null nor NaN.
func (p Predicate) testBounds(lower, upper any) Match {
	lower, upper = p.transformBounds(lower, upper)
	switch p.Op {
	case IsNull, IsNaN:
		return MatchNone
	case NotNull, NotNaN:
		return MatchAll
	case BBox:
		return p.testCorners(lower, upper)
	case Lt:
		return matchOf(atMost(p.Values[0], lower), below(upper, p.Values[0]))
	case LtEq:
		return matchOf(below(p.Values[0], lower), atMost(upper, p.Values[0]))
	case Gt:
		return matchOf(atMost(upper, p.Values[0]), below(p.Values[0], lower))
	case GtEq:
		return matchOf(below(upper, p.Values[0]), atMost(p.Values[0], lower))
	}
	noneEqual, allEqual := true, false
	for _, v := range p.Values {
		noneEqual = noneEqual && (below(v, lower) || below(upper, v))
		allEqual = allEqual || atMost(v, lower) && atMost(upper, v)
	}
	if p.Op == NotEq {
		return matchOf(allEqual, noneEqual)
	}
	return matchOf(noneEqual, allEqual)
}

func matchOf(none, all bool) Match {
	switch {
	case none:
		return MatchNone
	case all:
		return MatchAll
	}
	return MatchSome
}

// below is false if either value is unknown.
func below(a, b any) bool {
	order, ok := compare(a, b)
	return ok && order < 0
}

// atMost is false if either value is unknown.
func atMost(a, b any) bool {
	order, ok := compare(a, b)
	return ok && order <= 0
}

// compare orders two primitives. It reports false unless they have one type.
func compare(a, b any) (order int, ok bool) {
	switch a := a.(type) {
	case bool:
		b, ok := b.(bool)
		if a == b {
			return 0, ok
		}
		if a {
			return 1, ok
		}
		return -1, ok
	case int32:
		return compareWith(cmp.Compare, a, b)
	case int64:
		return compareWith(cmp.Compare, a, b)
	case float32:
		return compareWith(cmp.Compare, a, b)
	case float64:
		return compareWith(cmp.Compare, a, b)
	case string:
		return compareWith(cmp.Compare, a, b)
	case []byte:
		return compareWith(bytes.Compare, a, b)
	case *big.Int:
		return compareWith((*big.Int).Cmp, a, b)
	}
	return 0, false
}

func compareWith[T any](order func(a, b T) int, a T, b any) (int, bool) {
	if b, ok := b.(T); ok {
		return order(a, b), true
	}
	return 0, false
}

func isNaN(v any) bool {
	switch v := v.(type) {
	case float32:
		return math.IsNaN(float64(v))
	case float64:
		return math.IsNaN(v)
	}
	return false
}

func (k Kind) isFloat() bool { return k == Float || k == Double }
