package snapshotfs

import (
	"context"
	"iter"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/resolve/pack"
	"github.com/bergfs/bergfs/internal/table"
	"github.com/bergfs/bergfs/storage"
)

// packedName is the name that every data directory answers, and does not list.
const packedName = "packed"

// packed returns the directory that follows d, with its small files joined.
func (d *liveDir) packed() *liveDir {
	return &liveDir{nodePath: d.child(packedName), isPacked: true, rowsIn: func(v *table.Version) (table.RowSet, error) {
		rows, err := d.rowsIn(v)
		if err != nil {
			return nil, err
		}
		return d.tree.source.Packed(rows), nil
	}}
}

// find returns the file or the pack of that name in d's listing, or nil.
func (d *dataDir) find(l *table.Listing, name string) Node {
	switch i, ok := l.Find(name); {
	case !ok:
		return nil
	case l.Packs[i] != nil:
		return &packFile{*d, l.Files[i]}
	}
	return d.file(l, name)
}

// A packFile is many tasks, served as one Parquet file. It looks them up at each
// use, since an inode that held them would keep their manifests in memory.
type packFile struct {
	dir  dataDir
	file table.File
}

var _ interface {
	File
	RowReader
} = (*packFile)(nil)

func (f *packFile) ID() uint64 { return inodeOfHash(f.file.Hash) }

func (f *packFile) pack(ctx context.Context) (*pack.Pack, error) {
	l, err := f.dir.rows.List(ctx)
	if err != nil {
		return nil, err
	}
	if i, ok := l.Find(f.file.Name); ok && l.Packs[i] != nil {
		return l.Packs[i], nil
	}
	return nil, errForgotten
}

func (f *packFile) open(ctx context.Context) (storage.Object, error) {
	p, err := f.pack(ctx)
	if err != nil {
		return nil, err
	}
	view, err := f.dir.rows.View(ctx)
	if err != nil {
		return nil, err
	}
	return view.WithWarnings(f.dir.warn).OpenPack(ctx, p)
}

func (f *packFile) Stat(ctx context.Context) Attr {
	o, err := f.open(ctx)
	if err != nil {
		return f.dir.child(f.file.Name).guess(ctx, err, sharedTime)
	}
	defer o.Close()
	return Attr{Mode: fileMode, Size: o.Size(), ModTime: sharedTime}
}

func (f *packFile) Open(ctx context.Context) (storage.Object, error) {
	if _, err := f.dir.admittedView(ctx); err != nil {
		return nil, err
	}
	o, err := f.open(ctx)
	return f.dir.child(f.file.Name).opened(ctx, o, err)
}

func (f *packFile) Rows(ctx context.Context) (*iceberg.Schema, iter.Seq2[[]any, error], error) {
	tasks, err := f.tasks(ctx)
	if err != nil {
		return nil, nil, err
	}
	return f.dir.rows.Schema(), f.dir.readRows(ctx, tasks, false), nil
}
