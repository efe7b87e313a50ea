package explorer

import (
	"cmp"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/intmath"
	"github.com/bergfs/bergfs/internal/report/views"
)

const (
	// maxPartitions is how many of the largest partitions are named.
	maxPartitions = 16

	// These are the defaults of Iceberg's rewrite_data_files: it merges files
	// under three quarters of the target, where a partition has five.
	defaultTargetSize = 512 << 20
	minSmallFiles     = 5
)

// A health is the figures behind a snapshot's plots and hints.
type health struct {
	TargetSize int64   `json:"targetSize"`
	Sizes      []int64 `json:"sizes"` // Sizes[n] counts the data files under 2ⁿ bytes, and not under half of that

	Partitions list[*partitionTally] `json:"partitions"` // those with the most rows
	MedianRows int64                 `json:"medianRows"`

	// What a compaction would merge, and into how many files.
	SmallFiles      int64 `json:"smallFiles"`
	SmallPartitions int64 `json:"smallPartitions"`
	MergedFiles     int64 `json:"mergedFiles"`

	// Only deletes that apply to a live file are counted, except in Dangling.
	FilesWithDeletes int64 `json:"filesWithDeletes"`
	Positions        int64 `json:"positions"`
	Keys             int64 `json:"keys"`
	Dangling         int64 `json:"dangling"`
}

type partitionTally struct {
	Partition []namedValue `json:"partition"`
	Spec      int          `json:"spec"`
	Search    string       `json:"search,omitempty"` // that finds its files
	tally

	key               string
	first             *iceberg.Entry // until the survey is done
	small, smallBytes int64
}

// A namedValue has a nil value for null.
type namedValue struct {
	Name  string  `json:"name"`
	Value *string `json:"value"`
}

func partitionOf(e *iceberg.Entry) []namedValue {
	values := []namedValue{}
	for i, v := range e.Partition {
		if f := e.Spec.Fields[i]; f.Transform.Kind != iceberg.Void && !iceberg.IsUnrecorded(v) {
			values = append(values, namedValue{f.Name, partitionValue(f, v)})
		}
	}
	return values
}

func partitionValue(f iceberg.PartitionField, v any) *string {
	if v == nil {
		return nil
	}
	return new(shorten(f.Format(v)))
}

func targetFileSize(properties map[string]string) int64 {
	if n, err := strconv.ParseInt(properties["write.target-file-size-bytes"], 10, 64); err == nil && n > 0 {
		return n
	}
	return defaultTargetSize
}

func (v *Survey) examine(p *planned, target int64, filters filterWriter) health {
	h := health{TargetSize: target, Sizes: make([]int64, 64)}
	var partitions []*partitionTally
	byKey := map[string]*partitionTally{}
	var key []byte
	for _, task := range p.Tasks {
		e := task.Data
		key = views.AppendPartitionKey(key[:0], e)
		part := byKey[string(key)]
		if part == nil {
			part = &partitionTally{Partition: partitionOf(e), Spec: e.Spec.ID, key: string(key), first: e}
			byKey[part.key], partitions = part, append(partitions, part)
		}
		part.add(e)
		size := storedBytes(e)
		h.Sizes[bits.Len64(uint64(size))]++
		if size < target-target/4 {
			part.small++
			part.smallBytes = intmath.AddCount(part.smallBytes, size)
		}
		if len(task.Deletes) > 0 {
			h.FilesWithDeletes++
		}
	}

	slices.SortFunc(partitions, func(a, b *partitionTally) int {
		return cmp.Or(cmp.Compare(b.Rows, a.Rows), cmp.Compare(a.key, b.key))
	})
	for _, part := range partitions {
		h.Partitions.add(maxPartitions, func() *partitionTally {
			part.Search, part.first = strings.Join(filters.partition(part.first), " "), nil
			return part
		})
		if part.small >= minSmallFiles {
			h.SmallPartitions++
			h.SmallFiles += part.small
			h.MergedFiles += 1 + (part.smallBytes-1)/target
		}
	}
	if len(partitions) > 0 {
		h.MedianRows = partitions[len(partitions)/2].Rows
	}

	for _, r := range v.reach {
		switch e := r.entry; {
		case r.files.Count == 0:
			h.Dangling++
		case e.Content == iceberg.EqualityDeletes:
			h.Keys = intmath.AddCount(h.Keys, e.RecordCount)
		default:
			h.Positions = intmath.AddCount(h.Positions, e.RecordCount)
		}
	}
	return h
}
