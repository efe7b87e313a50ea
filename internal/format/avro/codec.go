package avro

import (
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/parallel"
)

// ErrUnsupported marks the error for a file that may be valid, but uses a feature that is not
// supported.
var ErrUnsupported = errors.New("not supported")

var errBlockTooLarge = fmt.Errorf("it decompresses to over %d bytes", maxBlockBytes)

// scratch is the memory for one block, reused for the next.
type scratch struct {
	stored, plain bytes.Buffer
	inflater      io.ReadCloser
}

// A codec returns the decompressed form of s.stored.
type codec func(s *scratch) ([]byte, error)

func findCodec(name string) (codec, error) {
	switch name {
	case "", "null":
		return func(s *scratch) ([]byte, error) { return s.stored.Bytes(), nil }, nil
	case "deflate":
		return inflate, nil
	case "snappy":
		return unsnappy, nil
	case "zstandard":
		return unzstd, nil
	case "bzip2":
		return unbzip2, nil
	case "xz":
		return unxz, nil
	case "lz4":
		return unlz4, nil
	}
	return nil, fault.Errorf("the Avro codec %q is %w", name, ErrUnsupported).
		WithRemedy("deflate, snappy, zstandard, bzip2, xz, lz4 and null are")
}

func inflate(s *scratch) ([]byte, error) {
	return s.fill(func(stored io.Reader) (io.Reader, error) {
		if s.inflater == nil {
			s.inflater = flate.NewReader(stored)
			return s.inflater, nil
		}
		return s.inflater, s.inflater.(flate.Resetter).Reset(stored, nil)
	})
}

func unbzip2(s *scratch) ([]byte, error) {
	return s.fill(func(stored io.Reader) (io.Reader, error) { return bzip2.NewReader(stored), nil })
}

// trustedBytes is how much of a block is kept before its size is known.
const trustedBytes = 8 << 20

// fill decompresses a block that does not say how large it is. A large one is
// measured and then read again, so that a bomb is refused without being held.
func (s *scratch) fill(open func(stored io.Reader) (io.Reader, error)) ([]byte, error) {
	from, err := open(bytes.NewBuffer(s.stored.Bytes()))
	if err != nil {
		return nil, err
	}
	s.plain.Reset()
	if n, err := s.plain.ReadFrom(io.LimitReader(from, trustedBytes)); err != nil || n < trustedBytes {
		return s.plain.Bytes(), err
	}
	rest, err := io.Copy(io.Discard, io.LimitReader(from, maxBlockBytes-trustedBytes+1))
	if rest > maxBlockBytes-trustedBytes {
		return nil, errBlockTooLarge
	} else if err != nil {
		return nil, err
	}
	if from, err = open(bytes.NewBuffer(s.stored.Bytes())); err != nil {
		return nil, err
	}
	s.plain.Reset()
	s.plain.Grow(trustedBytes + int(rest))
	plain := s.plain.AvailableBuffer()[:trustedBytes+rest]
	_, err = io.ReadFull(from, plain)
	return plain, err
}

// checkSize refuses a declared size before it is allocated. Neither Snappy nor
// LZ4 can make more than 255 bytes of one.
func (s *scratch) checkSize(size int) error {
	switch {
	case size > maxBlockBytes:
		return errBlockTooLarge
	case size/255 > s.stored.Len():
		return fmt.Errorf("%d bytes cannot hold the %d that it declares", s.stored.Len(), size)
	}
	return nil
}

func unsnappy(s *scratch) ([]byte, error) {
	stored := s.stored.Bytes()
	end := len(stored) - crc32.Size
	n, err := snappy.DecodedLen(stored[:max(0, end)])
	if err != nil {
		return nil, err
	}
	if err := s.checkSize(n); err != nil {
		return nil, err
	}
	s.plain.Reset()
	s.plain.Grow(n)
	plain, err := snappy.Decode(s.plain.AvailableBuffer()[:n], stored[:end])
	if err == nil && crc32.ChecksumIEEE(plain) != binary.BigEndian.Uint32(stored[end:]) {
		return nil, errors.New("its checksum is wrong")
	}
	return plain, err
}

// unlz4 reads fastavro's own codec: the size (4, LE), then an LZ4 block.
func unlz4(s *scratch) ([]byte, error) {
	prefix := s.stored.Next(4)
	if len(prefix) < 4 {
		return nil, errCutShort
	}
	size := int(binary.LittleEndian.Uint32(prefix))
	if err := s.checkSize(size); err != nil {
		return nil, err
	}
	s.plain.Reset()
	s.plain.Grow(size)
	plain := s.plain.AvailableBuffer()[:size]
	n, err := lz4.UncompressBlock(s.stored.Bytes(), plain)
	if err == nil && n != size {
		err = errCutShort
	}
	return plain, err
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(parallel.Processors()), zstd.WithDecoderMaxMemory(trustedBytes))
})

func unzstd(s *scratch) ([]byte, error) {
	dec, err := zstdDecoder()
	if err != nil {
		return nil, err
	}
	s.plain.Reset()
	plain, err := dec.DecodeAll(s.stored.Bytes(), s.plain.AvailableBuffer())
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) || errors.Is(err, zstd.ErrWindowSizeExceeded) {
		return unzstdLarge(s)
	}
	s.plain = *bytes.NewBuffer(plain)
	return plain, err
}

func unzstdLarge(s *scratch) ([]byte, error) {
	var h zstd.Header
	if h.Decode(s.stored.Bytes()) == nil && h.FrameContentSize > maxBlockBytes {
		return nil, errBlockTooLarge
	}
	dec, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxBlockBytes))
	if err != nil {
		return nil, err
	}
	defer dec.Close()
	// The decoder would decode a bytes.Buffer all at once.
	return s.fill(func(stored io.Reader) (io.Reader, error) { return dec, dec.Reset(struct{ io.Reader }{stored}) })
}
