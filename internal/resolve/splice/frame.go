package splice

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"math/bits"
	"slices"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/option"
	"github.com/bergfs/bergfs/internal/format/parquet"
)

// A page's body is one Zstandard frame:
//
//	| magic (4) | descriptor | window | content size (0, 4 or 8) | block | … | 01 00 00 |
//	a raw block: | size << 3 (3, LE) | the bytes |
//
// An empty raw block is three zeros, and 01 00 00 is an empty last one. With
// the three lengths of the content size, any amount of padding can be had.
// Other kinds of padding each fail in some reader: zeros after the values, empty
// pages, unknown header fields and skippable frames.
const (
	frameMagic  = "\x28\xb5\x2f\xfd"
	frameHeader = len(frameMagic) + 2 // before the content size
	blockHeader = 3
	blockBytes  = 128 << 10
	lastBlock   = "\x01\x00\x00"
)

// errOverflow is returned for bytes that do not fit the room that the layout gave them.
var errOverflow = errors.New("the rebuilt column does not fit the size that the file's footer implies")

func overflow() error { return fault.Wrap(errOverflow).WithRemedy("use %s", option.Compact) }

// A frameWriter writes the pages of a chunk so that they take an exact number of bytes.
type frameWriter struct {
	w             io.Writer
	left          int64
	effort        effort
	head, scratch []byte
}

// page writes a page whose body is the given parts. The last takes all the room that is left.
func (f *frameWriter) page(p *parquet.Page, last bool, parts ...[]byte) error {
	content, blocks := 0, 0
	for _, part := range parts {
		content += len(part)
		blocks += len(part) + (len(part)+blockBytes-1)/blockBytes*blockHeader
	}
	var compressed []byte
	window := blockBytes
	if f.effort != storeRaw && content > 0 {
		window = max(window, min(content, f.effort.window()))
		whole := parts[0]
		if len(parts) > 1 {
			whole = slices.Concat(parts...)
		}
		var err error
		if compressed, err = f.compressBlocks(whole); err != nil {
			return err
		}
		blocks, parts = len(compressed), nil
	}
	fr := frame{p.Dictionary, int32(p.Encoding), int64(p.Entries), int64(content), int64(blocks), windowDescriptor(window)}
	head, padding, err := fr.appendHead(f.head[:0], f.left, last)
	if err != nil {
		return err
	}
	f.head, f.left = head, f.left-int64(len(head)+blocks+len(lastBlock))-padding

	w := errWriter{w: f.w}
	kept, _ := f.w.(*memoryPiece)
	padLater := last && kept != nil
	if padLater {
		kept.last = fr
	} else {
		w.write(head)
	}
	w.write(compressed)
	for _, part := range parts {
		for block := range slices.Chunk(part, blockBytes) {
			w.write(binary.LittleEndian.AppendUint32(f.head[:0], uint32(len(block))<<3)[:blockHeader])
			w.write(block)
		}
	}
	if padLater {
		return w.err
	}
	for ; padding > 0; padding -= int64(len(zeros)) {
		w.write(zeros[:min(padding, int64(len(zeros)))])
	}
	w.write(append(f.head[:0], lastBlock...))
	return w.err
}

var zeros [32 << 10]byte

// A frame is all that the headers of a page follow from. The fields are exported for encoding/binary.
type frame struct {
	Dictionary      bool
	Encoding        int32
	Entries         int64
	Content, Blocks int64 // the size of the body, plain and as blocks
	Window          byte
}

// appendHead appends the page's header and the frame's to b, which is empty, and
// returns how many zeros follow the blocks. The last page takes all of the room.
func (fr frame) appendHead(b []byte, room int64, last bool) (head []byte, padding int64, err error) {
	p := &parquet.Page{Dictionary: fr.Dictionary, Encoding: parquet.Encoding(fr.Encoding), Entries: int(fr.Entries)}
	content, least := int(fr.Content), frameHeader+int(fr.Blocks)+len(lastBlock)
	size, filler := least+4, false
	if last {
		size, filler = paddedSize(b, p, content, room)
	}
	sizeBytes := [3]int{0, 4, 8}[(size-least+3*math.MaxInt32)%3]
	b = parquet.AppendPageHeader(b, p, content, size, filler)
	if int64(len(b)+size) > room || size < least+sizeBytes || max(size, content) > math.MaxInt32 {
		return nil, 0, overflow()
	}
	b = append(append(b, frameMagic...), [9]byte{4: 0x80, 8: 0xc0}[sizeBytes], fr.Window)
	return binary.LittleEndian.AppendUint64(b, uint64(content))[:len(b)+sizeBytes], int64(size - least - sizeBytes), nil
}

// paddedSize returns the body size that makes this page fill the rest of the chunk exactly.
// The page header holds that size as a varint, so one total is skipped each time the varint
// grows by a byte. To reach such a total, the header gets two bytes of filler.
func paddedSize(scratch []byte, p *parquet.Page, content int, room int64) (size int, filler bool) {
	for _, filler := range []bool{false, true} {
		shortest := len(parquet.AppendPageHeader(scratch, p, content, 0, filler))
		for extra := range binary.MaxVarintLen32 {
			size := int(room) - shortest - extra
			if size >= 0 && len(parquet.AppendPageHeader(scratch, p, content, size, filler)) == shortest+extra {
				return size, filler
			}
		}
	}
	return 0, false
}

// windowDescriptor returns the byte that declares a window of at least that size.
func windowDescriptor(size int) byte {
	const leastExponent = 10
	return byte(bits.Len(uint(size-1))-leastExponent) << 3
}

type errWriter struct {
	w   io.Writer
	err error
}

func (w *errWriter) write(p []byte) {
	if w.err == nil && len(p) > 0 {
		_, w.err = w.w.Write(p)
	}
}
