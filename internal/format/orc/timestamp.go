package orc

import (
	"fmt"
	"math"
	"time"

	"github.com/bergfs/bergfs/internal/base/intmath"
	"github.com/bergfs/bergfs/internal/format/parquet"
)

const (
	secondsPerDay = 86_400
	epoch         = 1_420_070_400 // 2015-01-01, from which seconds count
)

// A clock turns a stripe's timestamps into what the writer's clock showed.
type clock struct {
	zone  *zone // nil for UTC
	epoch int64 // when the year 2015 began there
	// Before 1970 writers round seconds towards zero, while the fraction counts
	// up. They see only milliseconds or microseconds when they do; smallest is the least that counts.
	smallest int64
}

func (s *stripe) clock(c *column) clock {
	k := clock{epoch: epoch, smallest: 1e6}
	if c.kind == kindInstant {
		return k
	}
	if s.writer == writerTrino {
		k.smallest = 1e3
	}
	var err error
	if k.zone, err = findZone(s.zone, s.writer == writerJava); k.zone != nil {
		k.epoch -= k.zone.offset(epoch - k.zone.offset(epoch))
	}
	s.fail(err)
	return k
}

// nanoseconds decodes a fraction, whose low bits say how many zeros were cut
// off. Before 1970, pyarrow makes it negative.
func nanoseconds(stored int64) (nanos int64, ok bool) {
	nanos = stored >> 3 * [8]int64{1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}[stored&7]
	return nanos, max(stored>>3, nanos) < 1e9 && min(stored>>3, nanos) > -1e9
}

func (c *column) readTimestamps(v *parquet.Values, n int) {
	values, fractions, k := c.ints.take(n), c.secondary.take(n), c.clock
	micros, perSecond := c.node.Unit == parquet.Micros, 1e9/c.node.Unit.Nanoseconds()
	first, last := math.MinInt64/perSecond-1, math.MaxInt64/perSecond
	for i, seconds := range values {
		fraction, ok := nanoseconds(fractions[i])
		if !ok {
			c.data.damaged("a timestamp's fraction is a second or more")
			return
		}
		if seconds += k.epoch; fraction < 0 {
			seconds, fraction = seconds-1, fraction+1e9
		} else if seconds < 0 && fraction >= k.smallest {
			seconds--
		}
		if k.zone != nil {
			seconds += k.zone.offset(seconds)
		}
		if c.julian && seconds < reform*secondsPerDay {
			day := intmath.FloorDiv(seconds, secondsPerDay)
			seconds += (gregorian(day) - day) * secondsPerDay
		}
		if micros {
			fraction /= 1000
		}
		values[i] = seconds*perSecond + fraction
		if seconds < first || seconds > last || (values[i] < 0) != (seconds < 0) {
			c.data.fail(fmt.Errorf("column %s: a timestamp %d seconds from 1970 does not fit its unit", c.node, seconds))
			return
		}
	}
	c.putInts(v, values)
}

// chooseUnits settles the timestamps whose unit the file leaves open, as those
// of imported files. Microseconds reach every year, so nanoseconds are chosen
// only where some value needs them and all fit.
func (r *Reader) chooseUnits() {
	fine := r.columnsWith(r.assumeMicros(), streamSecondary, func(stored int64) bool {
		nanos, _ := nanoseconds(stored)
		return nanos%1000 != 0
	})
	for _, c := range fine {
		c.node.Unit = parquet.Nanos
	}
	const reach = math.MaxInt64/int64(1e9) - 2*secondsPerDay // in any time zone
	for _, c := range r.columnsWith(fine, streamData, func(s int64) bool { return s < -reach-epoch || s > reach-epoch }) {
		c.node.Unit = parquet.Micros
	}
}

// assumeMicros gives that unit to the timestamp columns that declare none, and returns them.
func (r *Reader) assumeMicros() (undeclared []*column) {
	for _, c := range r.columns {
		if c.node.Logical == parquet.Timestamp && c.node.Unit == 0 {
			c.node.Unit, undeclared = parquet.Micros, append(undeclared, c)
		}
	}
	return undeclared
}

// columnsWith returns the timestamp columns in which a stream has a matching number.
func (r *Reader) columnsWith(columns []*column, kind int, match func(int64) bool) (found []*column) {
	for i := 0; i < len(r.stripes) && len(columns) > 0 && r.err == nil; i++ {
		s := r.readStripe(r.stripes[i])
		var rest []*column
		for _, c := range columns {
			if in := s.ints(c, kind, kind == streamData); in.contains(match) {
				found = append(found, c)
			} else {
				rest = append(rest, c)
			}
		}
		if columns = rest; r.err != nil {
			r.err = r.inStripe(i + 1)
		}
	}
	return found
}

// reform is 1582-10-15, the first day of the Gregorian calendar.
const reform = -141_427

// gregorian returns the day that has the same date in the Gregorian calendar as
// the given one has in the hybrid. A leap day that only Julian years have becomes 1 March.
func gregorian(day int64) int64 {
	if day >= reform || day < math.MinInt32 {
		return day
	}
	day += 719_470 // since 1 March of the Julian year 0
	cycle := intmath.FloorDiv(day, 1461)
	day -= 1461 * cycle
	year := min(day/365, 3)
	return time.Date(int(4*cycle+year), time.March, int(1+day-365*year), 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay
}
