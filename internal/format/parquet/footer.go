package parquet

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"reflect"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/bergfs/bergfs/internal/format/thrift"
	"github.com/bergfs/bergfs/storage"
)

// A Footer describes a file: its schema and where its chunks are.
type Footer struct {
	Schema   *Schema
	Rows     int64 // the sum over Groups
	Groups   []RowGroup
	Metadata map[string]string
	Writer   string
	// DeclaredRows should equal Rows, but some writers leave it at 0.
	DeclaredRows int64
	// Misleading is set if a reader that takes the stored statistics for complete and exact could be wrong.
	Misleading bool
	// Checksum is a hash of the footer as it is stored. It tells a file from one that was rewritten in its place.
	Checksum uint64

	indexOffset int64       // where the page indexes start, or else the footer
	cipher      *fileCipher // nil unless the file is encrypted
	bytes       int         // of variable-length data held
}

// Encrypted reports whether only a reader with its key can read the file.
func (f *Footer) Encrypted() bool { return f.cipher != nil }

// A RowGroup holds a run of the file's rows.
type RowGroup struct {
	FirstRow int64 // its position in the file
	Rows     int64
	Chunks   []Chunk // one for each of Schema.Leaves
}

// Footprint estimates the memory that f holds.
func (f *Footer) Footprint() int64 {
	nodeSize, chunkSize := int(reflect.TypeFor[Node]().Size())+48, int(reflect.TypeFor[Chunk]().Size())+48
	return int64(256 + f.bytes + f.Schema.nodes*nodeSize + len(f.Groups)*(48+len(f.Schema.Leaves)*chunkSize))
}

// tailBytes is how much of a file's end is read in the hope that it holds the whole footer.
const tailBytes = 16 << 10

// tails is safe because a Footer copies what it keeps.
var tails = sync.Pool{New: func() any { return new([tailBytes]byte) }}

// ReadFooter reads and checks the footer of o. If o is encrypted, it must come from [WithKey].
func ReadFooter(ctx context.Context, o storage.Object) (*Footer, error) {
	size := o.Size()
	if size < 12 {
		return nil, Damagedf("%d bytes are too few for a Parquet file", size)
	}
	buf := tails.Get().(*[tailBytes]byte)
	defer tails.Put(buf)
	tail := buf[:min(size, tailBytes)]
	if err := ReadFull(ctx, o, tail, size-int64(len(tail))); err != nil {
		return nil, err
	}
	tail, trailer := tail[:len(tail)-8], tail[len(tail)-8:]
	length, magic := int64(binary.LittleEndian.Uint32(trailer)), string(trailer[4:])
	locked, hasKey := o.(keyedObject)
	switch {
	case magic == encryptedMagic && !hasKey:
		return nil, ErrEncrypted
	case magic != Magic && magic != encryptedMagic:
		return nil, Damagedf("it does not end in Parquet's magic bytes, so it is cut short or another kind of file")
	case length > size-12:
		return nil, Damagedf("a footer of %d bytes cannot fit a file of %d", length, size)
	case length > MaxFooterBytes:
		return nil, fmt.Errorf("its footer of %d bytes is over the limit of %d", length, MaxFooterBytes)
	}
	start := size - 8 - length
	if missing := length - int64(len(tail)); missing > 0 {
		head := make([]byte, missing, length)
		if err := ReadFull(ctx, o, head, start); err != nil {
			return nil, err
		}
		tail = append(head, tail...)
	}
	data := tail[int64(len(tail))-length:]
	if !hasKey {
		return decodeFooter(data, start, nil)
	}
	data, cipher, err := decryptFooter(data, magic, locked.key)
	if err != nil {
		return nil, err
	}
	return decodeFooter(data, start, cipher)
}

// ReadFull fills p from o, or fails.
func ReadFull(ctx context.Context, o storage.Object, p []byte, off int64) error {
	n, err := o.ReadAt(ctx, p, off)
	switch {
	case n == len(p):
		return nil
	case err == nil || errors.Is(err, io.EOF):
		return Damagedf("the file ends at byte %d, short of %d", off+int64(n), off+int64(len(p)))
	}
	return err
}

// decodeFooter decodes a FileMetaData whose chunks must end by byte end of the file.
func decodeFooter(data []byte, end int64, cipher *fileCipher) (*Footer, error) {
	f := &Footer{Checksum: xxh3.Hash(data), cipher: cipher, indexOffset: end}
	r := thrift.NewReader(data)
	var (
		typeOrdered []bool
		chunks      int
	)
	for id := range r.Fields() {
		switch id {
		case 2:
			f.Schema = decodeSchema(r)
		case 3:
			f.DeclaredRows = r.Int64()
		case 4:
			for range r.List() {
				f.Groups = append(f.Groups, f.decodeRowGroup(r, &chunks))
			}
		case 5:
			f.decodeMetadata(r)
		case 6:
			f.Writer = string(r.Bytes())
			f.bytes += len(f.Writer)
		case 7:
			for i := range r.List() {
				typeOrdered = append(typeOrdered, false)
				for order := range r.Fields() {
					typeOrdered[i] = order == 1
				}
			}
		case 8:
			if cipher == nil {
				return nil, ErrEncrypted
			}
		}
	}
	if f.Schema == nil {
		r.Fail(Damagedf("it has no schema"))
	}
	if r.Err() == nil {
		f.extendShortChunks()
		r.Fail(f.check(end))
	}
	if err := r.Err(); errors.Is(err, errColumnKey) {
		return nil, err
	} else if err != nil {
		return nil, Damagedf("damaged footer: %w", err)
	}
	f.Misleading = f.hasMisleadingStatistics() // while it has the bounds that other readers would use
	f.dropUnorderedBounds(typeOrdered)
	return f, nil
}

// check numbers the rows and verifies each chunk's extent.
func (f *Footer) check(end int64) error {
	for i := range f.Groups {
		g := &f.Groups[i]
		if g.Rows < 0 || g.Rows > MaxRows-f.Rows {
			return Damagedf("row group %d declares %d rows; a file may hold %d", i, g.Rows, int64(MaxRows))
		}
		if len(g.Chunks) != len(f.Schema.Leaves) {
			return Damagedf("row group %d has %d columns and the schema %d", i, len(g.Chunks), len(f.Schema.Leaves))
		}
		g.FirstRow = f.Rows
		f.Rows += g.Rows
		for j, leaf := range f.Schema.Leaves {
			c := &g.Chunks[j]
			if g.Rows == 0 {
				continue // never read, and writers put anything in its offsets
			}
			if c.Offset < int64(len(Magic)) || c.Size <= 0 || c.Size > end-c.Offset || c.DataOffset >= c.Offset+c.Size {
				return Damagedf("row group %d, column %s lies outside the file", i, leaf)
			}
			if c.Entries < g.Rows || (leaf.MaxRep == 0 && c.Entries != g.Rows) || c.Entries > maxChunkCount {
				return Damagedf("row group %d, column %s declares %d values for %d rows", i, leaf, c.Entries, g.Rows)
			}
			if c.Uncompressed < 0 || c.Uncompressed > maxChunkCount {
				return Damagedf("row group %d, column %s declares a size of %d", i, leaf, c.Uncompressed)
			}
		}
	}
	return nil
}

// maxChunkCount caps a chunk's entries and bytes, so that sums and products of them cannot overflow.
const maxChunkCount = 1 << 36

func (f *Footer) decodeMetadata(r *thrift.Reader) {
	f.Metadata = map[string]string{}
	for range r.List() {
		var key, value string
		for id := range r.Fields() {
			switch id {
			case 1:
				key = string(r.Bytes())
			case 2:
				value = string(r.Bytes())
			}
		}
		f.Metadata[key] = value
		f.bytes += len(key) + len(value) + 48
	}
}

func (f *Footer) decodeRowGroup(r *thrift.Reader, chunks *int) (g RowGroup) {
	count := func() {
		if *chunks++; *chunks > maxChunks {
			r.Fail(fmt.Errorf("it has more than %d column chunks", maxChunks))
		}
	}
	count()
	for id := range r.Fields() {
		switch id {
		case 1:
			if f.Schema != nil {
				g.Chunks = make([]Chunk, 0, len(f.Schema.Leaves))
			}
			for range r.List() {
				count()
				c := f.decodeColumnChunk(r, len(g.Chunks))
				f.bytes += len(c.Stats.Min) + len(c.Stats.Max)
				g.Chunks = append(g.Chunks, c)
			}
			if f.Schema != nil && len(g.Chunks) < len(f.Schema.Leaves) {
				r.Fail(Damagedf("a row group lacks columns of the schema"))
			}
		case 3:
			g.Rows = r.Int64()
		}
	}
	return g
}
