package explorer

import (
	"context"
	"slices"
	"sync"
	"unsafe"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/intmath"
	"github.com/bergfs/bergfs/internal/base/secret"
	"github.com/bergfs/bergfs/internal/report/views"
	"github.com/bergfs/bergfs/internal/table"
)

// A Survey is what reading all of a snapshot's manifests tells. It keeps no
// entry of a data file, so it is far smaller than a listing.
type Survey struct {
	manifests map[string]*manifestSurvey // by path
	reach     map[fileKey]*reach         // of each live delete file
	warnings  []string
	totals    tally
	change    change
	health    health

	parentFailed bool // to be read, which may not last
	entryBytes   int  // of the delete files' entries
}

// A manifestSurvey has its slices by position among the manifest's live entries.
type manifestSurvey struct {
	name    string
	totals  tally
	added   []bool             // by the snapshot's commit; nil if none is
	deletes [][]*iceberg.Entry // that apply to each data file; nil if none does
	copies  []int              // each data file's [iceberg.Task.Copy]; nil if all are 0
}

// A tally counts live files.
type tally struct {
	DataFiles   int64 `json:"dataFiles"`
	Rows        int64 `json:"rows"`
	DataBytes   int64 `json:"dataBytes"`
	DeleteFiles int64 `json:"deleteFiles"`
	Deletes     int64 `json:"deletes"`
	DeleteBytes int64 `json:"deleteBytes"`
}

func (t *tally) add(e *iceberg.Entry) {
	if e.Content == iceberg.Data {
		t.DataFiles++
		t.Rows = intmath.AddCount(t.Rows, e.RecordCount)
		t.DataBytes = intmath.AddCount(t.DataBytes, storedBytes(e))
	} else {
		t.DeleteFiles++
		t.Deletes = intmath.AddCount(t.Deletes, e.RecordCount)
		t.DeleteBytes = intmath.AddCount(t.DeleteBytes, storedBytes(e))
	}
}

// storedBytes gives a deletion vector only its own share of a Puffin file.
func storedBytes(e *iceberg.Entry) int64 {
	if e.Format == iceberg.Puffin && e.Delete != nil {
		return max(e.Delete.ContentSize, 0)
	}
	return max(e.SizeBytes, 0)
}

// A link leads to a file in the tree, unless it has no manifest.
type link struct {
	Manifest string `json:"manifest,omitempty"`
	Position int    `json:"position"`
	Path     string `json:"path"`
	Kind     string `json:"kind"`
	Rows     int64  `json:"rows"`
	// OneFile says that all of a delete's records are for one data file.
	OneFile bool `json:"oneFile,omitempty"`
}

func linkTo(e *iceberg.Entry, manifest string, position int) link {
	return link{manifest, position, secret.Locations(e.Path), kindOf(e), e.RecordCount, e.Delete != nil && e.Target() != ""}
}

func kindOf(e *iceberg.Entry) string {
	if e.Content == iceberg.Data {
		return "data"
	}
	return views.DeleteKind(e)
}

// A planned is a snapshot with all of its manifests read.
type planned struct {
	*iceberg.Snapshot
	*iceberg.Plan
	list    []table.Manifest           // each path once
	entries map[string][]iceberg.Entry // the live ones, by their manifest's path
}

// plan with a filter reads only the manifests that may have files that pass.
func (t *Table) plan(ctx context.Context, s *iceberg.Snapshot, filter []iceberg.Predicate) (*planned, error) {
	list, err := t.Manifests(ctx, s)
	if err != nil {
		return nil, err
	}
	p := &planned{Snapshot: s, list: distinct(list), entries: make(map[string][]iceberg.Entry, len(list))}
	// The plan's tasks point into the very manifests that the planner read.
	var mu sync.Mutex
	planner := t.Planner()
	planner.Filter = filter
	read := planner.ReadManifest
	planner.ReadManifest = func(ctx context.Context, m iceberg.ManifestFile, keep iceberg.Columns) (*iceberg.Manifest, error) {
		manifest, err := read(ctx, m, keep)
		if err == nil {
			mu.Lock()
			defer mu.Unlock()
			p.entries[m.Path] = manifest.Entries
		}
		return manifest, err
	}
	p.Plan, err = planner.Plan(ctx, s)
	return p, err
}

// distinct drops the repeats from a list that names a manifest twice.
func distinct(list []table.Manifest) []table.Manifest {
	seen := make(map[string]bool, len(list))
	return slices.DeleteFunc(slices.Clone(list), func(m table.Manifest) bool {
		repeated := seen[m.Path]
		seen[m.Path] = true
		return repeated
	})
}

// survey with retry has another go at a parent that could not be read before.
func (t *Table) survey(ctx context.Context, s *iceberg.Snapshot, retry bool) (*Survey, error) {
	keep := func(v *Survey) bool { return !retry || !v.parentFailed }
	return t.Remember(ctx, s, keep, func(ctx context.Context) (*Survey, error) {
		p, err := t.plan(ctx, s, nil)
		if err != nil {
			return nil, err
		}
		v := &Survey{manifests: make(map[string]*manifestSurvey, len(p.list))}
		for _, text := range p.Warnings {
			v.warnings = append(v.warnings, secret.Locations(text))
		}
		for _, m := range p.list {
			ms, entries := &manifestSurvey{name: m.Name}, p.entries[m.Path]
			for i := range entries {
				ms.totals.add(&entries[i])
				if m.Deletes {
					v.totals.add(&entries[i])
				}
			}
			v.manifests[m.Path] = ms
		}
		for _, task := range p.Tasks { // a data file counts each time that it is listed
			v.totals.add(task.Data)
		}
		v.linkDeletes(p)
		v.health = v.examine(p, targetFileSize(t.Properties), t.filters(s))
		return v, t.compare(ctx, v, p)
	})
}

// Footprint estimates the bytes of memory that v keeps alive.
func (v *Survey) Footprint() int64 {
	const fixed, perManifest, perReach, perValue = 8 << 10, 400, 250, 64
	size := fixed + v.entryBytes + linkBytes(v.change.AddedFiles) + linkBytes(v.change.RemovedFiles)
	for path, m := range v.manifests {
		size += perManifest + len(path) + len(m.name) + len(m.added) + 8*len(m.copies) + len(m.deletes)*int(unsafe.Sizeof([]*iceberg.Entry{}))
	}
	for _, r := range v.reach {
		size += perReach + linkBytes(r.files) + r.lists*int(unsafe.Sizeof(r))
	}
	for _, p := range v.health.Partitions.Items {
		size += 2*len(p.key) + len(p.Search) + perValue*len(p.Partition)
	}
	return int64(size)
}

// linkBytes counts a path for each link to it, and so errs on the high side.
func linkBytes(links list[link]) int {
	size := cap(links.Items) * int(unsafe.Sizeof(link{}))
	for _, l := range links.Items {
		size += len(l.Path)
	}
	return size
}
