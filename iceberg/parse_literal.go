package iceberg

import (
	"fmt"
	"math/big"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/intmath"
)

// ParseLiteral reads a value of a primitive type, spelled as in a filter.
func ParseLiteral(t Type, text string) (any, error) {
	example, ordered := literalExample(t)
	if !ordered {
		return nil, fault.Errorf("values of type %s cannot be compared", t).WithRemedy("test only whether they are null")
	}
	v, ok := parseLiteral(t, text)
	if !ok {
		return nil, fault.Errorf("%q is not a value that type %s holds", text, t).WithRemedy("write one like %s", example)
	}
	return v, nil
}

// parseLiteral reads a value that a person typed. Unlike [parsePrimitive], which
// takes what writers record, it refuses a time that the type would round.
func parseLiteral(t Type, s string) (any, bool) {
	switch t.Kind {
	case Time:
		at, ok := parseInstant("1970-01-01T" + s)
		return at.UnixMicro(), ok && at.Nanosecond()%1e3 == 0 && !strings.ContainsAny(s, "+-Zz")
	case Timestamp, TimestampTZ:
		at, ok := parseInstant(s)
		return at.UnixMicro(), ok && time.UnixMicro(at.UnixMicro()).Equal(at)
	case String:
		return s, utf8.ValidString(s)
	}
	return parsePrimitive(t, s)
}

// literalExample reports false for a type whose values have no order.
func literalExample(t Type) (string, bool) {
	switch t.Kind {
	case Boolean:
		return "true", true
	case Int, Long:
		return "42", true
	case Float, Double:
		return "1.5", true
	case Decimal:
		return FormatValue(t, new(big.Int).Sub(intmath.Pow10(min(t.Precision, max(t.Scale, 0)+2)), big.NewInt(1))), true
	case Date:
		return "2024-03-01", true
	case Time:
		return "10:30:00.123456", true
	case Timestamp, TimestampTZ, TimestampNS, TimestampTZNS:
		return "2024-03-01T10:30:00.123456", true
	case String:
		return "text", true
	case UUID:
		return "123e4567-e89b-12d3-a456-426614174000", true
	case Fixed:
		return fmt.Sprintf("<%d hexadecimal digits>", 2*t.Length), true
	case Binary:
		return "00ff", true
	}
	return "", false
}
