package orc

import (
	"context"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/bergfs/bergfs/internal/format/parquet"
	"github.com/bergfs/bergfs/storage"
)

// Statistics beyond these count as missing, so that sums and products of them cannot overflow.
const (
	maxCount      = 1 << 32
	maxTotalBytes = 1 << 44
)

// A Summary is what the tail of a file says of its rows. Nothing has checked it against them.
type Summary struct {
	// Schema is that of a [Reader], but that a timestamp with no declared unit has microseconds.
	Schema    *parquet.Schema
	Rows      int64
	DataBytes int64 // as stored, of all stripes
	Leaves    []parquet.LeafSize
}

// Summarize reads only the tail of a file. It returns nil if the statistics there do not
// give the size of every leaf, or are not to be believed.
func Summarize(ctx context.Context, o storage.Object) (*Summary, error) {
	r, err := readTail(ctx, o)
	if err != nil || len(r.statistics) != r.ids || !r.countsValues() {
		return nil, err
	}
	r.assumeMicros()
	s := &Summary{Schema: r.schema, Leaves: make([]parquet.LeafSize, len(r.schema.Leaves))}
	for _, stripe := range r.stripes {
		s.Rows += int64(stripe.rows)
		s.DataBytes += int64(stripe.data)
	}
	// Statistics that cannot be decoded do not keep the rows from being read.
	if r.statisticsOf(r.root).values != s.Rows || !r.measure(r.root, s.Rows, s.Leaves) || r.err != nil {
		return nil, nil
	}
	return s, nil
}

// countsValues reports whether the file's writer is known to count values and their bytes rightly.
func (f *footer) countsValues() bool {
	return f.writer == writerJava || f.writer == writerCpp || f.writer == writerPresto || f.writer == writerTrino
}

// measure sets the sizes of the leaves below c, which lies among so many entries, and reports
// whether all are known.
func (r *Reader) measure(c *column, entries int64, leaves []parquet.LeafSize) bool {
	stats := r.statisticsOf(c)
	switch {
	case stats.values < 0 || stats.values > entries:
		return false
	case len(c.children) == 0:
		size := parquet.LeafSize{Entries: entries, Values: stats.values}
		if c.holdsBytes() && stats.values > 0 {
			size.Bytes = stats.bytes
		}
		leaves[c.node.First] = size
		return size.Bytes >= 0
	case (c.kind == kindList || c.kind == kindMap) && stats.values > 0:
		elements, first := stats.elements, r.statisticsOf(c.children[0])
		if first.noNulls || c.children[0].node.Repetition == parquet.Required {
			elements = first.values
		}
		if entries += max(elements, first.values); elements < 0 || entries > maxCount {
			return false
		}
	}
	for _, child := range c.children {
		if !r.measure(child, entries, leaves) {
			return false
		}
	}
	return true
}

// columnStatistics describe one column of the whole file. A number that is missing is negative.
type columnStatistics struct {
	values   int64 // that are not null
	bytes    int64 // of all strings or binaries
	elements int64 // of all lists or maps, null or not
	noNulls  bool
}

func (r *Reader) statisticsOf(c *column) columnStatistics {
	out := columnStatistics{values: -1, bytes: -1, elements: -1}
	for number, f := range r.fields(r.statistics[c.id]) {
		switch number {
		case 1:
			if f.n <= maxCount {
				out.values = int64(f.n)
			}
		case 4: // of strings
			out.bytes = r.totalBytes(f.bytes, 3)
		case 8: // of binaries
			out.bytes = r.totalBytes(f.bytes, 1)
		case 10:
			out.noNulls = f.n == 0
		case 12: // The C++ library counts the elements only of batches that have a null list or map.
			if n := r.numbers(f.bytes)[3]; n > 0 && n <= maxCount && r.writer != writerCpp {
				out.elements = int64(n)
			}
		}
	}
	return out
}

// totalBytes returns the signed number in one field of a message, or a negative one if there is none.
func (r *Reader) totalBytes(message []byte, want protowire.Number) int64 {
	for number, f := range r.fields(message) {
		if n := protowire.DecodeZigZag(f.n); number == want && n <= maxTotalBytes {
			return n
		}
	}
	return -1
}
