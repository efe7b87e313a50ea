package splice

import (
	"context"
	"io"
	"reflect"
	"slices"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/internal/format/parquet"
)

// maxPadding is the most padding that a page is expected to get. arrow-go refuses a page of over 64 MiB.
const maxPadding = 32 << 20

// A chunkLayout says how the bytes of a chunk that is not copied whole come about.
type chunkLayout struct {
	size   int64   // that the footer declares
	pieces []piece // they fill that size; nil if they have not been needed yet
}

func (l *chunkLayout) footprint() int64 {
	return 32 + int64(len(l.pieces))*int64(reflect.TypeFor[piece]().Size())
}

// A chunkKey is all that a chunk's layout follows from.
type chunkKey struct {
	source sourceKey
	dead   [16]byte
	slot   int
	room   int64
}

func (f *file) chunkKey(i int, rows *liveRows) chunkKey {
	g, _ := f.chunk(i)
	return chunkKey{f.sourceKey(), rows.mask.Hash(g.FirstRow, g.Rows), i, f.slots[i].size}
}

func (f *file) divider(i int, rows *liveRows) divider {
	g, c := f.chunk(i)
	return divider{g, c, rows.mask}
}

// declare finds the size of the chunk in slot i. That is normally a limit that follows from
// the footer and the page index, and the chunk is padded to it. If the padding could
// exceed maxPadding, the chunk is measured.
func (f *file) declare(ctx context.Context, i int, rows *liveRows) (*chunkLayout, error) {
	d, live := f.divider(i, rows), f.live(i, rows)
	if live == 0 {
		return &chunkLayout{}, nil
	}
	size := fewRowsBound(d.column, live, f.slots[i].size)
	if !d.divisible() && d.expectedPadding(d.whole(size)) <= maxPadding {
		return &chunkLayout{size, []piece{d.whole(size)}}, nil
	}
	type sizeKey chunkKey
	return cache.Memo(ctx, f.Files.Cache, sizeKey(f.chunkKey(i, rows)), func(ctx context.Context) (*chunkLayout, int64, error) {
		src, err := f.openSource(ctx, rows.mask)
		if err != nil {
			return nil, 0, err
		}
		defer src.Object.Close()
		l := &chunkLayout{size: size}
		if d.divisible() {
			pages, err := parquet.ReadPageIndex(ctx, src.Object, d.group, d.column.Source)
			if err != nil {
				return nil, 0, err
			}
			if pages != nil {
				if smaller := d.sizeFromIndex(pages); smaller < size-size/8 { // or else it is not worth being tight
					l.size = smaller
				}
			}
		}
		if dead := float64(d.group.Rows-live) / float64(d.group.Rows); !d.divisible() || dead*float64(l.size) > maxPadding {
			if l, err = f.measure(ctx, i, rows, l.size); err != nil {
				return nil, 0, err
			}
		}
		return l, l.footprint(), nil
	})
}

// expectedPadding guesses how much of a rebuilt piece will be padding.
func (d divider) expectedPadding(p piece) int64 {
	full := p.size
	if p.effort != storeRaw {
		full = p.source.Size
	}
	return p.size - int64(float64(full)*float64(p.live)/float64(p.source.Rows))
}

// measure lays out the chunk in slot i within a limit, and leaves out the room that it does not need.
// A piece that would still get much padding is built once, to learn its size.
func (f *file) measure(ctx context.Context, i int, rows *liveRows, limit int64) (*chunkLayout, error) {
	pieces, err := f.divide(ctx, i, rows, limit)
	if err != nil {
		return nil, err
	}
	for k := range pieces {
		p := &pieces[k]
		if p.copied || f.divider(i, rows).expectedPadding(*p) <= maxPadding {
			continue
		}
		ref := pieceRef{i, *p, rows.mask}
		ctx, _, release, err := f.job(ref).start(ctx, 0)
		if err != nil {
			return nil, err
		}
		var size int64
		err = tryModes(ref.effort, func(mode buildMode) (err error) {
			mode.unpadded = true
			size, err = f.buildPiece(ctx, io.Discard, ref, mode)
			return err
		})
		if release(); err != nil {
			return nil, err
		}
		const roomToPad = 32
		p.size = min(size+roomToPad, p.size)
	}
	size := totalSize(pieces)
	resize(pieces, size)
	return &chunkLayout{size, pieces}, nil
}

// divide cuts the chunk in slot i into pieces that take at most size bytes. It goes by
// the headers of the pages and not by the index, which a reader never needs to be right.
func (f *file) divide(ctx context.Context, i int, rows *liveRows, size int64) ([]piece, error) {
	d := f.divider(i, rows)
	if !d.divisible() {
		return []piece{d.whole(size)}, nil
	}
	src, err := f.openSource(ctx, rows.mask)
	if err != nil {
		return nil, err
	}
	defer src.Object.Close()
	f.readAhead.Touch(i/len(f.columns), d.column.Source.First, 0)
	pages, err := parquet.ListPages(ctx, src.Object, d.group, d.column.Source, true)
	if err != nil || pages == nil {
		return []piece{d.whole(size)}, blameColumn(d.column, err)
	}
	return d.divide(pages, size), nil
}

// layOut returns the layout of the chunk in slot i, with its pieces.
func (f *file) layOut(ctx context.Context, i int, rows *liveRows, declared *chunkLayout) (*chunkLayout, error) {
	type piecesKey chunkKey
	return cache.Memo(ctx, f.Files.Cache, piecesKey(f.chunkKey(i, rows)), func(ctx context.Context) (*chunkLayout, int64, error) {
		pieces, err := f.divide(ctx, i, rows, declared.size)
		if err != nil {
			return nil, 0, err
		}
		resize(pieces, declared.size)
		if last := pieces[len(pieces)-1]; last.at+last.size != declared.size ||
			slices.ContainsFunc(pieces, func(p piece) bool { return p.size == 0 }) {
			return nil, 0, overflow()
		}
		l := &chunkLayout{declared.size, pieces}
		return l, l.footprint(), nil
	})
}
