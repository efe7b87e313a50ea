package orc

import (
	"errors"
	"fmt"
	"slices"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/format/parquet"
)

// errUnsupported ends the errors about features of ORC that are not read.
var errUnsupported = fault.Errorf("not supported").WithRemedy("have the table's engine rewrite the file as Parquet")

// Writers, by their registered codes. They differ in their timestamps and statistics.
const (
	writerJava   = 0
	writerCpp    = 1
	writerPresto = 2
	writerTrino  = 4
)

// A footer holds what the tail of a file says.
type footer struct {
	stripes    []stripeInfo
	types      [][]byte // encoded, by column id
	statistics [][]byte // likewise
	writer     uint64
	hybrid     bool // days before the Gregorian calendar are said to be Julian
}

type stripeInfo struct{ offset, index, data, footer, rows uint64 }

// readPostscript sets the codec and returns where the footer lies.
func (s *source) readPostscript() (footer span) {
	size := uint64(s.object.Size())
	tail := make([]byte, min(size, 256))
	if s.readAt(tail, size-uint64(len(tail))); size < 4 || int(tail[len(tail)-1]) >= len(tail) {
		s.fail(errNotORC)
		return footer
	} else if s.err != nil {
		return footer
	}
	postscript := tail[len(tail)-1-int(tail[len(tail)-1]) : len(tail)-1]
	magic, major := make([]byte, 0, 3), uint64(0)
	s.chunkBytes = 256 << 10
	versions := 0
	for number, f := range s.fields(postscript) {
		switch number {
		case 1:
			footer.size = f.n
		case 2:
			s.codec = codec(f.n)
		case 3:
			s.chunkBytes = int(min(f.n, maxChunkBytes+1))
		case 4:
			for n := range s.repeated(f) {
				if versions++; versions == 1 {
					major = n
				}
			}
		case 8000:
			magic = f.bytes
		}
	}
	if len(magic) == 0 && s.err == nil { // the first writers put it only at the start
		magic = make([]byte, 3)
		s.readAt(magic, 0)
	}
	end := size - 1 - uint64(len(postscript))
	switch {
	case errors.Is(s.err, errFooter):
		s.err = errNotORC
	case string(magic) != "ORC" || footer.size == 0 || footer.size > end:
		s.fail(errNotORC)
	case major != 0:
		s.fail(fmt.Errorf("version %d of the ORC format is %w", major, errUnsupported))
	case s.codec > codecBrotli:
		s.fail(fmt.Errorf("the ORC codec %s is %w", s.codec, errUnsupported))
	case s.codec != codecNone && s.chunkBytes > maxChunkBytes:
		s.fail(fmt.Errorf("its compression blocks are over the limit of %d MiB", maxChunkBytes>>20))
	}
	footer.offset = end - footer.size
	return footer
}

var errNotORC = parquet.Damagedf("it is not an ORC file, or its end is missing")

func (s *source) readFooter() *footer {
	if s.object.Size() == 0 { // Hive's way to write no rows, which ORC's Java reader takes for a struct of no columns
		return &footer{types: [][]byte{{1 << 3, byte(kindStruct)}}}
	}
	at := s.readPostscript()
	out := &footer{}
	var declared *uint64 // rows, which a writer need not total
	var counted uint64
	for number, f := range s.fields(s.readMessage(at)) {
		switch number {
		case 3:
			n := s.numbers(f.bytes)
			if slices.Max(n[1:5]) > at.offset || n[1]+n[2]+n[3]+n[4] > at.offset {
				s.fail(parquet.Damagedf("ORC stripe %d lies outside the file", len(out.stripes)+1))
			}
			out.stripes = append(out.stripes, stripeInfo{n[1], n[2], n[3], n[4], n[5]})
			counted += min(n[5], parquet.MaxRows+1)
		case 4:
			out.types = append(out.types, f.bytes)
		case 6:
			declared = new(f.n)
		case 7:
			if len(out.statistics) <= parquet.MaxNodes {
				out.statistics = append(out.statistics, f.bytes)
			}
		case 9:
			out.writer = f.n
		case 10:
			// Without the keys such a column yields masked values, which are wrong ones.
			if len(f.bytes) > 0 {
				s.fail(fmt.Errorf("it has an encrypted column, and ORC's encryption is %w", errUnsupported))
			}
		case 11:
			out.hybrid = f.n == 1
		}
		if len(out.stripes) > maxStripes || len(out.types) > parquet.MaxNodes {
			s.fail(fmt.Errorf("it is over the limit of %d stripes or %d columns", maxStripes, parquet.MaxNodes))
		}
	}
	if declared != nil && counted != *declared {
		s.fail(parquet.Damagedf("its ORC footer counts %d rows, and its stripes %d", *declared, counted))
	} else if counted > parquet.MaxRows {
		s.fail(fmt.Errorf("it is over the limit of %d rows", parquet.MaxRows))
	}
	return out
}

// readMessage returns a footer, decompressed. A large one is measured and then
// read again, so that a bomb is refused without being held.
func (s *source) readMessage(at span) []byte {
	const trustedBytes = 4 << 20
	message, size := s.readUpTo(at, nil, trustedBytes)
	if size > trustedBytes {
		message, _ = s.readUpTo(at, make([]byte, 0, size), size)
	}
	return message
}

// readUpTo appends about the first keep bytes of a footer to message, and measures all of it.
func (s *source) readUpTo(at span, message []byte, keep int) (_ []byte, size int) {
	s.held, s.window = 0, maxWindow
	for in := (stream{source: s, unread: at}); in.fill(); in.buf = nil {
		if size += len(in.buf); size > parquet.MaxFooterBytes {
			s.fail(fmt.Errorf("an ORC footer is over the limit of %d MiB", parquet.MaxFooterBytes>>20))
			return nil, 0
		} else if size <= keep {
			message = append(message, in.buf...)
		}
	}
	return message, size
}
