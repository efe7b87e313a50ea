// Package intmath has the arithmetic on integers that decimals and times need
// and Go lacks.
package intmath

import (
	"math"
	"math/big"
)

// FloorDiv divides by a positive divisor, and rounds down rather than towards zero.
func FloorDiv(n, divisor int64) int64 {
	if n%divisor < 0 {
		return n/divisor - 1
	}
	return n / divisor
}

// Pow10 returns ten to the power of n, or 1 if n is negative.
func Pow10(n int) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}

// Signed reads big-endian two's complement. No bytes are zero.
func Signed(b []byte) *big.Int {
	n := new(big.Int).SetBytes(b)
	if len(b) > 0 && b[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
	}
	return n
}

// SignExtend stores the big-endian number src in dst, and reports whether it fits.
func SignExtend(dst, src []byte) bool {
	var sign byte
	if len(src) > 0 && src[0] >= 0x80 {
		sign = 0xff
	}
	for ; len(src) > len(dst); src = src[1:] {
		if src[0] != sign || (src[1]^sign) >= 0x80 {
			return false
		}
	}
	pad := len(dst) - len(src)
	for i := range pad {
		dst[i] = sign
	}
	copy(dst[pad:], src)
	return true
}

// AddCount adds a writer's count to a total. Counts can be missing or absurd, and a
// total that wrapped around could pass for a true one.
func AddCount(total, n int64) int64 { return total + min(max(n, 0), math.MaxInt64-total) }
