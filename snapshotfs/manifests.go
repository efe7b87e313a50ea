package snapshotfs

import (
	"context"
	"runtime"
	"strconv"
	"sync/atomic"
	"unsafe"
	"weak"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/names"
	"github.com/bergfs/bergfs/internal/views"
)

// A manifestKey is a manifest with all that its entries inherit, or are
// checked against, from the list that names it.
type manifestKey struct {
	Shape                       digest
	Path, Columns               string
	Length                      int64
	Spec                        int
	Deletes, Encrypted          bool
	Seq, SnapshotID, FirstRowID int64
	Added, Existing, Deleted    int64
}

func (s *shape) manifestKey(m iceberg.ManifestFile, keep iceberg.Columns) manifestKey {
	return manifestKey{
		s.digest, m.Path, keep.Key(), m.Length, m.Spec.ID, m.Deletes, m.Key != nil,
		m.Seq, m.AddedSnapshotID, m.FirstRowID, m.AddedFiles, m.ExistingFiles, m.DeletedFiles,
	}
}

// A manifestReader reads the manifests of one plan.
type manifestReader struct {
	shape *shape
	added atomic.Int64 // bytes of memory, of those that had to be parsed
}

func (r *manifestReader) read(ctx context.Context, m iceberg.ManifestFile, keep iceberg.Columns) (*iceberg.Manifest, error) {
	s, c, key := r.shape, r.shape.tree.cache, r.shape.manifestKey(m, keep)
	return cache.Memo(ctx, c, key, func(ctx context.Context) (*iceberg.Manifest, int64, error) {
		if manifest := s.recall(key); manifest != nil {
			return manifest, manifest.Footprint(), nil
		}
		manifest, err := s.table().ReadManifest(ctx, m, keep)
		if err != nil {
			return nil, 0, err
		}
		s.remember(key, manifest)
		size := manifest.Footprint()
		// A large plan does not fit beside a huge listing with which it shares little.
		if r.added.Add(size) > max(c.MemoryBytes()/8, minLargePlan) {
			c.DropOversize()
		}
		return manifest, size, nil
	})
}

// minLargePlan keeps small plans from costing a listing under a tiny budget.
const minLargePlan = 8 << 20

// A parsedManifest finds a manifest's entries for as long as a listing points at
// any of them. The cache may have dropped the manifest long before, and parsing
// it again for the next snapshot would double the memory of a large table.
type parsedManifest struct {
	first     weak.Pointer[iceberg.Entry]
	count     int
	sizeBytes int64
}

func (s *shape) remember(key manifestKey, m *iceberg.Manifest) {
	if len(m.Entries) == 0 {
		return
	}
	parsed := parsedManifest{weak.Make(&m.Entries[0]), len(m.Entries), m.SizeBytes}
	s.parsed.Store(key, parsed)
	// Weakly, since the shape leads to the cache, and the cache to the entries.
	runtime.AddCleanup(&m.Entries[0], func(owner weak.Pointer[shape]) {
		if s := owner.Value(); s != nil {
			s.parsed.CompareAndDelete(key, parsed)
		}
	}, weak.Make(s))
}

// recall returns a manifest that is still in memory, or nil.
func (s *shape) recall(key manifestKey) *iceberg.Manifest {
	found, _ := s.parsed.Load(key)
	parsed, _ := found.(parsedManifest)
	first := parsed.first.Value()
	if first == nil {
		return nil
	}
	return &iceberg.Manifest{Entries: unsafe.Slice(first, parsed.count), SizeBytes: parsed.sizeBytes}
}

// A manifestList is a snapshot's manifests, in its order, each with a name.
type manifestList struct {
	manifests []views.NamedManifest
	byName    map[string]int
}

func (s *shape) manifestList(ctx context.Context, snapshot *iceberg.Snapshot) (*manifestList, error) {
	type key struct{ shape, snapshot digest }
	return cache.Memo(ctx, s.tree.cache, key{s.digest, snapshotDigest(snapshot)}, func(ctx context.Context) (*manifestList, int64, error) {
		manifests, err := s.table().ManifestList(ctx, snapshot)
		if err != nil {
			return nil, 0, err
		}
		list := &manifestList{byName: map[string]int{}}
		size := 0
		for i, m := range manifests {
			// Base names need not be unique, and a list may name a manifest twice.
			name := names.Manifest(m.Path, "")
			if _, taken := list.byName[name]; taken {
				name = names.Manifest(m.Path, "%~"+strconv.Itoa(i))
			}
			list.byName[name] = i
			list.manifests = append(list.manifests, views.NamedManifest{Name: name, ManifestFile: m})
			size += int(unsafe.Sizeof(m)) + 2*len(name) + len(m.Path)
			for _, p := range m.Partitions {
				size += int(unsafe.Sizeof(p)) + len(p.Lower) + len(p.Upper)
			}
		}
		return list, int64(size), nil
	})
}
