// Package resolve turns one planned file of an Iceberg table into the bytes of
// a plain Parquet file that holds exactly its live rows, under a given schema.
//
// A [View] is a table under one schema, and a task is a data file with its deletes, from an
// [iceberg.Plan]. [View.ID] reads nothing, and [View.Size] usually reads only a footer. A View
// holds no resources, since it keeps everything in the cache, so it needs no closing.
//
// A file is served in the first of these ways that fits:
//
//   - Verbatim, if it has no deletes and its footer already shows every reader
//     the right schema, with no statistics that mislead.
//   - Spliced, in the [Lazy] layout: its size follows from the source's footer,
//     and each column is copied or rebuilt when it is first read.
//   - Rewritten, as a new file in the cache: in the [Compact] layout, and
//     for a file that is first converted to Parquet or whose variants are encoded anew.
//
// In the [Lazy] layout, the file for an ORC source is padded to a size that follows from the ORC
// footer, if one does, and is converted only when it is read.
//
// Deletes, filters and [Changes] all come down to a mask of the rows to leave out.
//
// Every file of a [View] has the same Parquet schema, field ids included. A
// file's [ID] determines its bytes, on any machine and at any time.
package resolve

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/format/parquet"
	"github.com/bergfs/bergfs/internal/resolve/datafile"
	"github.com/bergfs/bergfs/internal/resolve/deletes"
	"github.com/bergfs/bergfs/internal/resolve/project"
	"github.com/bergfs/bergfs/internal/resolve/readahead"
	"github.com/bergfs/bergfs/internal/resolve/rewrite"
	"github.com/bergfs/bergfs/internal/resolve/splice"
	"github.com/bergfs/bergfs/storage"
)

// A Layout says how a file that cannot be served verbatim is laid out.
type Layout uint8

const (
	// Lazy does as little as it can before a byte is asked for.
	Lazy Layout = iota
	// Compact gives ordinary compressed files, at the price of rewriting each to learn its size.
	Compact
)

// A Resolver makes views that share a cache and a layout.
type Resolver struct {
	cache  *cache.Cache
	layout Layout
	plain  bool
}

// New returns a Resolver that keeps its work in c.
func New(c *cache.Cache, layout Layout) *Resolver { return &Resolver{cache: c, layout: layout} }

// A View reads the files of one table under one schema. It is safe for
// parallel use. In each of its methods the zero Task stands for a file
// without rows, which is what an empty directory holds.
type View struct {
	files      datafile.Files
	layout     Layout
	schema     *iceberg.Schema
	allColumns *View     // the view that this one has some columns of, or nil
	side       *diffSide // set in a view of one half of a difference
	target     func() (*project.Target, error)
	plain      func() *project.Target // the target under plain types, or nil if they change nothing
	schemaHash func() ID
	warn       func(string) // may be nil
}

// View returns a view of t under the schema s. It reads nothing.
func (r *Resolver) View(t *iceberg.Table, s *iceberg.Schema) *View {
	v := &View{files: datafile.Files{Cache: r.cache, Table: t}, layout: r.layout}
	v.setSchema(s.InlineCRS(t.Properties), r.plain)
	return v
}

// FooterReader returns the [iceberg.Planner.ReadFooter] of a table.
func (r *Resolver) FooterReader(t *iceberg.Table) iceberg.FooterReader {
	return func(ctx context.Context, d *iceberg.Entry) ([]iceberg.GroupRanges, error) {
		return deletes.ReadFooter(ctx, datafile.Files{Cache: r.cache, Table: t}, d)
	}
}

// TableUUID returns the UUID of the view's table, if it has one.
func (v *View) TableUUID() string { return v.files.Table.UUID }

// A sizing is what the cache keeps of a file that has been sized, under a sizingKey.
type sizing struct {
	size     int64
	verbatim bool
}

type sizingKey ID

// Size returns the exact size of the task's file.
func (v *View) Size(ctx context.Context, t iceberg.Task) (int64, error) {
	s, err := cache.Memo(ctx, v.files.Cache, sizingKey(v.ID(t)), func(ctx context.Context) (sizing, int64, error) {
		uncached := *v
		uncached.files.SkipFooterCache = true
		o, verbatim, err := uncached.open(ctx, t)
		if err != nil {
			return sizing{}, 0, err
		}
		return sizing{o.Size(), verbatim}, 32, o.Close()
	})
	return s.size, err
}

// Open opens the task's file. The result is a [storage.LocalObject] exactly
// when it is a local file served verbatim.
func (v *View) Open(ctx context.Context, t iceberg.Task) (storage.Object, error) {
	if o, err := v.openKnownVerbatim(ctx, t); o != nil || err != nil {
		return o, err
	}
	o, _, err := v.open(ctx, t)
	return o, err
}

func (v *View) open(ctx context.Context, t iceberg.Task) (o storage.Object, verbatim bool, err error) {
	if v = v.withServedTypes(); t.Data == nil {
		o, err = v.openEmpty(ctx)
		return o, false, err
	}
	size, err := v.paddedSize(ctx, t.Data)
	if err != nil {
		return nil, false, err
	} else if size == 0 {
		return v.openUnpadded(ctx, t)
	}
	return &paddedFile{entry: t.Data, size: size, build: func(ctx context.Context) (storage.Object, error) {
		o, _, err := v.openUnpadded(ctx, t)
		return o, err
	}}, false, nil
}

// openUnpadded opens the task's file at the size that follows from its source in Parquet.
func (v *View) openUnpadded(ctx context.Context, t iceberg.Task) (o storage.Object, verbatim bool, err error) {
	src, err := v.openSource(ctx, t)
	if err != nil {
		return nil, false, err
	}
	t = v.dropConfirmedClaims(t, src)
	if !v.masked(t) && !v.hasLineage() && isVerbatim(src.Footer, src.target.Schema) {
		return readahead.Wrap(src.Object, src.Footer), !src.Converted, nil
	}
	o, err = v.openBuilt(ctx, t, src)
	return o, false, err
}

// openBuilt opens a file that is not verbatim, and takes over src.
func (v *View) openBuilt(ctx context.Context, t iceberg.Task, src source) (storage.Object, error) {
	assembled := slices.ContainsFunc(src.columns, func(c project.Column) bool { return c.Assembled() })
	if v.layout == Lazy && !assembled && !src.Converted {
		return v.openSpliced(t, src), nil
	}
	defer src.Object.Close() // Keep a converted copy open, so that the rewrite finds it even if the cache could not store it.
	return v.openRewritten(ctx, t)
}

func (v *View) openSpliced(t iceberg.Task, src source) storage.Object {
	plan := splice.NewPlan(src.target.Schema, src.Footer, src.columns, v.masked(t))
	whole := *v
	whole.side = nil
	return splice.Open(plan, splice.Source{
		Files: v.files, Entry: t.Data, Rows: taskMasker{v, t}, ID: v.ID(t), BaseID: whole.ID(iceberg.Task{Data: t.Data}),
	}, src.Object)
}

func (v *View) openRewritten(ctx context.Context, t iceberg.Task) (storage.Object, error) {
	return v.files.CachedFile(ctx, t.Data, fmt.Sprintf("rewritten/%x", v.ID(t)), func(ctx context.Context, w io.Writer) error {
		src, err := v.openMasked(ctx, t)
		if err != nil {
			return err
		}
		defer src.Object.Close()
		ctx, release, err := v.files.Start(ctx, cache.Scan, rewrite.WorkingBytes)
		if err != nil {
			return err
		}
		defer release()
		return datafile.Blame(t.Data, rewrite.Write(ctx, w, src.target.Schema, src.File, src.columns))
	})
}

func (v *View) openEmpty(ctx context.Context) (storage.Object, error) {
	target, err := v.target()
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	if err := rewrite.Write(ctx, &file, target.Schema, project.File{Footer: &parquet.Footer{}}, nil); err != nil {
		return nil, err
	}
	return storage.Bytes(file.Bytes()), nil
}
