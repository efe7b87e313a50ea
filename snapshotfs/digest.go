package snapshotfs

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
)

// A digest names a content, in this and any other process.
type digest [sha256.Size]byte

// digestOf hashes values, which must hold no pointer that prints as an address.
func digestOf(parts ...any) digest {
	var text []byte
	for _, part := range parts {
		text = fmt.Appendf(text, "%#v\n", part)
	}
	return sha256.Sum256(text)
}

func digestOfBytes(b []byte) digest { return sha256.Sum256(b) }

func (d digest) inode() uint64 { return inode(binary.BigEndian.Uint64(d[:])) }

// inode keeps a hash clear of the numbers that stand for no inode, for the
// root and for an unknown one.
func inode(hash uint64) uint64 { return min(max(hash, 2), math.MaxUint64-1) }
