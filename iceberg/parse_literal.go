package iceberg

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bergfs/bergfs/internal/intmath"
)

// parseLiteral reads a value that a person typed. Unlike [parsePrimitive], which
// takes what writers record, it refuses a time that the type would round.
func parseLiteral(t Type, s string) (any, bool) {
	switch t.Kind {
	case Date:
		at, ok := parseInstant(s)
		days := at.Unix() / secondsPerDay
		return int32(days), ok && time.Unix(int64(int32(days))*secondsPerDay, 0).Equal(at)
	case Time:
		at, ok := parseInstant("1970-01-01T" + s)
		return at.UnixMicro(), ok && at.Nanosecond()%1e3 == 0 && !strings.ContainsAny(s, "+-Zz")
	case Timestamp, TimestampTZ:
		at, ok := parseInstant(s)
		return at.UnixMicro(), ok && time.UnixMicro(at.UnixMicro()).Equal(at)
	case TimestampNS, TimestampTZNS:
		at, ok := parseInstant(s)
		return at.UnixNano(), ok && time.Unix(0, at.UnixNano()).Equal(at)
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

// ParseTime reads a date, or a date and a time with a T or a space between
// them. The seconds may be left out, or have up to nine fractional digits. The
// time is in UTC unless it ends in an offset, such as +01:00, +0100 or +01.
func ParseTime(text string) (time.Time, error) {
	at, ok := parseInstant(text)
	if !ok {
		return time.Time{}, fmt.Errorf("%q is not a time; write one like 2024-03-01, 2024-03-01T10:30 or 2024-03-01T10:30:00+01:00", text)
	}
	return at, nil
}

// instantPattern takes longer years than package time, as Iceberg's types do.
var instantPattern = regexp.MustCompile(`(?i)^([-+]?\d{4,7})-(\d\d)-(\d\d)` +
	`(?:[T ](\d\d?):(\d\d)(?::(\d\d)(?:\.(\d{1,9}))?)?)?` +
	`(?: ?(?:Z|UTC|([-+])([01]\d|2[0-3])(?::?([0-5]\d)(?::([0-5]\d))?)?))?$`)

func parseInstant(s string) (time.Time, bool) {
	m := instantPattern.FindStringSubmatch(s)
	if m == nil {
		return time.Time{}, false
	}
	const year, month, day, hour, minute, second, fraction, sign, zoneHour, zoneMinute, zoneSecond = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
	if m[hour] == "" && m[sign] != "" {
		return time.Time{}, false // 2024-03-01-10 is how an hour partition is spelled
	}
	m[fraction] += strings.Repeat("0", 9-len(m[fraction]))
	n := make([]int, len(m))
	for i, digits := range m {
		n[i], _ = strconv.Atoi(digits) // a part that was left out is zero
	}
	at := time.Date(n[year], time.Month(n[month]), n[day], n[hour], n[minute], n[second], n[fraction], time.UTC)
	valid := int(at.Month()) == n[month] && at.Day() == n[day] && n[hour] < 24 && n[minute] < 60 && n[second] < 60
	offset := time.Duration(n[zoneHour]*3600+n[zoneMinute]*60+n[zoneSecond]) * time.Second
	if m[sign] == "-" {
		offset = -offset
	}
	return at.Add(-offset), valid
}
