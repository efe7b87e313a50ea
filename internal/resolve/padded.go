package resolve

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/option"
	"github.com/bergfs/bergfs/internal/format/orc"
	"github.com/bergfs/bergfs/internal/resolve/datafile"
	"github.com/bergfs/bergfs/internal/resolve/rewrite"
	"github.com/bergfs/bergfs/storage"
)

const (
	// maxUnpaddedBytes is the size up to which an ORC file costs about as much to fetch as its footer.
	maxUnpaddedBytes = 64 << 10
	// maxPaddedRatio is how many times its stored size a file may be served at. Programs that
	// copy a file get all of its padding.
	maxPaddedRatio = 16
)

// paddedSize returns the size at which the task's file is served without converting it
// first, or 0 if it has none. That depends on nothing but the file and the view.
func (v *View) paddedSize(ctx context.Context, e *iceberg.Entry) (int64, error) {
	if v.layout != Lazy || e.Format != iceberg.ORC || e.SizeBytes <= maxUnpaddedBytes {
		return 0, nil
	}
	target, err := v.target()
	if err != nil {
		return 0, err
	}
	stored, err := v.files.Object(ctx, e)
	if err != nil {
		return 0, datafile.Blame(e, err)
	}
	defer stored.Close()
	summary, err := orc.Summarize(ctx, stored)
	if summary == nil {
		return 0, datafile.Blame(e, err)
	}
	if rewrite.PagesBound(summary.Schema, summary.Leaves) < summary.DataBytes {
		return 0, nil // The statistics account for less than is stored, so they understate it.
	}
	// A file that does not fit the schema is judged by its copy, which has the true units of time.
	if columns, err := target.Project(summary.Schema, e); err == nil {
		size, ok := rewrite.Bound(target.Schema, columns, summary.Schema, summary.Rows, summary.Leaves)
		if ok && size <= maxPaddedRatio*stored.Size() {
			return size, nil
		}
	}
	return 0, nil
}

// A paddedFile is a Parquet file that is built at its first read, and stretched to a size
// that was fixed before. No offset changes, since only the footer moves.
//
//	| PAR1 | row groups | zeros | footer | length | PAR1 |
type paddedFile struct {
	entry *iceberg.Entry
	size  int64
	build func(context.Context) (storage.Object, error)

	mu     sync.Mutex
	built  *builtFile // nil before the first read
	closed bool
}

type builtFile struct {
	storage.Object
	footer int64 // its offset
}

func (f *paddedFile) Size() int64 { return f.size }

func (f *paddedFile) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	if off < 0 {
		return 0, fmt.Errorf("negative offset %d", off)
	} else if off >= f.size {
		return 0, io.EOF
	}
	built, err := f.open(ctx)
	if err != nil {
		return 0, err
	}
	end, padding := min(off+int64(len(p)), f.size), f.size-built.Size()
	clear(p[:end-off])
	for _, part := range []struct{ from, to, shift int64 }{{0, built.footer, 0}, {built.footer + padding, f.size, padding}} {
		if from, to := max(off, part.from), min(end, part.to); from < to {
			if n, err := built.ReadAt(ctx, p[from-off:to-off], from-part.shift); int64(n) < to-from {
				return 0, err
			}
		}
	}
	if end-off < int64(len(p)) {
		return int(end - off), io.EOF
	}
	return len(p), nil
}

// open returns the file without its padding. It holds no lock while that is built, so that each
// reader can be interrupted. The cache sees to it that they share the work.
func (f *paddedFile) open(ctx context.Context) (*builtFile, error) {
	f.mu.Lock()
	built := f.built
	f.mu.Unlock()
	if built != nil {
		return built, nil
	}
	o, err := f.build(ctx)
	if err != nil {
		return nil, err
	}
	if o.Size() > f.size {
		err := fault.Errorf("it holds more than the statistics in its ORC footer declare").WithRemedy("use %s", option.Compact)
		return nil, datafile.Blame(f.entry, errors.Join(err, o.Close()))
	}
	var tail [8]byte // the footer's length and the magic
	tailAt := o.Size() - int64(len(tail))
	if n, err := o.ReadAt(ctx, tail[:], tailAt); n < len(tail) {
		return nil, errors.Join(err, o.Close())
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.closed:
		return nil, errors.Join(fs.ErrClosed, o.Close())
	case f.built != nil:
		return f.built, o.Close()
	}
	f.built = &builtFile{o, tailAt - int64(binary.LittleEndian.Uint32(tail[:]))}
	return f.built, nil
}

func (f *paddedFile) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed = true; f.built != nil {
		return f.built.Close()
	}
	return nil
}
