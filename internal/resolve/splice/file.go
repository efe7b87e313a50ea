package splice

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/format/parquet"
	"github.com/bergfs/bergfs/internal/resolve/datafile"
	"github.com/bergfs/bergfs/internal/resolve/project"
	"github.com/bergfs/bergfs/internal/resolve/readahead"
	"github.com/bergfs/bergfs/internal/resolve/rowmask"
	"github.com/bergfs/bergfs/storage"
)

// A Source is the data file that a spliced file is made from.
type Source struct {
	Files datafile.Files
	Entry *iceberg.Entry
	Rows  Masker
	ID    [16]byte // of the spliced file; the cache keeps its footer under this
	// BaseID is the ID that the file would have with no row left out. What follows from the
	// mask alone is kept under this, and outlives a commit that gives the file a new ID.
	BaseID [16]byte
}

// A sourceKey stands for the source file in the keys of what is built from it. A file that was
// recompressed in its place has the same BaseID, but other pages.
type sourceKey struct {
	id             [16]byte // a file's BaseID, or the ID of a pack's group
	size           int64
	footerChecksum uint64
}

func (f *file) sourceKey() sourceKey { return sourceKey{f.BaseID, f.object.Size(), f.source.Checksum} }

// A Masker says which rows to leave out. It is not asked before the first read
// of a chunk or of the footer, so that opening a file reads no deletes.
type Masker interface {
	Mask(context.Context) (rowmask.Mask, error)
}

// maxOpenLayouts is how many layouts an open file holds on to, so that a
// cache that is short of memory cannot make each read list the pages again.
const maxOpenLayouts = 1024

// A file is an open spliced file.
type file struct {
	*Plan
	Source
	object    storage.Object // the source file, for the chunks that are copied
	readAhead *readahead.Columns
	rows      atomic.Pointer[liveRows] // nil until first needed
	rebuilt   Pieces

	mu      sync.Mutex
	layouts map[int]*chunkLayout // by slot
}

// Open returns the file that p lays out. It takes ownership of o, the open source file.
func Open(p *Plan, src Source, o storage.Object) storage.Object {
	var leaves []int
	for _, c := range p.columns {
		if c.Fill == nil {
			leaves = append(leaves, c.Source.First)
		}
	}
	return &file{
		Plan: p, Source: src, object: o, readAhead: readahead.New(o, p.source, leaves),
		layouts: map[int]*chunkLayout{},
	}
}

func (f *file) Close() error { return errors.Join(f.object.Close(), f.rebuilt.Close()) }

func (f *file) ReadAt(ctx context.Context, p []byte, off int64) (n int, err error) {
	if off < 0 {
		return 0, fmt.Errorf("read at the negative offset %d", off)
	}
	for n < len(p) {
		if off >= f.size {
			return n, io.EOF
		}
		part, err := f.readPart(ctx, p[n:], off)
		if err != nil {
			return n, datafile.Blame(f.Entry, err)
		}
		n, off = n+part, off+int64(part)
	}
	return n, nil
}

// readPart reads from the one region that holds off: the magic, a slot, a gap of zeros or the
// footer. It stops at the region's end.
func (f *file) readPart(ctx context.Context, p []byte, off int64) (int, error) {
	if off < int64(len(parquet.Magic)) {
		return copy(p, parquet.Magic[off:]), nil
	}
	if off >= f.footer {
		return f.readFooter(ctx, p, off)
	}
	i := sort.Search(len(f.slots), func(i int) bool { return f.slots[i].offset+f.slots[i].size > off })
	if i == len(f.slots) {
		return fillZeros(p, f.footer-off), nil
	}
	if start := f.slots[i].offset; off < start {
		return fillZeros(p, start-off), nil
	}
	return f.readSlot(ctx, i, p, off-f.slots[i].offset)
}

// readSlot reads from the chunk in slot i, or from the zeros after it. The offset is within the slot.
func (f *file) readSlot(ctx context.Context, i int, p []byte, off int64) (int, error) {
	rows, err := f.liveRows(ctx)
	if err != nil {
		return 0, err
	}
	if f.copied(i, rows) {
		chunk := f.sourceChunk(i)
		if off >= chunk.Size {
			return fillZeros(p, f.slots[i].size-off), nil
		}
		p = p[:min(int64(len(p)), chunk.Size-off)]
		return len(p), f.readCopied(ctx, p, chunk.Offset+off)
	}
	layout, err := f.layoutFor(ctx, i, rows, off)
	if err != nil {
		return 0, err
	}
	if off >= layout.size {
		return fillZeros(p, f.slots[i].size-off), nil
	}
	k := sort.Search(len(layout.pieces), func(k int) bool { return layout.pieces[k].at+layout.pieces[k].size > off })
	ref := pieceRef{i, layout.pieces[k], rows.mask}
	off -= ref.at
	p = p[:min(int64(len(p)), ref.size-off)]
	if ref.copied {
		return len(p), f.readCopied(ctx, p, ref.source.Offset+off)
	}
	return len(p), f.rebuilt.read(ctx, f.job(ref), p, off)
}

// A pieceRef is all that is needed to build a piece.
type pieceRef struct {
	slot int
	piece
	mask rowmask.Mask
}

// job describes the build of a piece. Its source is fetched while it waits for its turn.
func (f *file) job(ref pieceRef) pieceJob {
	prepare := func(context.Context) (int64, pieceWriter, error) {
		if _, c := f.chunk(ref.slot); c.Fill == nil {
			f.readAhead.Touch(ref.slot/len(f.columns), c.Source.First, ref.source.Offset-f.sourceChunk(ref.slot).Offset)
		}
		return ref.workingBytes(), func(ctx context.Context, w io.Writer, mode buildMode) error {
			_, err := f.buildPiece(ctx, w, ref, mode)
			return err
		}, nil
	}
	key := pieceKey{
		source: f.sourceKey(), slot: ref.slot, offset: ref.source.Offset, length: ref.source.Size,
		firstRow: ref.source.FirstRow, rows: ref.source.Rows, dead: ref.dead, effort: ref.effort, size: ref.size,
	}
	return pieceJob{key: key, files: f.Files, entry: f.Entry, costly: ref.size >= minBackupBytes || ref.effort != storeRaw, prepare: prepare}
}

// buildPiece writes a rebuilt piece to w, and returns its size. Start its job first.
func (f *file) buildPiece(ctx context.Context, w io.Writer, ref pieceRef, mode buildMode) (int64, error) {
	src, err := f.openSource(ctx, ref.mask)
	if err != nil {
		return 0, err
	}
	defer src.Object.Close()
	g, c := f.chunk(ref.slot)
	return chunkJob{src: src, group: g, column: c, pages: ref.source, size: ref.size, buildMode: mode}.run(ctx, w)
}

// layoutFor returns the layout of the chunk in slot i, which has its pieces if off lies within the chunk.
func (f *file) layoutFor(ctx context.Context, i int, rows *liveRows, off int64) (layout *chunkLayout, err error) {
	f.mu.Lock()
	layout = f.layouts[i]
	f.mu.Unlock()
	if layout != nil {
		return layout, nil
	}
	if layout, err = f.declare(ctx, i, rows); err != nil || off >= layout.size {
		return layout, err
	}
	if layout.pieces == nil {
		if layout, err = f.layOut(ctx, i, rows, layout); err != nil {
			return nil, err
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.layouts) >= maxOpenLayouts {
		clear(f.layouts)
	}
	f.layouts[i] = layout
	return layout, nil
}

// readCopied fills p from the source's own bytes.
func (f *file) readCopied(ctx context.Context, p []byte, off int64) error {
	f.readAhead.Read(off, int64(len(p)))
	return parquet.ReadFull(ctx, f.object, p, off)
}

func fillZeros(p []byte, n int64) int {
	p = p[:min(int64(len(p)), n)]
	clear(p)
	return len(p)
}

func (f *file) liveRows(ctx context.Context) (*liveRows, error) {
	if rows := f.rows.Load(); rows != nil {
		return rows, nil
	}
	mask, err := f.Rows.Mask(ctx)
	if err != nil {
		return nil, err
	}
	rows := f.countLive(mask)
	f.rows.Store(rows)
	return rows, nil
}

// openSource opens the source file for one build, which must close its Object. A
// build cannot use f.object: other readers may still wait for it after f is closed.
func (f *file) openSource(ctx context.Context, mask rowmask.Mask) (project.File, error) {
	o, err := f.Files.Object(ctx, f.Entry)
	return project.File{Object: o, Footer: f.source, Mask: mask}, err
}

// readFooter reads from the footer, or from the zeros before it.
func (f *file) readFooter(ctx context.Context, p []byte, off int64) (int, error) {
	type footerKey [16]byte
	footer, err := cache.Memo(ctx, f.Files.Cache, footerKey(f.ID), func(ctx context.Context) ([]byte, int64, error) {
		footer, err := f.footerForMask(ctx)
		return footer, int64(cap(footer)), err
	})
	if err != nil {
		return 0, err
	}
	start := f.size - int64(len(footer))
	if off < start {
		return fillZeros(p, start-off), nil
	}
	return copy(p, footer[off-start:]), nil
}
