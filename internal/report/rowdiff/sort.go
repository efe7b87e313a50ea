package rowdiff

import (
	"bufio"
	"bytes"
	"container/heap"
	"context"
	"encoding/binary"
	"io"
	"iter"
	"slices"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/option"
)

const (
	// bufferSize is what it takes to read or write one run.
	bufferSize = 32 << 10

	// recordOverhead is a held record's slice header, with room for append to grow.
	recordOverhead = 48
)

type records = iter.Seq2[[]byte, error]

// A sorter is an external merge sort of byte strings: add them, finish, and
// read them all. It touches no disk while they fit in its budget.
type sorter struct {
	temp   func() (*cache.Scratch, error)
	budget int

	held      [][]byte
	heldBytes int
	largest   int
	spilled   runFile
}

func (s *sorter) add(record []byte) error {
	s.held = append(s.held, bytes.Clone(record))
	s.heldBytes += len(record) + recordOverhead
	s.largest = max(s.largest, len(record))
	if s.heldBytes < s.budget {
		return nil
	}
	return s.spill()
}

func (s *sorter) spill() error {
	slices.SortFunc(s.held, bytes.Compare)
	err := s.spilled.write(s.temp, s.inMemory)
	s.held, s.heldBytes = nil, 0
	return err
}

func (s *sorter) inMemory(yield func([]byte, error) bool) {
	for _, record := range s.held {
		if !yield(record, nil) {
			return
		}
	}
}

// finish merges runs until all that are left can be read at once.
func (s *sorter) finish(ctx context.Context) error {
	if s.spilled.file == nil {
		slices.SortFunc(s.held, bytes.Compare)
		return nil
	}
	if err := s.spill(); err != nil {
		return err
	}
	for fanIn := max(2, s.budget/(bufferSize+s.largest)); len(s.spilled.runs) > fanIn; {
		var merged runFile
		for runs := range slices.Chunk(s.spilled.runs, fanIn) {
			if err := merged.write(s.temp, s.spilled.merge(ctx, runs)); err != nil {
				merged.close()
				return err
			}
		}
		s.spilled.close()
		s.spilled = merged
	}
	return nil
}

// all yields the records in order. They stay valid.
func (s *sorter) all(ctx context.Context) records {
	if s.spilled.file == nil {
		return s.inMemory
	}
	return s.spilled.merge(ctx, s.spilled.runs)
}

func (s *sorter) close() {
	s.held = nil
	s.spilled.close()
}

// A runFile is a scratch file of sorted runs, in which each record follows its length.
type runFile struct {
	file *cache.Scratch // nil until the first run
	runs []run
	size int64
}

type run struct{ offset, size int64 }

func (f *runFile) write(temp func() (*cache.Scratch, error), sorted records) (err error) {
	if f.file == nil {
		if f.file, err = temp(); err != nil {
			return err
		}
	}
	w, start := bufio.NewWriterSize(io.NewOffsetWriter(f.file, f.size), bufferSize), f.size
	for record, err := range sorted {
		if err != nil {
			return err
		}
		n, err := w.Write(append(binary.AppendUvarint(w.AvailableBuffer(), uint64(len(record))), record...))
		if err != nil {
			break // Flush reports it
		}
		f.size += int64(n)
	}
	if err := w.Flush(); err != nil {
		return fault.Errorf("sorting rows by key: %w", err).WithRemedy("make room, or pass another %s", option.CacheDir)
	}
	f.runs = append(f.runs, run{start, f.size - start})
	return nil
}

func (f *runFile) close() {
	if f.file != nil {
		_ = f.file.Close() // nothing in it is needed again
	}
}

func (f *runFile) merge(ctx context.Context, runs []run) records {
	return func(yield func([]byte, error) bool) {
		var (
			open cursors
			err  error
		)
		for _, r := range runs {
			if c := (&cursor{size: r.size}); r.size > 0 && err == nil {
				c.in = bufio.NewReaderSize(io.NewSectionReader(f.file, r.offset, r.size), bufferSize)
				_, err = c.next()
				heap.Push(&open, c)
			}
		}
		for len(open) > 0 && err == nil {
			if !yield(open[0].record, nil) {
				return
			}
			var more bool
			if more, err = open[0].next(); more {
				heap.Fix(&open, 0)
			} else {
				heap.Pop(&open)
			}
			if err == nil {
				err = ctx.Err()
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// A cursor is a position in a run.
type cursor struct {
	in     *bufio.Reader
	size   int64 // of the run
	read   int64
	record []byte
}

func (c *cursor) next() (more bool, err error) {
	if c.read >= c.size {
		return false, nil
	}
	n, err := binary.ReadUvarint(c.in)
	if err != nil || n > uint64(c.size-c.read) {
		return false, errDamaged
	}
	c.record = make([]byte, n)
	if _, err := io.ReadFull(c.in, c.record); err != nil {
		return false, errDamaged
	}
	var length [binary.MaxVarintLen64]byte
	c.read += int64(binary.PutUvarint(length[:], n)) + int64(n)
	return true, nil
}

// cursors is a heap, with the least record on top.
type cursors []*cursor

func (h cursors) Len() int           { return len(h) }
func (h cursors) Less(i, j int) bool { return bytes.Compare(h[i].record, h[j].record) < 0 }
func (h cursors) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *cursors) Push(c any)        { *h = append(*h, c.(*cursor)) }

func (h *cursors) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
