package table

import (
	"context"
	"encoding/binary"
	"iter"
	"slices"
	"strings"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/parallel"
	"github.com/bergfs/bergfs/internal/resolve"
	"github.com/bergfs/bergfs/internal/resolve/pack"
	"github.com/bergfs/bergfs/internal/table/names"
)

// namingBatch is how many files one goroutine names at a time.
const namingBatch = 4096

// A Listing is the files of a [RowSet], sorted by name. It must not be modified.
//
// It is never empty, since DuckDB and Polars refuse an empty directory. A set
// with no files has the zero Task, which stands for a file with no rows.
type Listing struct {
	Files    []File
	Tasks    []iceberg.Task     // by position in Files
	Packs    map[int]*pack.Pack // by position in Files, where the task is the zero Task; see [Source.Packed]
	Warnings []string
	Pruning  iceberg.Pruning

	sizing sizingProgress
}

// A File is a name that always stands for the same bytes.
type File struct {
	Name string
	Hash uint64 // the half of the file's [resolve.ID] that the name has too
}

// NewListing names the tasks of a plan by the IDs that identify gives them.
func NewListing(ctx context.Context, plan *iceberg.Plan, identify func(iceberg.Task) resolve.ID) (*Listing, error) {
	tasks := plan.Tasks
	if len(tasks) == 0 {
		tasks = []iceberg.Task{{}}
	}
	type namedTask struct {
		File
		task int
	}
	named := make([]namedTask, len(tasks))
	batches := (len(tasks) + namingBatch - 1) / namingBatch
	err := parallel.For(ctx, batches, parallel.Processors(), func(_ context.Context, batch int) error {
		var n namer
		for i := batch * namingBatch; i < min((batch+1)*namingBatch, len(tasks)); i++ {
			named[i] = namedTask{n.file(tasks[i], identify(tasks[i])), i}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(named, func(a, b namedTask) int { return strings.Compare(a.Name, b.Name) })

	l := &Listing{Files: make([]File, len(named)), Tasks: make([]iceberg.Task, len(named)), Warnings: plan.Warnings, Pruning: plan.Pruning}
	for i, n := range named {
		l.Files[i], l.Tasks[i] = n.File, tasks[n.task]
	}
	return l, nil
}

// Find returns the position of a name.
func (l *Listing) Find(name string) (int, bool) {
	return slices.BinarySearchFunc(l.Files, name, func(f File, name string) int { return strings.Compare(f.Name, name) })
}

// All yields the tasks by name, without the stand-in of an empty set.
func (l *Listing) All() iter.Seq2[string, iceberg.Task] {
	return func(yield func(string, iceberg.Task) bool) {
		for i, task := range l.Tasks {
			if task.Data != nil && !yield(l.Files[i].Name, task) {
				return
			}
		}
	}
}

// A namer names data files, formatting each partition once.
type namer struct{ labels map[partitionKey]string }

// A partitionKey relies on equal tuples sharing one slice. Where they do not,
// a label is merely formatted again.
type partitionKey struct {
	spec  *iceberg.PartitionSpec
	tuple *any
}

func (n *namer) file(task iceberg.Task, id resolve.ID) File {
	hash := binary.BigEndian.Uint64(id[:])
	if task.Data == nil {
		return File{names.DataFile("", "empty", hash), hash}
	}
	return File{names.DataFile(n.partition(task.Data), task.Data.Path, hash), hash}
}

func (n *namer) partition(e *iceberg.Entry) string {
	if len(e.Partition) == 0 {
		return ""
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
	return label
}
