// Package rowmask records which rows of a file are left out, and turns that
// into the stretches of a column's entries and values that are kept.
package rowmask

import (
	"encoding/binary"
	"io"
	"math/bits"

	"github.com/zeebo/xxh3"
)

// A Mask holds a bit for each row of a file, set if the row is dead. The nil
// Mask has no dead rows.
type Mask []uint64

// New returns a mask for the given number of rows, all live.
func New(rows int64) Mask { return make(Mask, (rows+63)/64) }

// Kill marks a row as dead.
func (m Mask) Kill(row int64) { m[row>>6] |= 1 << (row & 63) }

// KillRange marks the rows from first up to end as dead.
func (m Mask) KillRange(first, end int64) {
	for row := first; row < end; {
		take := min(64-row&63, end-row)
		m[row>>6] |= ^uint64(0) >> (64 - take) << (row & 63)
		row += take
	}
}

// Without returns a mask of the given number of rows, in which those are live
// that are live in m and dead in other.
func (m Mask) Without(other Mask, rows int64) Mask {
	out := New(rows)
	copy(out, m)
	for i := range out {
		if other == nil {
			out[i] = ^uint64(0)
		} else {
			out[i] |= ^other[i]
		}
	}
	return out
}

// NextLive returns the first live row from row on. There must be one.
func (m Mask) NextLive(row int64) int64 {
	if m == nil {
		return row
	}
	return m.skip(row, 64*int64(len(m)), true)
}

// LiveRun counts the live rows from row up to the next dead one, but no more than limit.
func (m Mask) LiveRun(row int64, limit int) int {
	if m == nil {
		return limit
	}
	return int(m.skip(row, min(row+int64(limit), 64*int64(len(m))), false) - row)
}

// Dead reports whether a row is dead.
func (m Mask) Dead(row int64) bool { return m != nil && m[row>>6]>>(row&63)&1 == 1 }

// Live counts the live rows among the n from first on.
func (m Mask) Live(first, n int64) int64 {
	if m == nil || n == 0 {
		return n
	}
	last := first + n - 1
	words, dead := m[first>>6:last>>6+1], 0
	for _, word := range words {
		dead += bits.OnesCount64(word)
	}
	dead -= bits.OnesCount64(words[0]&(1<<(first&63)-1)) + bits.OnesCount64(words[len(words)-1]>>(last&63)>>1)
	return n - int64(dead)
}

// Hash returns a hash of which rows are dead among the n from first on. No other row bears on it.
func (m Mask) Hash(first, n int64) (sum [16]byte) {
	if m == nil || n == 0 {
		return sum
	}
	// The words that have a dead row are hashed with their places, in batches that each start with the sum so far.
	var buffer [4 << 10]byte
	batch, last := buffer[:len(sum)], first+n-1
	for i := first >> 6; i <= last>>6; i++ {
		word := m[i]
		if i == first>>6 {
			word &= ^uint64(0) << (first & 63)
		}
		if i == last>>6 {
			word &= ^uint64(0) >> (63 - last&63)
		}
		if word != 0 {
			batch = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(batch, uint64(i)), word)
		}
		if len(batch) == len(buffer) || (i == last>>6 && len(batch) > len(sum)) {
			sum = xxh3.Hash128(batch).Bytes()
			batch = append(batch[:0], sum[:]...)
		}
	}
	return sum
}

// skip passes over dead rows if dead is set, and otherwise over live ones. It returns the
// first row of the other kind, or end.
func (m Mask) skip(row, end int64, dead bool) int64 {
	var flip uint64
	if dead {
		flip = ^flip
	}
	for row < end {
		if word := (m[row>>6] ^ flip) >> (row & 63); word != 0 {
			return min(row+int64(bits.TrailingZeros64(word)), end)
		}
		row = (row | 63) + 1
	}
	return end
}

// Write writes the mask's words.
func (m Mask) Write(w io.Writer) error { return binary.Write(w, binary.LittleEndian, []uint64(m)) }

// Read fills the mask with what [Mask.Write] wrote of one as long.
func (m Mask) Read(r io.Reader) error { return binary.Read(r, binary.LittleEndian, []uint64(m)) }
