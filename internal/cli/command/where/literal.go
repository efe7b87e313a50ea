package where

import (
	"cmp"
	"encoding/hex"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/intmath"
)

type literalKind uint8

const (
	nullLiteral literalKind = iota
	textLiteral             // takes the type of its column
	numberLiteral
	booleanLiteral
	dateLiteral
	timeLiteral
	timestampLiteral
	timestampTZLiteral
	uuidLiteral
	hexLiteral
)

// typedLiterals has the words that may come before text, as in DATE '2024-03-01'.
var typedLiterals = map[string]literalKind{
	"date": dateLiteral, "time": timeLiteral, "timestamp": timestampLiteral, "timestamptz": timestampTZLiteral,
	"uuid": uuidLiteral, "x": hexLiteral,
}

type literal struct {
	kind literalKind
	text string
}

// A nearest is a value of a column's type with no other between it and a literal. The type
// need not hold the literal itself, as an int does not hold 1.5.
type nearest struct {
	value any
	side  int // the literal is below (-1), at (0) or above (+1) the value
}

// in places a literal, which is not NULL, among the values of a type.
func (l literal) in(t iceberg.Type) (nearest, error) {
	isBytes := t.Kind == iceberg.Binary || t.Kind == iceberg.Fixed
	isStamp := l.kind == timestampLiteral || l.kind == timestampTZLiteral
	switch k := t.Kind; {
	case l.lacksZone(k) && offsetPattern.MatchString(l.text):
		// Some engines convert such a time, and others drop its offset.
		return nearest{}, fault.Errorf("%s has an offset, and its type has no time zone", quoteText(l.text)).
			WithRemedy("leave the offset out, or write TIMESTAMPTZ %s to convert it to UTC", quoteText(l.text))
	case l.kind == numberLiteral && (k == iceberg.Int || k == iceberg.Long || k == iceberg.Decimal):
		return nearestExact(t, l.text)
	case l.kind == numberLiteral && (k == iceberg.Float || k == iceberg.Double):
		return nearestFloat(k, l.text), nil
	case isStamp && k == iceberg.Date:
		return nearestDate(l.text)
	case l.kind == dateLiteral && isTimestamp(k):
		if _, err := iceberg.ParseLiteral(iceberg.Type{Kind: iceberg.Date}, l.text); err != nil {
			return nearest{}, err
		}
	case l.kind == textLiteral && isBytes:
		l.text = hex.EncodeToString(unescapeBytes(l.text))
	case l.kind == textLiteral,
		(l.kind == booleanLiteral || l.kind == numberLiteral) && k == iceberg.Boolean,
		l.kind == dateLiteral && k == iceberg.Date,
		l.kind == timeLiteral && k == iceberg.Time,
		isStamp && isTimestamp(k),
		l.kind == uuidLiteral && k == iceberg.UUID,
		l.kind == hexLiteral && isBytes:
	default:
		return nearest{}, errMismatch(t, l)
	}
	v, err := iceberg.ParseLiteral(t, l.text)
	if err != nil && isBytes {
		err = fault.Errorf("type %s does not hold these bytes", t).WithRemedy("write them as X'00ff', with two digits for each byte")
	}
	return nearest{value: v}, err
}

// offsetPattern matches a time that ends in an offset other than zero.
var offsetPattern = regexp.MustCompile(`:[\d.]+ ?[-+][0:]*[1-9][\d:]*$`)

// lacksZone reports whether l, compared with a column of kind k, is a date or a timestamp without a time zone.
func (l literal) lacksZone(k iceberg.Kind) bool {
	if l.kind == textLiteral {
		return k == iceberg.Date || k == iceberg.Timestamp || k == iceberg.TimestampNS
	}
	return l.kind == dateLiteral || l.kind == timestampLiteral
}

func errMismatch(t iceberg.Type, l literal) error {
	err := fault.Errorf("the column is of type %s", t)
	switch {
	case t.Kind == iceberg.String && (l.kind == numberLiteral || l.kind == dateLiteral):
		return err.WithRemedy("compare it with text, as in %s", quoteText(l.text))
	case t.Kind == iceberg.Date, isTimestamp(t.Kind):
		return err.WithRemedy("compare it with a date or time in single quotes, as in '2024-03-01'")
	}
	return err.WithRemedy("compare it with a value of that type")
}

func isTimestamp(k iceberg.Kind) bool { return iceberg.Timestamp <= k && k <= iceberg.TimestampTZNS }

// nearestExact places a number among those of an int, a long or a decimal.
func nearestExact(t iceberg.Type, text string) (nearest, error) {
	const maxExponentDigits = 3 // big.Rat works out the whole power
	_, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	if len(strings.TrimLeft(exponent, "+-0")) > maxExponentDigits {
		return nearest{}, fault.Errorf("the exponent of %s is out of range", excerpt(text)).WithRemedy("keep it below 1000")
	}
	exact, ok := new(big.Rat).SetString(strings.ReplaceAll(text, "_", ""))
	if !ok {
		return nearest{}, fault.Errorf("%s is not a number", excerpt(text)).WithRemedy("write one like 42 or 1.5")
	}
	exact.Mul(exact, new(big.Rat).SetFrac(intmath.Pow10(t.Scale), intmath.Pow10(-t.Scale))) // one of the two is 1
	n := new(big.Int).Quo(exact.Num(), exact.Denom())
	if least, greatest := limits(t); n.Cmp(least) < 0 {
		n = least
	} else if n.Cmp(greatest) > 0 {
		n = greatest
	}
	side := exact.Cmp(new(big.Rat).SetInt(n))
	switch t.Kind {
	case iceberg.Int:
		return nearest{int32(n.Int64()), side}, nil
	case iceberg.Long:
		return nearest{n.Int64(), side}, nil
	}
	return nearest{n, side}, nil
}

// limits returns the ends of an int or a long, or of a decimal's unscaled values.
func limits(t iceberg.Type) (least, greatest *big.Int) {
	switch t.Kind {
	case iceberg.Int:
		return big.NewInt(math.MinInt32), big.NewInt(math.MaxInt32)
	case iceberg.Long:
		return big.NewInt(math.MinInt64), big.NewInt(math.MaxInt64)
	}
	greatest = new(big.Int).Sub(intmath.Pow10(t.Precision), big.NewInt(1))
	return new(big.Int).Neg(greatest), greatest
}

// nearestFloat rounds a number to the column's type, so that 0.1 finds the float that is printed so.
// In SQL a number with an exponent is a double, and is not rounded any further.
func nearestFloat(k iceberg.Kind, text string) nearest {
	text = strings.ReplaceAll(text, "_", "")
	double, _ := strconv.ParseFloat(text, 64) // out of range is an infinity
	if k == iceberg.Double {
		return nearest{value: double}
	}
	single, _ := strconv.ParseFloat(text, 32)
	n := nearest{value: float32(single)}
	if strings.ContainsAny(text, "eE") {
		n.side = cmp.Compare(double, single)
	}
	return n
}

// nearestDate places a time among dates, each of which stands for its midnight.
func nearestDate(text string) (nearest, error) {
	at, err := iceberg.ParseTime(text)
	if err != nil {
		return nearest{}, err
	}
	midnight := at.Truncate(24 * time.Hour)
	day, err := iceberg.ParseLiteral(iceberg.Type{Kind: iceberg.Date}, midnight.Format(time.DateOnly))
	return nearest{day, at.Compare(midnight)}, err
}

var escapedByte = regexp.MustCompile(`\\x[[:xdigit:]]{2}`)

// unescapeBytes reads text as SQL does for a binary column, where \xff is one byte.
func unescapeBytes(text string) []byte {
	return escapedByte.ReplaceAllFunc([]byte(text), func(escape []byte) []byte {
		b, _ := hex.AppendDecode(nil, escape[2:]) // the pattern has checked the digits
		return b
	})
}
