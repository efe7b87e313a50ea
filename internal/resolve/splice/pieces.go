package splice

import (
	"slices"

	"github.com/bergfs/bergfs/internal/format/parquet"
	"github.com/bergfs/bergfs/internal/resolve/project"
	"github.com/bergfs/bergfs/internal/resolve/rowmask"
)

const (
	// pieceBytes is about how much of a chunk is rebuilt at once, if its pages are smaller.
	pieceBytes = 1 << 20
	// minStoredBytes is the least that is copied as one piece.
	minStoredBytes = 8 << 10
)

// A piece is consecutive pages of a source's chunk, and the place that they get in the
// served one. Each is built alone. The dictionary and all pages that use it are in the first.
type piece struct {
	source      parquet.PageInfo
	live        int64
	dead        [16]byte // the hash of its part of the mask
	largestPage int64    // stored and decompressed together; 0 if unknown
	copied      bool     // it goes out as it is stored
	effort      effort
	at, size    int64 // within the served chunk
}

// workingBytes returns about how much memory building the piece takes, besides the result.
func (p *piece) workingBytes() int64 {
	return max(min(2*max(p.size, p.source.Uncompressed), workingBytes), p.largestPage+p.largestPage/8)
}

// A divider cuts one chunk into pieces. Its row group has a live row.
type divider struct {
	group  *parquet.RowGroup
	column *project.Column
	mask   rowmask.Mask
}

func (d divider) chunk() *parquet.Chunk { return &d.group.Chunks[d.column.Source.First] }

// divisible reports whether the chunk is worth more than one piece, and can have them.
func (d divider) divisible() bool {
	c := d.column
	return c.Fill == nil && c.Inherit == nil && d.chunk().HasSeparatePages(c.Source) && d.chunk().Uncompressed > pieceBytes/4
}

// copiesPages reports whether stored pages can stand between rebuilt ones, which are in Zstandard.
func (d divider) copiesPages() bool {
	return d.chunk().Codec == parquet.Zstd && canCopy(d.group, d.column)
}

// whole returns the chunk as a single piece of the given size.
func (d divider) whole(size int64) piece {
	p := piece{source: wholeChunk(d.group, d.column), live: d.mask.Live(d.group.FirstRow, d.group.Rows), size: size}
	p.dead = d.mask.Hash(d.group.FirstRow, d.group.Rows)
	if size < fewRowsBound(d.column, p.live, rawSlotSize(d.group, d.column)) {
		p.effort = compressFast
	}
	return p
}

// join puts pages together until a piece is large enough, and drops the pieces without a live row.
func (d divider) join(pages []parquet.PageInfo, enough func(parquet.PageInfo) bool) (pieces []piece) {
	lastIndexed := 0
	for i, p := range pages {
		if p.UsesDictionary {
			lastIndexed = i
		}
	}
	dictionary := pages[0].Offset - d.chunk().Offset
	joined := parquet.PageInfo{
		Offset: d.chunk().Offset, Size: dictionary, Uncompressed: dictionary, FirstRow: d.group.FirstRow, UsesDictionary: dictionary > 0,
	}
	var largest int64
	for i, p := range pages {
		largest = max(largest, dictionary+p.Size+p.Uncompressed)
		joined.Size, joined.Uncompressed, joined.Rows = joined.Size+p.Size, joined.Uncompressed+p.Uncompressed, joined.Rows+p.Rows
		if i+1 < len(pages) && (i < lastIndexed || !enough(joined)) {
			continue
		}
		if live := d.mask.Live(joined.FirstRow, joined.Rows); live > 0 {
			pieces = append(pieces, piece{source: joined, live: live, dead: d.mask.Hash(joined.FirstRow, joined.Rows), largestPage: largest})
		}
		joined, largest, dictionary = parquet.PageInfo{Offset: p.Offset + p.Size, FirstRow: p.FirstRow + p.Rows}, 0, 0
	}
	return pieces
}

// joinToCopy returns small pieces, of which those that lose no row are copied if they can be.
// At least one is rebuilt, to take the chunk's padding.
func (d divider) joinToCopy(pages []parquet.PageInfo) []piece {
	pieces := d.join(pages, func(p parquet.PageInfo) bool { return p.Size >= minStoredBytes })
	copies, rebuilds := d.copiesPages(), false
	for i := range pieces {
		p := &pieces[i]
		p.copied = copies && p.live == p.source.Rows && !p.source.UsesDictionary && (rebuilds || i+1 < len(pieces))
		rebuilds = rebuilds || !p.copied
	}
	return pieces
}

func (d divider) rawSize(p *piece) int64 {
	return fewRowsBound(d.column, p.live, rawBound(d.chunk(), d.column, p.source, p.source.Rows))
}

func (d divider) compressedSize(p *piece) int64 {
	return compressedBound(p.source, p.source.Rows, min(p.live, p.source.Rows-p.live))
}

// sizeFromIndex returns a size that the chunk fits, given the pages that its index lists.
// An index tells which pages lose rows, but not how large they are once decompressed.
func (d divider) sizeFromIndex(pages []parquet.PageInfo) int64 {
	chunk := d.chunk()
	// All that is not known to lie elsewhere may lie in the rebuilt pieces.
	certain, likely, copied := rawSlotSize(d.group, d.column), int64(0), int64(0)
	for _, p := range pages {
		certain -= p.Uncompressed
	}
	for _, p := range d.joinToCopy(pages) {
		if p.copied {
			copied += p.source.Size
			continue
		}
		certain += p.source.Uncompressed + pieceOverhead(chunk)
		// If these pages compress better than the chunk does on average, they are compressed again.
		p.source.Uncompressed = int64(1.1 * float64(p.source.Size) * float64(chunk.Uncompressed) / float64(chunk.Size))
		likely += max(d.rawSize(&p), d.compressedSize(&p))
	}
	if certain > 0 && (certain < likely || !compressible(d.group, d.column)) {
		return copied + certain
	}
	return copied + likely
}

// divide cuts the chunk into pieces that together take at most size bytes. It prefers to leave
// pages uncompressed, which is the least work for a reader, and next to copy them.
func (d divider) divide(pages []parquet.PageInfo, size int64) []piece {
	pieces := d.join(pages, func(p parquet.PageInfo) bool { return p.Uncompressed >= pieceBytes })
	for i := range pieces {
		pieces[i].size = d.rawSize(&pieces[i])
	}
	if totalSize(pieces) <= size {
		return pieces
	}
	pieces = d.joinToCopy(pages)
	for i := range pieces {
		p := &pieces[i]
		if p.size = d.rawSize(p); p.copied {
			p.size = p.source.Size
		} else if compressed := d.compressedSize(p); compressed < p.size && compressible(d.group, d.column) {
			p.size, p.effort = compressed, compressFast
		}
	}
	spare := size - totalSize(pieces)
	if whole := d.whole(size); spare < 0 && fewRowsBound(d.column, whole.live, size+1) <= size {
		return []piece{whole} // So few rows are left that there is no room for the pages of each piece.
	} else if spare < 0 { // The source has understated its sizes.
		for i := range pieces {
			pieces[i].effort = compressFast
		}
		resize(pieces, size)
		return pieces
	}
	// Spend the rest on leaving pieces uncompressed, those first that are rebuilt in any case.
	for _, copied := range []bool{false, true} {
		for i := range slices.Backward(pieces) {
			p := &pieces[i]
			if extra := d.rawSize(p) - p.size; p.copied == copied && extra <= spare {
				p.size, p.copied, p.effort, spare = p.size+extra, false, storeRaw, spare-extra
			}
		}
	}
	return pieces
}

func totalSize(pieces []piece) (size int64) {
	for _, p := range pieces {
		size += p.size
	}
	return size
}

// resize makes the pieces take exactly size bytes, and gives each its place. The
// rebuilt ones share the difference in proportion to their sizes.
func resize(pieces []piece, size int64) {
	var rebuilt int64
	for _, p := range pieces {
		if !p.copied {
			rebuilt += p.size
		}
	}
	spare, at := size-totalSize(pieces), int64(0)
	for i := range pieces {
		p := &pieces[i]
		if !p.copied && rebuilt > 0 {
			share := max(int64(float64(p.size)/float64(rebuilt)*float64(spare)), -p.size)
			rebuilt, spare, p.size = rebuilt-p.size, spare-share, p.size+share
		}
		p.at, at = at, at+p.size
	}
}
