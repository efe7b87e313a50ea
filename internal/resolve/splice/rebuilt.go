package splice

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/format/parquet"
	"github.com/bergfs/bergfs/internal/resolve/datafile"
)

// A rebuilt piece is a kept value until all of it has been read, and a spare one from then on:
// the kernel may have it cached, but not under the file's next name, and other front ends have
// no such cache. Two kinds are served from disk instead: a piece larger than 1/memoryShare of
// the budget, and one that was evicted half read more than maxBuilds times. The latter means
// that more pieces are in use than fit, and every read would rebuild one.
const (
	memoryShare = 16
	maxBuilds   = 2
	// workingBytes is about the most that a build holds besides its result: a
	// window of the source, a page of each side and the dictionary.
	workingBytes = 32 << 20
	// minBackupBytes is the size from which reading an uncompressed piece from the cache directory beats rebuilding it.
	minBackupBytes = 64 << 10
)

// A pieceKey is all that a piece's bytes follow from. It leaves out the file's ID,
// so that it outlasts a commit that kills none of the piece's rows.
type pieceKey struct {
	source         sourceKey
	slot           int
	offset, length int64    // of the pages in the source
	firstRow, rows int64    // likewise
	dead           [16]byte // the hash of their dead rows
	effort         effort   // of the first try
	size           int64    // as served, or anySize
}

// anySize is the size in the key of a piece that was built at the first try. Whether later
// tries are needed depends on the room, so their results hold only for one size.
const anySize = 0

func (k pieceKey) String() string {
	return fmt.Sprintf("%x/%d/%d+%d/%d+%d/%x/%d/%d", k.source, k.slot, k.offset, k.length, k.firstRow, k.rows, k.dead, k.effort, k.size)
}

// A pieceJob says how to build some bytes of a known size.
type pieceJob struct {
	key    pieceKey
	files  datafile.Files
	entry  *iceberg.Entry // whose key protects the piece on disk
	costly bool           // enough to be worth a backup in the cache directory
	// prepare comes before the wait for a turn. It returns the memory that write needs besides its result.
	prepare func(context.Context) (working int64, write pieceWriter, err error)
}

type pieceWriter func(context.Context, io.Writer, buildMode) error

// Pieces reads the rebuilt pieces of one open file. The zero value is ready to use.
type Pieces struct {
	mu     sync.Mutex
	builds map[pieceKey]int  // builds in memory since the piece was last read to its end
	exact  map[pieceKey]bool // those that the first try does not serve
	onDisk map[pieceKey]*diskPiece
}

// Close closes the pieces in the cache directory that were left half read.
func (s *Pieces) Close() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.onDisk {
		err = errors.Join(err, c.Close())
	}
	clear(s.onDisk)
	return err
}

// read fills p from a piece, and builds the piece if it is not at hand.
func (s *Pieces) read(ctx context.Context, job pieceJob, p []byte, off int64) error {
	s.mu.Lock()
	thrashing := s.builds[job.key] > maxBuilds
	exact := s.exact[job.key]
	s.mu.Unlock()
	if thrashing || job.key.size > job.files.Cache.MemoryBytes()/memoryShare {
		return s.readFromDisk(ctx, job, p, off)
	}
	if !exact {
		key := job.key
		key.size = anySize
		if err := s.readFromMemory(ctx, job, key, p, off); !needsAnotherTry(err) {
			return err
		}
		s.markExact(job.key)
	}
	return s.readFromMemory(ctx, job, job.key, p, off)
}

func (s *Pieces) countBuild(key pieceKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.builds == nil {
		s.builds = map[pieceKey]int{}
	}
	s.builds[key]++
}

func (s *Pieces) forgetBuilds(key pieceKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.builds, key)
}

func (s *Pieces) markExact(key pieceKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.exact == nil {
		s.exact = map[pieceKey]bool{}
	}
	s.exact[key] = true
}

// start prepares the job, and waits for a turn and for memory. Output is how many
// bytes of the result will be in memory. Write must run under the returned context.
func (job pieceJob) start(ctx context.Context, output int64) (_ context.Context, write pieceWriter, release func(), err error) {
	working, write, err := job.prepare(ctx)
	if err == nil {
		ctx, release, err = job.files.Start(ctx, cache.Build, output+working)
	}
	return ctx, write, release, err
}

func needsAnotherTry(err error) bool {
	return errors.Is(err, errOverflow) || errors.Is(err, parquet.ErrDictionaryIndex)
}

// tryModes calls build with ever more thorough modes, until the piece fits.
func tryModes(first effort, build func(buildMode) error) (err error) {
	for _, mode := range []buildMode{{effort: first}, {effort: compressFast, fallback: true}, {effort: compressBest, fallback: true}} {
		if err = build(mode); !needsAnotherTry(err) {
			break
		}
	}
	return err
}
