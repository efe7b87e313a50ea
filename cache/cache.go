// Package cache owns a process's memory budget and its cache directory.
//
// Everything kept here can be made again, so losing it costs only time. There
// are four ways to use the budget:
//
//   - [Memo] keeps values in memory, in half of it. [KeepSpare] uses what they leave.
//   - [Cache.Start] lends a quarter of it to work in progress, and shares that and
//     the processors fairly among tables. The last quarter is headroom for the garbage collector.
//   - [Cache.File] keeps bytes on disk, under a cap of its own.
//     [Cache.SealedFile] encrypts them.
//   - [Cache.Wrap] keeps blocks of remote objects on disk, under the same cap,
//     and in memory. Once it is used, it takes 3/16 of the budget from Memo.
//
// # Shared work
//
// Callers that miss on the same key share one load or build. It runs under the
// cache's context and not under theirs: any signal to a process that is reading
// a mount cancels its request, the process asks again at once, and the work must
// survive that. Work is cancelled at Close, or when nobody has waited for it for
// a few seconds.
//
// # The directory
//
// Several processes may share the directory, and anyone may delete it at any
// time. Entries appear by rename and are never changed. They are not synced
// either: every read is checked, so what a power cut damages is built again.
// Blocks are checked likewise, but are written in place, many to a file.
package cache

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
)

const (
	defaultDiskBytes   = 10 << 30
	defaultMemoryBytes = 1 << 30
)

var errClosed = errors.New("the cache is closed")

// Options configure a cache. The zero value is ready to use.
type Options struct {
	Dir         string // default: bergfs in the user's cache directory
	DiskBytes   int64  // default: 10 GiB
	MemoryBytes int64  // default: 1 GiB

	// NoStore uses what the directory holds, and adds only scratch files to it.
	NoStore bool
}

// A Cache is safe for parallel use.
type Cache struct {
	memoryBytes int64
	work        *flights
	values      *lru
	disk        *disk
	blocks      *blocks
	openObjects openObjects
	secret      []byte // encrypts sealed entries that have no key of their own

	scheduler *scheduler

	memoHits, memoMisses                   atomic.Int64
	fileHits, fileBuilds, fileDamaged      atomic.Int64
	remoteRequests, remoteBytes, blockHits atomic.Int64
}

// New returns a cache. It creates nothing on disk until something is stored.
func New(opts Options) (*Cache, error) {
	if opts.DiskBytes < 0 || opts.MemoryBytes < 0 {
		return nil, fmt.Errorf("cache: sizes cannot be negative (disk %d, memory %d)", opts.DiskBytes, opts.MemoryBytes)
	}
	dir, err := filepath.Abs(cmp.Or(opts.Dir, defaultDir()))
	if err != nil {
		return nil, fmt.Errorf("cache directory %s: %w", opts.Dir, err)
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, dirError(dir, errors.New("not a directory"))
	}
	memory := cmp.Or(opts.MemoryBytes, defaultMemoryBytes)
	c := &Cache{
		memoryBytes: memory,
		work:        newFlights(),
		values:      newLRU(memory / 2),
		disk:        newDisk(dir, cmp.Or(opts.DiskBytes, defaultDiskBytes), opts.NoStore),
		scheduler:   newScheduler(memory),
		secret:      newSecret(),
	}
	c.blocks = newBlocks(c)
	return c, nil
}

func defaultDir() string {
	if dir, err := os.UserCacheDir(); err == nil {
		return filepath.Join(dir, "bergfs")
	}
	// Services and containers often run without a home.
	return filepath.Join(os.TempDir(), fmt.Sprintf("bergfs-%d", os.Geteuid()))
}

// Close cancels shared work and waits for it. Open objects from
// [Cache.File] stay readable.
func (c *Cache) Close() error {
	c.closeSpares()
	c.blocks.close()
	c.work.close()
	c.openObjects.close()
	c.disk.unstored.close()
	return nil
}

// Clear removes what this user's caches have stored in the directory, and returns
// how many bytes that was. Other caches may be using the directory meanwhile.
func (c *Cache) Clear() (freed int64, err error) { return c.disk.clear() }

// Dir returns the absolute path of the cache directory, which may not exist.
func (c *Cache) Dir() string { return c.disk.root }

// MemoryBytes returns the whole memory budget.
func (c *Cache) MemoryBytes() int64 { return c.memoryBytes }

// Charge counts n bytes that the caller keeps against the share of [Memo], which
// makes room by dropping values, down to a quarter of that share. It never
// waits. Refund may be called more than once.
func (c *Cache) Charge(n int64) (refund func()) {
	n = max(n, 0)
	values := c.values
	values.charge(n)
	return sync.OnceFunc(func() { values.charge(-n) })
}

// Stats describe a cache at one moment. Counts run from New.
type Stats struct {
	Dir         string `json:"dir"`
	DiskBytes   int64  `json:"disk_bytes"` // may lag behind other processes
	DiskLimit   int64  `json:"disk_limit"`
	DiskEntries int    `json:"disk_entries"`

	MemoryBytes   int64 `json:"memory_bytes"` // kept values, blocks, charges and jobs
	MemoryLimit   int64 `json:"memory_limit"`
	MemoryEntries int   `json:"memory_entries"`

	MemoHits    int64 `json:"memo_hits"`
	MemoMisses  int64 `json:"memo_misses"`
	FileHits    int64 `json:"file_hits"`
	FileBuilds  int64 `json:"file_builds"`
	FileDamaged int64 `json:"file_damaged"` // times that an entry failed its check

	RemoteRequests int64 `json:"remote_requests"` // opens and reads of wrapped stores, without their retries
	RemoteBytes    int64 `json:"remote_bytes"`
	BlockHits      int64 `json:"block_hits"` // blocks found in memory or on disk

	Jobs []JobCount `json:"jobs,omitempty"`
}

// Stats returns the cache's sizes and counts.
func (c *Cache) Stats() Stats {
	s := Stats{
		Dir:         c.disk.root,
		DiskLimit:   c.disk.limit,
		MemoryLimit: c.memoryBytes,
		MemoHits:    c.memoHits.Load(),
		MemoMisses:  c.memoMisses.Load(),
		FileHits:    c.fileHits.Load(),
		FileBuilds:  c.fileBuilds.Load(),
		FileDamaged: c.fileDamaged.Load(),

		RemoteRequests: c.remoteRequests.Load(),
		RemoteBytes:    c.remoteBytes.Load(),
		BlockHits:      c.blockHits.Load(),
	}
	s.DiskBytes, s.DiskEntries = c.disk.usage()
	s.MemoryBytes, s.MemoryEntries = c.values.usage()
	s.MemoryBytes += c.scheduler.working.Used() + c.blocks.usage()
	s.Jobs = c.scheduler.counts()
	return s
}
