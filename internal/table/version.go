package table

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/catalog"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/digest"
)

// expiryMemory is how long an id is known to have expired.
const expiryMemory = time.Hour

// A Version is one state of a table's metadata. Keep a [Scan] rather than a
// Version, or the metadata of every commit stays in memory.
type Version struct {
	*catalog.Table

	// Refs has a scan for each branch and tag, and always one for main.
	Refs map[Ref]*Scan

	// Digest returns a hash of the metadata's JSON.
	Digest func() digest.Digest

	reader    *reader
	sortedLog func() []iceberg.LogEntry
	expired   map[int64]time.Time // snapshots that an earlier version had, and when they went
}

// newVersion returns the version that follows previous, which may be nil.
func (t *Table) newVersion(loaded *catalog.Table, previous *Version) *Version {
	if next := newReader(t.source, loaded.Table); t.reader == nil || t.reader.digest != next.digest {
		t.reader = next
	} else {
		t.reader.advance(loaded.Table)
	}
	v := &Version{
		Table:     loaded,
		Digest:    sync.OnceValue(func() digest.Digest { return digest.Of(loaded.JSON) }),
		reader:    t.reader,
		sortedLog: sync.OnceValue(func() []iceberg.LogEntry { return SortLog(loaded.SnapshotLog) }),
	}
	v.Refs = v.scanRefs()
	if previous != nil && previous.UUID == loaded.UUID {
		v.expired = expiredSince(previous, loaded.Metadata)
	}
	// It counts for as long as anything holds on to it.
	runtime.AddCleanup(v.Metadata, func(refund func()) { refund() }, t.source.Cache.Charge(v.footprint()))
	return v
}

func (v *Version) footprint() int64 { return metadataGrowth * int64(len(v.JSON)) }

// expiredSince returns the snapshots that a table has lost lately, given its version before next.
func expiredSince(before *Version, next *iceberg.Metadata) map[int64]time.Time {
	expired := map[int64]time.Time{}
	for id, when := range before.expired {
		if time.Since(when) < expiryMemory {
			expired[id] = when
		}
	}
	for _, s := range before.Snapshots {
		if next.Snapshot(s.ID) == nil {
			expired[s.ID] = time.Now()
		}
	}
	return expired
}

// StatisticsFiles returns a snapshot's Puffin files and partition statistics files.
func (v *Version) StatisticsFiles(ctx context.Context, snapshotID int64) (puffin, partition []iceberg.StatisticsFile, err error) {
	type key digest.Digest
	type bySnapshot = map[int64][]iceberg.StatisticsFile
	all, err := cache.Memo(ctx, v.reader.source.Cache, key(v.Digest()), func(context.Context) (all [2]bySnapshot, size int64, _ error) {
		const overhead = 192 // for each file
		all[0], all[1] = v.Statistics()
		for _, kind := range all {
			for _, files := range kind {
				for _, f := range files {
					size += int64(overhead + len(f.Path) + len(f.KeyMetadata))
				}
			}
		}
		return all, overhead + size, nil
	})
	return all[0][snapshotID], all[1][snapshotID], err
}
