package history

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/parallel"
	"github.com/bergfs/bergfs/storage"
)

// Earlier metadata files are read from the newest back, until a limit is reached.
const (
	maxEarlierFiles  = 100 // as many as writers log by default
	maxEarlierBytes  = 128 << 20
	maxEarlierFile   = 32 << 20
	earlierFilesStep = 8 // are read at once
)

// An Evolution is how a table's schema and partition spec have changed, oldest first.
//
// Iceberg dates neither, and a change that is undone reuses the old id. Both show
// only in the earlier metadata files and, for schemas, in the snapshots.
type Evolution struct {
	Schemas []Step[*iceberg.Schema]
	Specs   []Step[*iceberg.PartitionSpec]

	Unread int   // of the files in the metadata log
	Err    error // that ended the reading; a file that has been deleted is none
}

// A Step is a schema or a spec that became the current one, at some time from
// Earliest to Latest. They are equal if the time is known, and Earliest may be zero.
type Step[T any] struct {
	To               T
	Earliest, Latest time.Time
}

// A sighting is evidence that a schema or a spec was current at some time.
type sighting struct {
	time    time.Time
	current int  // its id
	highest int  // no higher id is known to have existed
	isFile  bool // and so none did
	isNext  bool // no commit lies between the sighting before and this one
}

// A record collects what is known of either schemas or specs.
type record[T any] struct {
	byID      map[int]T
	sightings []sighting // newest first
}

// see notes a metadata file. A newer file's definition of an id stands.
func (r *record[T]) see(s sighting, all []T, id func(T) int) {
	s.highest = s.current
	for _, item := range all {
		if _, known := r.byID[id(item)]; !known {
			r.byID[id(item)] = item
		}
		s.highest = max(s.highest, id(item))
	}
	r.sightings = append(r.sightings, s)
}

// EvolutionOf reads what it can of the table's earlier metadata files.
func EvolutionOf(ctx context.Context, t *iceberg.Table) *Evolution {
	schemas := record[*iceberg.Schema]{byID: map[int]*iceberg.Schema{}}
	specs := record[*iceberg.PartitionSpec]{byID: map[int]*iceberg.PartitionSpec{}}
	log := t.MetadataLog()
	e := &Evolution{Unread: len(log)}
	oldest, adjacent := t.LastUpdated, false
	see := func(m *iceberg.Metadata) {
		if m == nil {
			adjacent = false
			return
		}
		if last := len(schemas.sightings) - 1; adjacent {
			schemas.sightings[last].isNext, specs.sightings[last].isNext = true, true
		}
		schemas.see(sighting{time: m.LastUpdated, current: m.CurrentSchemaID, isFile: true}, m.Schemas, func(s *iceberg.Schema) int { return s.ID })
		specs.see(sighting{time: m.LastUpdated, current: m.DefaultSpecID, isFile: true}, m.Specs, func(s *iceberg.PartitionSpec) int { return s.ID })
		oldest, adjacent = m.LastUpdated, true
	}
	see(t.Metadata)
	e.Err = eachEarlier(ctx, t, log, see)
	e.Unread -= len(schemas.sightings) - 1

	newestFirst := func(a, b *iceberg.Snapshot) int { return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(b.Seq, a.Seq)) }
	for _, s := range slices.SortedFunc(slices.Values(t.Snapshots), newestFirst) {
		if s.SchemaID != nil && s.Time.Before(oldest) {
			schemas.sightings = append(schemas.sightings, sighting{time: s.Time, current: *s.SchemaID, highest: *s.SchemaID})
		}
	}
	e.Schemas, e.Specs = schemas.steps(), specs.steps()
	return e
}

// eachEarlier calls see with the files of a log, newest first, and with nil for one that is gone.
func eachEarlier(ctx context.Context, t *iceberg.Table, log []string, see func(*iceberg.Metadata)) error {
	log = slices.Clone(log[max(0, len(log)-maxEarlierFiles):])
	slices.Reverse(log)
	size := 0
	for locations := range slices.Chunk(log, earlierFilesStep) {
		files := make([]*iceberg.Metadata, len(locations))
		err := parallel.For(ctx, len(files), len(files), func(ctx context.Context, i int) (err error) {
			files[i], err = readEarlier(ctx, t, locations[i])
			return err
		})
		if err != nil {
			return err
		}
		for _, m := range files {
			if see(m); m != nil {
				size += len(m.JSON)
			}
		}
		if size >= maxEarlierBytes {
			break
		}
	}
	return nil
}

// readEarlier returns nil if the file is gone, or something else has taken its place.
func readEarlier(ctx context.Context, t *iceberg.Table, location string) (*iceberg.Metadata, error) {
	data, err := storage.ReadAll(ctx, t.Store, location, maxEarlierFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if m, err := iceberg.ParseMetadata(data); err == nil && m.UUID == t.UUID {
		return m, nil
	}
	return nil, nil
}

// steps explains the sightings. Ids are given out in order, so one that was
// never seen had its turn before the first sighting that knows a higher one.
func (r *record[T]) steps() (steps []Step[T]) {
	var (
		unused   = slices.Sorted(maps.Keys(r.byID))
		before   sighting
		lastFile time.Time
		current  int
	)
	for _, s := range slices.Backward(r.sightings) {
		if _, known := r.byID[s.current]; !known {
			continue
		}
		step := func(id int) {
			earliest := lastFile
			switch {
			case s.isNext:
				earliest = s.time
			case id == s.current && id != before.current:
				earliest = before.time
			}
			if earliest.After(s.time) { // The writers' clocks disagree.
				earliest = time.Time{}
			}
			steps, current = append(steps, Step[T]{r.byID[id], earliest, s.time}), id
		}
		for ; len(unused) > 0 && unused[0] <= s.highest; unused = unused[1:] {
			step(unused[0])
		}
		if current != s.current {
			step(s.current)
		}
		if before = s; s.isFile {
			lastFile = s.time
		}
	}
	return steps
}
