package splice

import (
	"context"
	"io"
	"runtime"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/internal/project"
	"github.com/bergfs/bergfs/internal/rowmask"
)

// A rebuilt chunk is kept only until all of it has been read, since from then
// on the kernel has it. It waits in memory, unless it would take more than
// 1/memoryShare of the budget or has been evicted half read maxBuilds times:
// that means more chunks are in use than fit, and each read would build one again.
const (
	memoryShare = 16
	maxBuilds   = 2
	// workingBytes is about the most that a build holds besides its result: a
	// window of the source, a page of each side and the dictionary.
	workingBytes = 32 << 20
	// maxPadding is the most that a last page is expected to be stretched by.
	// arrow-go refuses a page of over 64 MiB.
	maxPadding = 32 << 20
)

// building limits the builds under way. More than can run would only hold
// memory, and their source bytes are on their way while they wait.
var building = make(chan struct{}, 2*runtime.GOMAXPROCS(0))

// A chunkRef names a rebuilt chunk.
type chunkRef struct {
	slot int
	size int64
	mask rowmask.Mask
}

type chunkKey struct {
	id   [16]byte
	slot int
}

func (f *file) readRebuilt(ctx context.Context, ref chunkRef, p []byte, off int64) error {
	key := chunkKey{f.ID, ref.slot}
	for {
		f.mu.Lock()
		thrashing := f.builds[ref.slot] > maxBuilds
		f.mu.Unlock()
		if thrashing || ref.size > f.Cache.MemoryBytes()/memoryShare {
			return f.readFromDisk(ctx, ref, p, off)
		}
		c, err := cache.Memo(ctx, f.Cache, key, func(ctx context.Context) (*memoryChunk, int64, error) {
			return f.buildInMemory(ctx, ref)
		})
		if err != nil {
			return err
		}
		ok, finished := c.read(p, off)
		if finished || !ok {
			cache.Forget(f.Cache, key, c)
		}
		if finished {
			c.recycle()
			f.mu.Lock()
			delete(f.builds, ref.slot)
			f.mu.Unlock()
		}
		if ok {
			return nil
		}
	}
}

// rebuiltSize returns the size that the footer declares for the rebuilt chunk of
// slot i. That is a bound, unless a large chunk loses so many rows that it is
// better to build it once just to measure it.
func (f *file) rebuiltSize(ctx context.Context, i int, rows *liveRows) (int64, error) {
	g, _ := f.chunk(i)
	live := f.live(i, rows)
	if live == 0 {
		return 0, nil
	}
	bound := f.liveBound(i, live)
	if expected := float64(f.slots[i].size) * float64(live) / float64(g.Rows); bound-int64(expected) <= maxPadding {
		return bound, nil
	}
	type measureKey chunkKey
	return cache.Memo(ctx, f.Cache, measureKey{f.ID, i}, func(ctx context.Context) (int64, int64, error) {
		ref, discard := chunkRef{i, bound, rows.mask}, func() io.Writer { return io.Discard }
		size, err := f.build(ctx, ref, job{measure: true}, 0, discard)
		if needsCare(err) {
			size, err = f.build(ctx, ref, job{measure: true, careful: true}, 0, discard)
		}
		const roomToStretch = 32
		return min(size+roomToStretch, bound), 8, err
	})
}

// build completes and runs j, once it has the memory for that and for held bytes more.
func (f *file) build(ctx context.Context, ref chunkRef, j job, held int64, open func() io.Writer) (size int64, err error) {
	j.size = ref.size
	if j.group, j.column = f.chunk(ref.slot); j.column.Fill == nil {
		f.ahead.Touch(ref.slot/len(f.columns), j.column.Source.First)
	}
	select {
	case building <- struct{}{}:
		defer func() { <-building }()
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	release, err := f.Cache.Reserve(ctx, held+min(2*f.slots[ref.slot].size, workingBytes))
	if err != nil {
		return 0, err
	}
	defer release()
	err = f.withSource(ctx, ref.mask, func(src project.File) (err error) {
		j.src = src
		size, err = j.build(ctx, open())
		return err
	})
	return size, err
}
