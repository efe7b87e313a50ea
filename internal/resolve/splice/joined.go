package splice

import (
	"context"
	"io"
	"sync"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/format/parquet"
	"github.com/bergfs/bergfs/internal/format/rle"
	"github.com/bergfs/bergfs/internal/resolve/datafile"
)

// Contents are upper bounds on what a [Joined] chunk holds. They decide its size.
type Contents struct {
	Entries, Values int64
	// Bytes is what byte arrays take with their lengths. With a dictionary, each distinct one counts once.
	Bytes int64
	// Distinct is how many entries the dictionary may have, and 0 for plain values.
	Distinct int64
}

// indexWidth goes by the bound and not by the real dictionary, since readers
// unpack wide indices faster than they skip the padding that narrow ones would leave.
func (c Contents) indexWidth() int { return rle.Width(int(max(c.Distinct-1, 1))) }

// Size returns the size of a chunk with these contents.
func (c Contents) Size(leaf *parquet.Node) int64 {
	size := c.Bytes
	for _, limit := range [...]uint8{leaf.MaxRep, leaf.MaxDef} {
		if limit > 0 {
			size += c.Entries * (levelWidth(limit) + 1) / 8
		}
	}
	switch {
	case c.Distinct > 0:
		size += c.Values*int64(c.indexWidth())/8 + pageOverhead
	case leaf.Physical == parquet.Boolean:
		size += c.Values / 8
	default:
		size += c.Values * int64(leaf.Width())
	}
	return withPageOverhead(size, c.Entries, false)
}

// Held returns the memory that a build holds until it can write the dictionary, which comes first.
func (c Contents) Held() int64 {
	if c.Distinct == 0 {
		return 0
	}
	const perEntry, perValue, perDistinct = 2, 4, 40
	return c.Bytes + perEntry*c.Entries + perValue*c.Values + perDistinct*c.Distinct
}

// Chunk describes, for a footer, a chunk with these contents at an offset. Entries must be exact.
func (c Contents) Chunk(leaf *parquet.Node, offset int64) parquet.Chunk {
	size, encodings := c.Size(leaf), []parquet.Encoding{parquet.Plain, parquet.RLE}
	if c.Distinct > 0 {
		encodings = append(encodings, parquet.RLEDictionary)
	}
	return parquet.Chunk{
		Offset: offset, DataOffset: offset, Size: size, Uncompressed: size, Entries: c.Entries,
		Codec: parquet.Zstd, Encodings: encodings,
	}
}

// Batches calls visit with each batch of a column, from the start each time.
type Batches func(ctx context.Context, visit func(*parquet.Batch) error) error

// A Joined is one chunk that is made of the live entries of many.
type Joined struct {
	Contents
	Leaf  *parquet.Node
	ID    [16]byte // of its row group
	Files datafile.Files
	Entry *iceberg.Entry // whose key protects the chunk on disk
	// Prepare may wait for other work. Its result must not, since that runs under a reservation.
	Prepare func(context.Context) (Batches, error)
}

// ReadJoined fills p from a joined chunk, and builds the chunk if it is not at hand.
func (s *Pieces) ReadJoined(ctx context.Context, j Joined, p []byte, off int64) error {
	size := j.Size(j.Leaf)
	prepare := func(ctx context.Context) (int64, pieceWriter, error) {
		batches, err := j.Prepare(ctx)
		return j.Held() + min(2*size, workingBytes), func(ctx context.Context, w io.Writer, mode buildMode) error {
			return j.write(ctx, w, batches, mode.effort)
		}, err
	}
	key := pieceKey{source: sourceKey{id: j.ID}, slot: j.Leaf.First, effort: storeRaw, size: size}
	// However small it is, building it opens every file of its group.
	return s.read(ctx, pieceJob{key: key, files: j.Files, entry: j.Entry, costly: true, prepare: prepare}, p, off)
}

// A joiner writes joined chunks, one at a time. Joiners are pooled for their buffers.
type joiner struct {
	out        pageWriter
	dictionary mergedDictionary
	rep, def   []uint8
	indices    []uint32
}

var joiners = sync.Pool{New: func() any { return &joiner{out: pageWriter{plain: make([]byte, 0, 2*pageBytes)}} }}

var errEntries = parquet.Damagedf("its files no longer hold the number of values that they were sized for")

func (j Joined) write(ctx context.Context, w io.Writer, batches Batches, e effort) error {
	b := joiners.Get().(*joiner)
	defer func() {
		b.out.w = nil
		if max(cap(b.out.plain), cap(b.out.scratch), cap(b.dictionary.plain), cap(b.def), 4*cap(b.indices)) <= 2*maxPooledBytes {
			joiners.Put(b)
		}
	}()
	b.out.w, b.out.left, b.out.effort = w, j.Size(j.Leaf), e
	b.out.start(j.Leaf)
	add := b.addPlain
	if j.Distinct > 0 {
		add, b.rep, b.def, b.indices = b.hold, b.rep[:0], b.def[:0], b.indices[:0]
		b.dictionary.reset()
	}
	left := j.Entries
	err := batches(ctx, func(batch *parquet.Batch) error {
		if left -= int64(len(batch.Def)); left < 0 {
			return errEntries
		}
		return add(batch)
	})
	if err == nil && left != 0 {
		err = errEntries
	}
	if err == nil && j.Distinct > 0 {
		err = b.writeHeld(j.indexWidth())
	}
	if err != nil {
		return err
	}
	return b.out.flush(true)
}

func (b *joiner) addLevels(rep, def []uint8) error {
	if rep[0] == 0 {
		if err := b.out.flushIfFull(); err != nil {
			return err
		}
	}
	b.out.entries += len(def)
	if b.out.leaf.MaxRep > 0 {
		b.out.rep.AddLevels(rep)
	}
	if parquet.Count(def, def[0]) == len(def) && len(def) >= 64 {
		b.out.def.Repeat(uint32(def[0]), len(def))
	} else {
		b.out.def.AddLevels(def)
	}
	return nil
}

func (b *joiner) addPlain(batch *parquet.Batch) error {
	err := b.addLevels(batch.Rep, batch.Def)
	b.out.addPlain(&batch.Values)
	return err
}

// hold keeps a batch until the dictionary is complete. Only values of live rows get into that.
func (b *joiner) hold(batch *parquet.Batch) error {
	b.rep, b.def = append(b.rep, batch.Rep...), append(b.def, batch.Def...)
	for _, value := range batch.Values.Var {
		if len(b.dictionary.plain)+len(value) > maxDictionaryBytes {
			return overflow()
		}
		b.indices = append(b.indices, b.dictionary.index(value))
	}
	return nil
}

func (b *joiner) writeHeld(indexWidth int) error {
	out, entries := &b.out, b.dictionary.len()
	if entries > 0 {
		if err := out.page(&parquet.Page{Dictionary: true, Entries: entries, Encoding: parquet.Plain}, false, b.dictionary.plain); err != nil {
			return err
		}
		if err := out.setEncoding(parquet.RLEDictionary, max(indexWidth, rle.Width(entries-1))); err != nil {
			return err
		}
	}
	step, indices := parquet.BatchEntries(out.leaf), b.indices
	for at := 0; at < len(b.def); at += step {
		end := min(at+step, len(b.def))
		if err := b.addLevels(b.rep[at:end], b.def[at:end]); err != nil {
			return err
		}
		values := parquet.Count(b.def[at:end], out.leaf.MaxDef)
		out.indices.AddPacked(indices[:values])
		indices = indices[values:]
	}
	return nil
}
