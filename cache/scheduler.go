package cache

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/bergfs/bergfs/internal/base/fair"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/option"
	"github.com/bergfs/bergfs/internal/base/parallel"
)

// A JobKind says which share of the budget a job draws on. A job may wait for those of
// the kinds listed before its own, and for no other: two could wait for each other for ever.
type JobKind string

const (
	// Convert turns a file of another format into Parquet.
	Convert JobKind = "convert"
	// Build is short work for a waiting reader. It also takes a processor slot.
	Build JobKind = "build"
	// Scan goes through a whole file. It counts as the same kind as Build.
	Scan JobKind = "scan"
	// Compare finds the rows by which two snapshots differ.
	Compare JobKind = "compare"
)

// A Job is work that needs memory while it runs.
type Job struct {
	Kind  JobKind
	Table string // whose fair share it counts against
	Bytes int64
}

// minJobBytes is what a job may always have, however small the budget.
const minJobBytes = 96 << 20

// A scheduler hands out memory and processor slots, fairly among tables.
type scheduler struct {
	working *fair.Semaphore // bytes, for Build and Scan
	slots   *fair.Semaphore

	// These two are rare, so they borrow their bytes from the kept values.
	converting, comparing *fair.Semaphore

	mu   sync.Mutex
	jobs map[jobKey]JobCount
}

type jobKey struct {
	kind  JobKind
	table string
}

// A JobCount says how many jobs of one kind a table has.
type JobCount struct {
	Kind    JobKind `json:"kind"`
	Table   string  `json:"table"`
	Running int     `json:"running"`
	Waiting int     `json:"waiting"`
}

func newScheduler(memory int64) *scheduler {
	return &scheduler{
		working: fair.New(max(memory/4, 1)),
		// More builds than this would only hold memory.
		slots:      fair.New(max(2*int64(parallel.Processors()), 4)),
		converting: fair.New(max(memory/3, 1)),
		comparing:  fair.New(max(memory/5, 1)),
		jobs:       map[jobKey]JobCount{},
	}
}

// Start waits until there is room for a job, and returns the context to run it under.
// Call end when it is done; more than once is harmless.
//
// A job that is larger than a table's share takes the rest from the kept values. One
// that is larger than three quarters of the whole budget is refused at once.
func (c *Cache) Start(ctx context.Context, j Job) (_ context.Context, end func(), err error) {
	if j.Bytes > max(c.memoryBytes-c.memoryBytes/4, minJobBytes) {
		return nil, nil, fault.Errorf("it needs %s of memory at once, and the whole budget is %s",
			humanize.IBytes(uint64(j.Bytes)), humanize.IBytes(uint64(c.memoryBytes))).
			WithRemedy("raise %s to at least %s", option.Memory, humanize.IBytes(uint64(j.Bytes+j.Bytes/2)))
	}
	s := c.scheduler
	pool, borrowed := s.working, j.Bytes-s.working.Most()
	switch j.Kind {
	case Convert:
		pool, borrowed = s.converting, j.Bytes
	case Compare:
		pool, borrowed = s.comparing, j.Bytes
	}
	s.count(j, 0, 1)
	release, err := pool.Acquire(ctx, j.Table, j.Bytes)
	if err != nil {
		s.count(j, 0, -1)
		return nil, nil, err
	}
	s.count(j, 1, -1)
	refund, slot := func() {}, &slot{slots: s.slots, table: j.Table}
	if borrowed > 0 {
		refund = c.Charge(borrowed)
	}
	if j.Kind == Build {
		slot.resume(ctx)
		ctx = context.WithValue(ctx, slotKey{}, slot)
	}
	return ctx, sync.OnceFunc(func() {
		slot.pause()
		if borrowed > 0 && pool == s.working {
			runtime.GC() // or the next such job would start before this one's memory is free
		}
		refund()
		release()
		s.count(j, -1, 0)
	}), nil
}

func (s *scheduler) count(j Job, running, waiting int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := jobKey{j.Kind, j.Table}
	old := s.jobs[key]
	if s.jobs[key] = (JobCount{j.Kind, j.Table, old.Running + running, old.Waiting + waiting}); old.Running+running+old.Waiting+waiting == 0 {
		delete(s.jobs, key)
	}
}

func (s *scheduler) counts() []JobCount {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.jobs), func(a, b JobCount) int {
		return cmp.Or(cmp.Compare(a.Table, b.Table), cmp.Compare(a.Kind, b.Kind))
	})
}

// A slot is a build's turn on a processor.
type slot struct {
	slots *fair.Semaphore
	table string

	mu      sync.Mutex
	release func() // nil while it is not held
}

type slotKey struct{}

// pause gives the slot up, and reports whether it was held.
func (s *slot) pause() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	held := s.release != nil
	if held {
		s.release()
		s.release = nil
	}
	return held
}

// resume waits for the slot. If ctx ends first, the build is about to fail, and needs none.
func (s *slot) resume(ctx context.Context) {
	release, _ := s.slots.Acquire(ctx, s.table, 1)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.release = release
}

// await waits until done is closed, and reports whether that came before the end of ctx.
// Every wait for a store goes through here, so that none holds a processor slot.
func await(ctx context.Context, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
	}
	if s, ok := ctx.Value(slotKey{}).(*slot); ok && s.pause() {
		defer s.resume(ctx)
	}
	select {
	case <-done:
		return true
	case <-ctx.Done():
		return false
	}
}
