package explorer

import (
	"context"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/parallel"
)

const (
	// maxChangedFiles is how many of the files that a commit added or removed are named.
	maxChangedFiles = 50

	parallelManifests = 16
)

// A change is what a commit did to files. It is not taken from the snapshot's
// summary, which writers leave out or get wrong.
type change struct {
	Effect       effect     `json:"effect"`
	Added        tally      `json:"added"`
	Removed      tally      `json:"removed"`
	Reused       tally      `json:"reused"`
	AddedFiles   list[link] `json:"addedFiles"`
	RemovedFiles list[link] `json:"removedFiles"`
	// Compared says that the parent was read. If not, the entries' own marks were.
	Compared bool `json:"compared"`
}

// A fileKey tells apart the deletion vectors of one Puffin file.
type fileKey struct {
	path   string
	offset int64
}

func keyOf(e *iceberg.Entry) fileKey {
	if e.Delete != nil {
		return fileKey{e.Path, e.Delete.ContentOffset}
	}
	return fileKey{path: e.Path}
}

// compare works out v.change, and marks the files that the commit added.
func (t *Table) compare(ctx context.Context, v *Survey, p *planned) error {
	var added, removed []*iceberg.Entry
	var err error
	if shared, rest, ok := t.parentFiles(ctx, p); ok {
		added, removed = v.compareWithParent(p, shared, rest)
	} else {
		v.parentFailed = t.parentOf(p.Snapshot) != nil
		added = v.markAdded(p, func(e *iceberg.Entry) bool { return e.SnapshotID == p.ID })
		removed, err = t.markedAsRemoved(ctx, p)
	}
	for _, e := range removed {
		v.change.Removed.add(e)
		v.change.RemovedFiles.add(maxChangedFiles, func() link { return linkTo(e, "", 0) })
	}
	v.change.Effect = v.countRecords(added, removed).effect(p.Operation)
	return err
}

func (t *Table) markedAsRemoved(ctx context.Context, p *planned) (removed []*iceberg.Entry, _ error) {
	for _, m := range p.list {
		if m.AddedSnapshotID != p.ID || m.DeletedFiles == 0 {
			continue
		}
		for e, err := range t.Entries(ctx, m.ManifestFile, iceberg.Columns{}) {
			if err != nil {
				return nil, err
			}
			if e.Status == iceberg.Deleted && e.SnapshotID == p.ID {
				removed = append(removed, &e)
			}
		}
	}
	return removed, ctx.Err() // which is no reason to remember that the parent cannot be read
}

// parentOf is nil if s has no parent, or that has expired.
func (t *Table) parentOf(s *iceberg.Snapshot) *iceberg.Snapshot {
	if s.ParentID == nil {
		return nil
	}
	return t.Snapshot(*s.ParentID)
}

// parentFiles returns the paths of the manifests that p has from its parent, and
// the live entries of the parent's others. The parent may be gone or damaged.
func (t *Table) parentFiles(ctx context.Context, p *planned) (shared map[string]bool, rest [][]iceberg.Entry, ok bool) {
	parent := t.parentOf(p.Snapshot)
	if parent == nil {
		return nil, nil, false
	}
	list, err := t.Manifests(ctx, parent)
	if err != nil {
		return nil, nil, false
	}
	list = distinct(list)
	shared, rest = map[string]bool{}, make([][]iceberg.Entry, len(list))
	for _, m := range list {
		_, shared[m.Path] = p.entries[m.Path]
	}
	read := t.Planner().ReadManifest
	err = parallel.For(ctx, len(list), parallelManifests, func(ctx context.Context, i int) error {
		if shared[list[i].Path] {
			return nil
		}
		m, err := read(ctx, list[i].ManifestFile, iceberg.Columns{})
		if err == nil {
			rest[i] = m.Entries
		}
		return err
	})
	return shared, rest, err == nil
}

func (v *Survey) compareWithParent(p *planned, shared map[string]bool, rest [][]iceberg.Entry) (added, removed []*iceberg.Entry) {
	unmatched := map[fileKey]int{} // a file may be listed more than once
	for _, entries := range rest {
		for i := range entries {
			unmatched[keyOf(&entries[i])]++
		}
	}
	added = v.markAdded(p, func(e *iceberg.Entry) bool {
		if shared[e.Manifest.Path] {
			return false
		}
		unmatched[keyOf(e)]--
		return unmatched[keyOf(e)] < 0
	})
	for _, entries := range rest {
		for i := range entries {
			if key := keyOf(&entries[i]); unmatched[key] > 0 {
				unmatched[key]--
				removed = append(removed, &entries[i])
			}
		}
	}
	v.change.Compared = true
	return added, removed
}

func (v *Survey) markAdded(p *planned, isAdded func(*iceberg.Entry) bool) (added []*iceberg.Entry) {
	for _, m := range p.list {
		ms, entries := v.manifests[m.Path], p.entries[m.Path]
		for i := range entries {
			e := &entries[i]
			if !isAdded(e) {
				v.change.Reused.add(e)
				continue
			}
			if ms.added == nil {
				ms.added = make([]bool, len(entries))
			}
			ms.added[i], added = true, append(added, e)
			v.change.Added.add(e)
			v.change.AddedFiles.add(maxChangedFiles, func() link { return linkTo(e, ms.name, i) })
		}
	}
	return added
}
