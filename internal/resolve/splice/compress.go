package splice

import (
	"math/bits"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/bergfs/bergfs/internal/base/parallel"
)

// An effort says how hard to compress rebuilt pages.
type effort uint8

const (
	storeRaw effort = iota
	compressFast
	compressBest // slow, and only for what would not fit otherwise
)

// window returns how far back the compressor looks.
func (e effort) window() int {
	return [...]int{storeRaw: 0, compressFast: 4 << 20, compressBest: 64 << 20}[e]
}

var fastEncoder = sync.OnceValues(func() (*zstd.Encoder, error) {
	return zstd.NewWriter(nil, zstd.WithWindowSize(compressFast.window()), zstd.WithEncoderCRC(false), zstd.WithLowerEncoderMem(true),
		zstd.WithEncoderConcurrency(parallel.Processors()))
})

// encoder returns an encoder for a page of the given size.
func (e effort) encoder(size int) (*zstd.Encoder, error) {
	if e == compressFast {
		return fastEncoder()
	}
	window := min(max(1<<bits.Len(uint(size-1)), blockBytes), e.window())
	return zstd.NewWriter(nil, zstd.WithWindowSize(window), zstd.WithEncoderCRC(false), zstd.WithLowerEncoderMem(true),
		zstd.WithEncoderLevel(zstd.SpeedBestCompression), zstd.WithEncoderConcurrency(1))
}

// compressBlocks returns the blocks of a real frame for data, none marked as the last.
func (f *frameWriter) compressBlocks(data []byte) ([]byte, error) {
	encoder, err := f.effort.encoder(len(data))
	if err != nil {
		return nil, err
	}
	f.scratch = encoder.EncodeAll(data, f.scratch[:0])
	var header zstd.Header
	blocks, err := header.DecodeAndStrip(f.scratch)
	for rest := blocks; len(rest) > 0; {
		const repeatedByte = 1 // the kind of block that stores one byte, whatever its size
		word := uint32(rest[0]) | uint32(rest[1])<<8 | uint32(rest[2])<<16
		size := int(word >> 3)
		if word>>1&3 == repeatedByte {
			size = 1
		}
		rest[0] &^= 1
		rest = rest[blockHeader+size:]
	}
	return blocks, err
}
