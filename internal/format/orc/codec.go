package orc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/bergfs/bergfs/internal/base/parallel"
)

type codec uint64

// The codecs, with their numbers in the format.
const (
	codecNone codec = iota
	codecZlib
	codecSnappy
	codecLZO
	codecLZ4
	codecZstd
	codecBrotli
)

func (c codec) String() string {
	if c > codecBrotli {
		return fmt.Sprintf("number %d", uint64(c))
	}
	return [...]string{"NONE", "ZLIB", "SNAPPY", "LZO", "LZ4", "ZSTD", "BROTLI"}[c]
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(parallel.Processors()), zstd.WithDecodeAllCapLimit(true))
})

var errChunkSize = errors.New("a block is larger than the file declares")

type decompressor struct {
	codec      codec
	chunkBytes int // no chunk expands to more
	out        []byte
	inflater   io.Reader
}

// slack is room after the output, which shows an overrun and lets decoders copy in wide steps.
const slack = 64

// decompress expands a chunk. The result lasts until the next call.
func (d *decompressor) decompress(chunk []byte) (out []byte, err error) {
	d.out = resize(d.out, d.chunkBytes+slack)
	switch d.codec {
	case codecZlib: // bare deflate, despite the name
		if d.inflater == nil {
			d.inflater = flate.NewReader(nil)
		}
		if err = d.inflater.(flate.Resetter).Reset(bytes.NewReader(chunk), nil); err == nil {
			out, err = d.readAll(d.inflater)
		}
	case codecBrotli:
		out, err = d.readAll(brotli.NewReader(bytes.NewReader(chunk)))
	case codecSnappy:
		if n, _ := s2.DecodedLen(chunk); n > d.chunkBytes {
			return nil, errChunkSize
		}
		out, err = s2.Decode(d.out, chunk)
	case codecLZO:
		out, err = unLZO(d.out[:0], chunk)
	case codecLZ4:
		var n int
		n, err = lz4.UncompressBlock(chunk, d.out)
		out = d.out[:max(n, 0)]
	case codecZstd:
		var z *zstd.Decoder
		if z, err = zstdDecoder(); err == nil {
			out, err = z.DecodeAll(chunk, d.out[:0])
		}
	}
	if err == nil && len(out) > d.chunkBytes {
		err = errChunkSize
	}
	return out, err
}

// readAll is unlike io.ReadFull in that it tells an end from a truncation.
func (d *decompressor) readAll(r io.Reader) ([]byte, error) {
	for have := 0; have < len(d.out); {
		n, err := r.Read(d.out[have:])
		if have += n; errors.Is(err, io.EOF) {
			return d.out[:have], nil
		} else if err != nil {
			return nil, err
		}
	}
	return nil, errChunkSize
}
