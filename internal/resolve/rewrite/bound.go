package rewrite

import (
	"github.com/bergfs/bergfs/internal/format/parquet"
	"github.com/bergfs/bergfs/internal/format/rle"
	"github.com/bergfs/bergfs/internal/resolve/project"
)

const (
	// indexBytes covers a value's index into a dictionary, which ends at about 2¹⁸ entries.
	indexBytes = 3
	// chunkOverhead covers the headers of a chunk's dictionary and last page, and what
	// arrow-go adds to its part of the footer.
	chunkOverhead = 512
	// maxBoundsBytes covers the statistics of a page or a chunk of byte arrays. arrow-go
	// leaves out a bound of over 4 KiB.
	maxBoundsBytes = 2 * (4 << 10)
	// maxBound keeps sums from overflowing.
	maxBound = 1 << 50
)

// Bound returns a size that the output of [Convert] fits, for a stream with so many rows and
// such leaves. So does the output of [Write] for that copy, whichever rows are live. It counts on
// no compression. It returns false if the sizes of the leaves do not tell that of some column.
func Bound(target *parquet.Schema, columns []project.Column, source *parquet.Schema, rows int64, leaves []parquet.LeafSize) (int64, bool) {
	// The copy's row groups end by the size of all its leaves, also those that are not served.
	copied := PagesBound(source, leaves)
	groups := 1 + copied/groupBytes + copied/groupPlainBytes
	if groups > parquet.MaxNodes {
		return 0, false
	}
	size := parquet.FooterBound(target, int(groups), 0)
	for i := range columns {
		c := &columns[i]
		served, ok := servedSize(c, rows, leaves)
		if !ok {
			return 0, false
		}
		longest := int64(c.Leaf.Width())
		if longest == 0 {
			longest = served.Bytes
		}
		// Bounds are in the last page's header and in the footer, each in an old and a new field.
		statistics := 4 * min(2*longest, maxBoundsBytes)
		if size += leafBound(c.Leaf, served) + groups*(chunkOverhead+statistics); size > maxBound {
			return 0, false
		}
	}
	return size, true
}

// PagesBound returns a size that the pages of all leaves fit without compression.
func PagesBound(schema *parquet.Schema, leaves []parquet.LeafSize) (size int64) {
	for i, leaf := range schema.Leaves {
		size = min(size+leafBound(leaf, leaves[i])+leaves[i].Entries+leaves[i].Values, maxBound)
	}
	return size
}

// servedSize returns how much a column holds once it is projected.
func servedSize(c *project.Column, rows int64, leaves []parquet.LeafSize) (_ parquet.LeafSize, ok bool) {
	size := parquet.LeafSize{Entries: rows}
	if c.Source != nil {
		size = leaves[c.Source.First]
	}
	switch {
	case c.Inherit != nil:
		size.Values = size.Entries
	case c.Fill != nil:
		pattern, parents, bytes := &c.Fill.Pattern, size.Entries, int64(0)
		for i := range pattern.Values.Len() {
			bytes += int64(len(pattern.Values.At(i)))
		}
		size = parquet.LeafSize{Entries: parents * int64(len(pattern.Def)), Values: parents * int64(pattern.Values.Len()), Bytes: parents * bytes}
	case c.Assembled(), c.Leaf.Width() == 0 && c.Convert != nil:
		return size, false
	}
	return size, true
}

// leafBound returns a size that the full pages of a leaf fit, with their dictionaries.
func leafBound(leaf *parquet.Node, s parquet.LeafSize) int64 {
	var size int64
	switch width := int64(leaf.Width()); {
	case leaf.Physical == parquet.Boolean:
		size = s.Values / 4
	case width == 0:
		size = s.Bytes + s.Values*(4+indexBytes)
	default:
		size = s.Values * (width + indexBytes)
	}
	for _, limit := range []uint8{leaf.MaxDef, leaf.MaxRep} {
		if limit > 0 { // At worst, every eight levels are a run with a header of its own.
			size += s.Entries * int64(rle.Width(int(limit))+1) / 8
		}
	}
	// A full page has at least 256 KiB, beside which its header and its frame are small,
	// unless the header has long bounds.
	if leaf.Physical == parquet.ByteArray || leaf.Physical == parquet.FixedLenByteArray {
		return size + size/16
	}
	return size + size/128
}
