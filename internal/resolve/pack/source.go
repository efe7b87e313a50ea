package pack

import (
	"context"
	"errors"
	"reflect"
	"sync/atomic"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/parallel"
	"github.com/bergfs/bergfs/internal/format/parquet"
	"github.com/bergfs/bergfs/internal/resolve/datafile"
	"github.com/bergfs/bergfs/internal/resolve/project"
	"github.com/bergfs/bergfs/internal/resolve/rowmask"
	"github.com/bergfs/bergfs/storage"
)

// A Reader reads the packs of one view.
type Reader struct {
	Files  datafile.Files
	Schema *parquet.Schema
	// OpenSource opens a task's data file, with every row live. The caller closes its Object.
	OpenSource func(context.Context, iceberg.Task) (Source, error)
	Mask       func(context.Context, iceberg.Task) (rowmask.Mask, error)
}

// A Source is a data file, projected onto the schema.
type Source struct {
	project.File
	Columns []project.Column
	Masked  bool // some rows may be left out
}

// A source is what is kept of a member's Source, which has no Object meanwhile.
type source struct {
	Source
	size   int64
	remote bool
}

// remoteFiles is how many files of a group are fetched at once, to hide the round trips.
const remoteFiles = 64

// eachMember calls do for each member, on a few goroutines that do not each have to grow a stack for one file.
func (g *group) eachMember(ctx context.Context, workers int, do func(ctx context.Context, i int) error) error {
	var next atomic.Int64
	return parallel.For(ctx, min(workers, len(g.members)), workers, func(ctx context.Context, _ int) error {
		for i := int(next.Add(1) - 1); i < len(g.members); i = int(next.Add(1) - 1) {
			if err := do(ctx, i); err != nil {
				return datafile.Blame(g.members[i].Data, err)
			}
		}
		return nil
	})
}

func workersFor(remote bool) int {
	if remote {
		return remoteFiles
	}
	return parallel.Processors()
}

// sources reads the footers of a group's members. The result must not be modified.
func (r *Reader) sources(ctx context.Context, g *group) ([]source, error) {
	type key [16]byte
	return cache.Memo(ctx, r.Files.Cache, key(g.id), func(ctx context.Context) ([]source, int64, error) {
		sources := make([]source, len(g.members))
		var size atomic.Int64
		err := g.eachMember(ctx, remoteFiles, func(ctx context.Context, i int) (err error) {
			s := &sources[i]
			if s.Source, err = r.OpenSource(ctx, g.members[i].Task); err != nil {
				return err
			}
			o := s.Object
			_, s.remote = o.(storage.Prefetcher)
			s.Object, s.size = nil, o.Size()
			size.Add(s.Footprint() + int64(len(s.Columns))*int64(reflect.TypeFor[project.Column]().Size()+16))
			return o.Close()
		})
		return sources, size.Load(), err
	})
}

// masks returns the rows that each member leaves out.
func (r *Reader) masks(ctx context.Context, g *group, sources []source) ([]rowmask.Mask, error) {
	type key [16]byte
	return cache.Memo(ctx, r.Files.Cache, key(g.id), func(ctx context.Context) ([]rowmask.Mask, int64, error) {
		masks := make([]rowmask.Mask, len(sources))
		var size atomic.Int64
		err := g.eachMember(ctx, workersFor(sources[0].remote), func(ctx context.Context, i int) (err error) {
			if sources[i].Masked {
				masks[i], err = r.Mask(ctx, g.members[i].Task)
			}
			size.Add(24 + 8*int64(len(masks[i])))
			return err
		})
		return masks, size.Load(), err
	})
}

// open opens a member again, without reading its footer. The caller closes the Object.
func (r *Reader) open(ctx context.Context, m Member, s *source, mask rowmask.Mask) (f project.File, err error) {
	if f = s.File; s.Converted {
		f, err = r.Files.Open(ctx, m.Data)
	} else {
		f.Object, err = r.Files.Object(ctx, m.Data)
	}
	f.Mask = mask
	return f, err
}

// openToRead is open for a caller that decodes several columns and has reserved no memory for that.
func (r *Reader) openToRead(ctx context.Context, m Member, s *source, mask rowmask.Mask) (f project.File, release func(), err error) {
	const expansion = 8
	_, unreserve, err := r.Files.Start(ctx, cache.Scan, expansion*min(s.size, smallBytes))
	if err != nil {
		return f, nil, err
	}
	if s.small() {
		data := make([]byte, s.size)
		f, err = project.File{Object: storage.Bytes(data), Footer: s.Footer, Mask: mask}, r.readWhole(ctx, m, data)
	} else {
		f, err = r.open(ctx, m, s, mask)
	}
	if err != nil {
		unreserve()
		return f, nil, err
	}
	return f, func() {
		_ = f.Object.Close() // only read
		unreserve()
	}, nil
}

// small reports whether opening the file costs more than reading all of it.
func (s *source) small() bool { return s.size <= 256<<10 && !s.Converted }

func (r *Reader) readWhole(ctx context.Context, m Member, data []byte) error {
	o, err := r.Files.Object(ctx, m.Data)
	if err != nil {
		return err
	}
	return errors.Join(parquet.ReadFull(ctx, o, data, 0), o.Close())
}

// eachBatch calls visit with the live entries of a column, in all of a file's row groups.
func eachBatch(ctx context.Context, f project.File, c *project.Column, visit func(*parquet.Batch) error) error {
	for i := range f.Groups {
		if g := &f.Groups[i]; f.Live(g) > 0 {
			if err := f.Each(ctx, g, c, visit); err != nil {
				return err
			}
		}
	}
	return nil
}
