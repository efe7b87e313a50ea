package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/bergfs/bergfs/internal/base/parallel"
)

// A Codec compresses the pages of a chunk.
type Codec int

// The codecs that can be read, with their numbers in the format.
const (
	Uncompressed Codec = 0
	Snappy       Codec = 1
	Gzip         Codec = 2
	Brotli       Codec = 4
	LZ4          Codec = 5
	Zstd         Codec = 6
	LZ4Raw       Codec = 7
)

func (c Codec) String() string {
	return enumName(int(c), "UNCOMPRESSED", "SNAPPY", "GZIP", "LZO", "BROTLI", "LZ4", "ZSTD", "LZ4_RAW")
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(parallel.Processors()), zstd.WithDecodeAllCapLimit(true),
		zstd.WithDecoderMaxMemory(2*maxPageBytes))
})

var errPageSize = Damagedf("the data is not of the size that the page declares")

// maxRatio is the most bytes that the codec's format can make of one, so that
// a false size is refused before it is allocated.
func (c Codec) maxRatio() int {
	switch c {
	case Snappy, LZ4, LZ4Raw:
		return 255
	case Gzip:
		return 1032
	case Zstd:
		return 32 << 10 // four bytes for a run of 128 KiB
	}
	return 4 << 20 // Brotli takes more than four for 16 MiB
}

// zstdSlack is room after the output that lets the decoder copy in wide steps.
const zstdSlack = 64

// decompress expands src to exactly size bytes. The result is src itself, or
// lies in *scratch, which grows as needed.
func (c Codec) decompress(src []byte, size int, scratch *[]byte) (out []byte, err error) {
	switch {
	case size == 0:
		return nil, nil
	case c == Uncompressed:
		return src, nil
	case size/c.maxRatio() > len(src):
		return nil, Damagedf("damaged %s data: %d bytes cannot hold the %d that the page declares", c, len(src), size)
	}
	*scratch = slices.Grow((*scratch)[:0], size+zstdSlack)
	out = (*scratch)[:size]
	switch c {
	case Zstd:
		var d *zstd.Decoder
		if d, err = zstdDecoder(); err == nil {
			out, err = d.DecodeAll(src, out[:0])
		}
	case Snappy:
		if n, _ := s2.DecodedLen(src); n != size {
			err = errPageSize
		} else {
			out, err = s2.Decode(out, src)
		}
	case Gzip:
		var r *gzip.Reader
		if r, err = gzip.NewReader(bytes.NewReader(src)); err == nil {
			err = readExactly(r, out)
		}
	case Brotli:
		err = readExactly(brotli.NewReader(bytes.NewReader(src)), out)
	case LZ4, LZ4Raw:
		// Writers disagree on whether LZ4 has Hadoop's framing.
		if c == LZ4Raw || !decodeHadoopLZ4(src, out) {
			var n int
			n, err = lz4.UncompressBlock(src, out)
			out = out[:max(n, 0)]
		}
	default:
		return nil, fmt.Errorf("the %s codec is not supported", c)
	}
	if err == nil && len(out) != size {
		err = errPageSize
	}
	if err != nil {
		return nil, Damagedf("damaged %s data: %w", c, err)
	}
	return out, nil
}

// readExactly fills out and reads on to the end, where a checksum is verified.
func readExactly(r io.Reader, out []byte) error {
	if _, err := io.ReadFull(r, out); err != nil {
		return err
	}
	extra, err := io.Copy(io.Discard, io.LimitReader(r, 1))
	if extra > 0 {
		return errPageSize
	}
	return err
}

// decodeHadoopLZ4 reports whether src is a series of frames that fill out:
//
//	| size (4, BE) | compressed size (4, BE) | LZ4 block | compressed size | LZ4 block | …
func decodeHadoopLZ4(src, out []byte) bool {
	next := func() int {
		if len(src) < 4 {
			return -1
		}
		n := binary.BigEndian.Uint32(src)
		src = src[4:]
		return int(n)
	}
	for len(out) > 0 {
		size := next()
		if size <= 0 || size > len(out) {
			return false
		}
		for size > 0 {
			compressed := next()
			if compressed <= 0 || compressed > len(src) {
				return false
			}
			n, err := lz4.UncompressBlock(src[:compressed], out[:size])
			if err != nil {
				return false
			}
			src, out, size = src[compressed:], out[n:], size-n
		}
	}
	return true
}
