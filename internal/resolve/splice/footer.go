package splice

import (
	"context"
	"slices"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/internal/base/parallel"
	"github.com/bergfs/bergfs/internal/format/parquet"
	"github.com/bergfs/bergfs/internal/resolve/project"
)

// parallelCounts is how many row groups have their levels counted at once.
const parallelCounts = 4

// footerForMask is buildFooter, unless that has been done for the same source and the same
// mask. Most commits to a table of upserts rename a file and delete no row of it.
func (f *file) footerForMask(ctx context.Context) ([]byte, error) {
	rows, err := f.liveRows(ctx)
	if err != nil {
		return nil, err
	} else if rows.total == f.source.Rows { // It reads nothing then.
		return f.buildFooter(ctx)
	}
	type maskKey struct {
		source sourceKey
		mask   [16]byte
	}
	return cache.Memo(ctx, f.Files.Cache, maskKey{f.sourceKey(), rows.mask.Hash(0, f.source.Rows)}, func(ctx context.Context) ([]byte, int64, error) {
		footer, err := f.buildFooter(ctx)
		return footer, int64(cap(footer)), err
	})
}

// buildFooter returns the last bytes of the file. Row groups without a live row are left out.
func (f *file) buildFooter(ctx context.Context) ([]byte, error) {
	rows, err := f.liveRows(ctx)
	if err != nil {
		return nil, err
	}
	src, err := f.openSource(ctx, rows.mask)
	if err != nil {
		return nil, err
	}
	defer src.Object.Close()
	if rows.total < src.Rows {
		src.PrefetchIndex(src.Object)
	}
	out := &parquet.Footer{Schema: f.schema, Groups: make([]parquet.RowGroup, len(src.Groups))}
	err = parallel.For(ctx, len(src.Groups), parallelCounts, func(ctx context.Context, i int) (err error) {
		if rows.byGroup[i] > 0 {
			out.Groups[i], err = f.describeGroup(ctx, src, i, rows)
		}
		return err
	})
	if err == nil {
		err = f.addStatistics(ctx, out, src, rows)
	}
	if err != nil {
		return nil, err
	}
	out.Rows = rows.total
	out.Groups = slices.DeleteFunc(out.Groups, func(g parquet.RowGroup) bool { return g.Rows == 0 })
	out.DropPartialStatistics()
	footer, room := parquet.AppendFooter(nil, out), f.size-f.footer
	if int64(len(footer)) > room { // A live row has a very long value for a bound.
		out.DropStatistics()
		footer = parquet.AppendFooter(nil, out)
	}
	if int64(len(footer)) > room {
		return nil, overflow()
	}
	return footer, nil
}

func (f *file) describeGroup(ctx context.Context, src project.File, index int, rows *liveRows) (parquet.RowGroup, error) {
	g, live := &src.Groups[index], rows.byGroup[index]
	out := parquet.RowGroup{Rows: live, Chunks: make([]parquet.Chunk, len(f.columns))}
	counter := entryCounter{src: src, group: g, live: live, columns: f.columns}
	for j := range f.columns {
		c, i := &f.columns[j], index*len(f.columns)+j
		offset := f.slots[i].offset
		if f.copied(i, rows) {
			out.Chunks[j] = copiedChunk(g.Chunks[c.Source.First], offset)
			continue
		}
		entries, err := counter.count(ctx, c)
		if err != nil {
			return out, err
		}
		layout, err := f.declare(ctx, i, rows)
		if err != nil {
			return out, err
		}
		// The dictionary's size is not known yet, so the footer says that the chunk starts with
		// a data page. Readers accept that, because parquet-mr did the same for years.
		out.Chunks[j] = parquet.Chunk{
			Offset: offset, DataOffset: offset, Size: layout.size, Uncompressed: layout.size, Entries: entries,
			Codec: parquet.Zstd, Encodings: rebuiltEncodings(g, c),
		}
		if layout.size < fewRowsBound(c, live, rawSlotSize(g, c)) { // Some of its pages are compressed.
			out.Chunks[j].Uncompressed = max(layout.size, int64(float64(wholeChunk(g, c).Uncompressed)*float64(live)/float64(g.Rows)))
		}
	}
	return out, nil
}

func copiedChunk(chunk parquet.Chunk, offset int64) parquet.Chunk {
	chunk.Offset, chunk.DataOffset = offset, offset+chunk.DataOffset-chunk.Offset
	return chunk
}

// rebuiltEncodings lists every encoding that the chunk may turn out to use.
func rebuiltEncodings(g *parquet.RowGroup, c *project.Column) []parquet.Encoding {
	encodings := []parquet.Encoding{parquet.Plain, parquet.RLE}
	if c.Fill != nil || c.Inherit != nil {
		if fillsByDictionary(c) {
			encodings = append(encodings, parquet.RLEDictionary)
		}
		return encodings
	}
	chunk := &g.Chunks[c.Source.First]
	if chunk.UsesDictionary() {
		encodings = append(encodings, parquet.RLEDictionary)
	}
	if chunk.Uses(parquet.DeltaByteArray) && keepsDeltaByteArray(c) {
		encodings = append(encodings, parquet.DeltaByteArray)
	}
	if d := (divider{group: g, column: c}); d.divisible() && d.copiesPages() {
		for _, e := range chunk.Encodings {
			if !e.UsesDictionary() && !slices.Contains(encodings, e) {
				encodings = append(encodings, e)
			}
		}
	}
	return encodings
}

// An entryCounter finds how many entries the columns of one group keep.
type entryCounter struct {
	src     project.File
	group   *parquet.RowGroup
	live    int64
	columns []project.Column
	byList  map[*parquet.Node]int64
}

// count reads levels only for a repeated column in a group with dead rows. The
// leaves of one list have equally many entries, so it reads the smallest of them.
func (e *entryCounter) count(ctx context.Context, c *project.Column) (int64, error) {
	switch {
	case c.Leaf.MaxRep == 0:
		return e.live, nil
	case c.Fill != nil && c.Source == nil:
		return e.live * int64(len(c.Fill.Pattern.Def)), nil
	case c.Fill != nil:
		return e.src.Entries(ctx, e.group, c)
	case e.live == e.group.Rows:
		return e.group.Chunks[c.Source.First].Entries, nil
	}
	list := innermostList(c.Leaf)
	if n, ok := e.byList[list]; ok {
		return n, nil
	}
	size := func(c *project.Column) int64 { return e.group.Chunks[c.Source.First].Size }
	for i := list.First; i < list.End; i++ {
		if other := &e.columns[i]; other.Fill == nil && innermostList(other.Leaf) == list && size(other) < size(c) {
			c = other
		}
	}
	n, err := e.src.Entries(ctx, e.group, c)
	if e.byList == nil {
		e.byList = map[*parquet.Node]int64{}
	}
	e.byList[list] = n
	return n, err
}

func innermostList(n *parquet.Node) *parquet.Node {
	for n.Repetition != parquet.Repeated {
		n = n.Parent
	}
	return n
}
