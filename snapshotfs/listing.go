package snapshotfs

import (
	"encoding/binary"
	"iter"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/names"
	"github.com/bergfs/bergfs/resolve"
)

// namingBatch is the fewest files that are worth a goroutine.
const namingBatch = 2048

// A listing is the files of a data directory, sorted by name.
type listing struct {
	entries  []Entry
	tasks    []iceberg.Task // by position in entries
	warnings []string
	pruning  iceberg.Pruning
	sizing   sizing
}

// A namedTask is a file of a listing that is being made.
type namedTask struct {
	name string
	hash uint64
	task int
}

func newListing(plan *iceberg.Plan, identify func(iceberg.Task) resolve.ID) *listing {
	tasks := plan.Tasks
	if len(tasks) == 0 {
		// DuckDB and Polars refuse an empty directory, so it gets a file of no rows.
		tasks = []iceberg.Task{{}}
	}
	files := nameAll(tasks, identify)
	l := &listing{entries: make([]Entry, len(files)), tasks: make([]iceberg.Task, len(files)), warnings: plan.Warnings, pruning: plan.Pruning}
	for i, f := range files {
		l.entries[i], l.tasks[i] = Entry{Name: f.name, ID: inode(f.hash)}, tasks[f.task]
	}
	return l
}

// nameAll names the tasks, a batch on each processor, and sorts them.
func nameAll(tasks []iceberg.Task, identify func(iceberg.Task) resolve.ID) []namedTask {
	files := make([]namedTask, len(tasks))
	batch := max(namingBatch, len(tasks)/runtime.GOMAXPROCS(0)+1)
	var wg sync.WaitGroup
	var panicked atomic.Pointer[any]
	for start := 0; start < len(tasks); start += batch {
		wg.Go(func() {
			defer func() {
				if p := recover(); p != nil {
					panicked.Store(&p)
				}
			}()
			var n namer
			for i := start; i < min(start+batch, len(tasks)); i++ {
				id := identify(tasks[i])
				hash := binary.BigEndian.Uint64(id[:])
				files[i] = namedTask{n.name(tasks[i].Data, hash), hash, i}
			}
		})
	}
	wg.Wait()
	if p := panicked.Load(); p != nil {
		panic(*p) // here the cache turns it into this directory's error
	}
	slices.SortFunc(files, func(a, b namedTask) int { return strings.Compare(a.name, b.name) })
	return files
}

// A namer names data files, formatting each partition once.
type namer struct{ labels map[partitionKey]string }

// A partitionKey relies on equal tuples sharing one slice. Where they do not,
// a label is merely formatted again.
type partitionKey struct {
	spec  *iceberg.PartitionSpec
	tuple *any
}

func (n *namer) name(e *iceberg.Entry, hash uint64) string {
	if e == nil {
		return names.DataFile("", "empty", hash)
	}
	if len(e.Partition) == 0 {
		return names.DataFile("", e.Path, hash)
	}
	key := partitionKey{e.Spec, &e.Partition[0]}
	label, ok := n.labels[key]
	if !ok {
		if n.labels == nil {
			n.labels = map[partitionKey]string{}
		}
		label = names.Partition(e.Spec, e.Partition)
		n.labels[key] = label
	}
	return names.DataFile(label, e.Path, hash)
}

// files yields the tasks by name, without the stand-in of an empty directory.
func (l *listing) files() iter.Seq2[string, iceberg.Task] {
	return func(yield func(string, iceberg.Task) bool) {
		for i, task := range l.tasks {
			if task.Data != nil && !yield(l.entries[i].Name, task) {
				return
			}
		}
	}
}

func (l *listing) footprint() int64 {
	size := int(unsafe.Sizeof(*l))
	for _, e := range l.entries {
		size += int(unsafe.Sizeof(e)) + len(e.Name)
	}
	return int64(size) + tasksFootprint(l.tasks)
}

// tasksFootprint counts the manifest entries too, since tasks keep them alive
// after the cache has let go of their manifests.
func tasksFootprint(tasks []iceberg.Task) int64 {
	size := len(tasks) * int(unsafe.Sizeof(iceberg.Task{}))
	// Lists of deletes that end together are taken to share their memory.
	longest := map[**iceberg.Entry]int{}
	for _, task := range tasks {
		if task.Data == nil {
			continue
		}
		size += task.Data.Footprint() + len(task.Filter)*int(unsafe.Sizeof(iceberg.Predicate{}))
		if n := len(task.Deletes); n > 0 {
			last := &task.Deletes[n-1]
			if more := n - longest[last]; more > 0 {
				size += more * int(unsafe.Sizeof(*last))
				longest[last] = n
			}
		}
	}
	for last := range longest {
		size += (*last).Footprint()
	}
	return int64(size)
}
