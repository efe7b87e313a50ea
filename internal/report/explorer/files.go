package explorer

import (
	"context"
	"strings"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/secret"
	"github.com/bergfs/bergfs/internal/report/views"
)

const (
	// pageSize is the number of files in a part. The page has it too.
	pageSize = 100

	// maxStats is how many columns of a file have their statistics shown.
	// Iceberg's writers record a hundred by default.
	maxStats = 100
)

// A page is the part "files". A manifest's live entries are numbered first, so
// that a plan can tell their positions, and those that record a removal follow.
type page struct {
	Files []file `json:"files"`
	More  bool   `json:"more"`
}

type file struct {
	Kind      string         `json:"kind"`
	Path      string         `json:"path"`
	Name      string         `json:"name,omitempty"` // in the snapshot's directory
	Format    iceberg.Format `json:"format"`
	Added     bool           `json:"added,omitempty"`
	Removed   bool           `json:"removed,omitempty"`
	By        string         `json:"by"` // the snapshot that added or removed it
	Seq       int64          `json:"seq"`
	Partition []namedValue   `json:"partition"`
	Search    string         `json:"search,omitempty"` // that finds the files of its partition
	Rows      int64          `json:"rows"`
	Bytes     int64          `json:"bytes"`
	Keys      []string       `json:"keys,omitempty"`
	Stats     list[stats]    `json:"stats"`
	// Links is the deletes of a data file, or the data files of a delete. It is
	// nil if that is not known, since some manifest could not be read.
	Links *list[link] `json:"links,omitempty"`
}

type stats struct {
	Column string  `json:"column"`
	Lower  *string `json:"lower"`
	Upper  *string `json:"upper"`
	Nulls  int64   `json:"nulls"` // -1 if not recorded
}

func (t *Table) files(ctx context.Context, s *iceberg.Snapshot, index, number int) (*page, error) {
	all, err := t.Manifests(ctx, s)
	if err != nil {
		return nil, err
	}
	if index >= len(all) {
		return nil, fault.Errorf("snapshot %d has only %d manifests", s.ID, len(all)).WithRemedy("reload the page")
	}
	first := number * pageSize
	entries, more, err := t.readPage(ctx, all[index].ManifestFile, first)
	if err != nil {
		return nil, err
	}
	v, _ := t.survey(ctx, s, false) // The part "snapshot" has the error. This manifest is sound.
	columns := views.NewColumns(t.Metadata, t.SchemaOf(s))
	out := &page{Files: make([]file, len(entries)), More: more}
	for i := range entries {
		e := &entries[i]
		out.Files[i] = fileOf(e, columns)
		out.Files[i].Search = strings.Join(t.filters(s).partition(e), " ")
		if v != nil && e.Status != iceberg.Deleted {
			t.relate(&out.Files[i], e, s, v, first+i)
		}
	}
	return out, ctx.Err()
}

// readPage returns the entries from position first on, and whether more follow.
func (t *Table) readPage(ctx context.Context, m iceberg.ManifestFile, first int) (entries []iceberg.Entry, more bool, err error) {
	position := 0
	for _, removals := range []bool{false, true} {
		passedOver := false
		for e, err := range t.Entries(ctx, m, iceberg.Columns{All: true}) {
			switch {
			case err != nil:
				return nil, false, err
			case (e.Status == iceberg.Deleted) != removals:
				passedOver = true
				continue
			case position == first+pageSize:
				return entries, true, nil
			case position >= first:
				entries = append(entries, e)
			}
			position++
		}
		if !passedOver {
			break
		}
	}
	return entries, false, nil
}

func fileOf(e *iceberg.Entry, columns *views.Columns) file {
	f := file{
		Kind:      kindOf(e),
		Path:      secret.Locations(e.Path),
		Format:    e.Format,
		Removed:   e.Status == iceberg.Deleted,
		By:        formatID(e.SnapshotID),
		Seq:       e.Seq,
		Partition: partitionOf(e),
		Rows:      e.RecordCount,
		Bytes:     storedBytes(e),
		Keys:      columns.Equality(e),
	}
	for _, s := range e.Stats {
		bound := func(b []byte) *string {
			if text := columns.Bound(s.ID, b); text != nil {
				return new(shorten(*text))
			}
			return nil
		}
		f.Stats.add(maxStats, func() stats { return stats{columns.Name(s.ID), bound(s.Lower), bound(s.Upper), s.Nulls} })
	}
	return f
}

// relate adds to a live file what only the whole snapshot tells.
func (t *Table) relate(f *file, e *iceberg.Entry, s *iceberg.Snapshot, v *Survey, position int) {
	ms := v.manifests[e.Manifest.Path]
	f.Added = position < len(ms.added) && ms.added[position]
	if e.Content != iceberg.Data {
		if r := v.reach[keyOf(e)]; r != nil {
			f.Links = &r.files
		}
		return
	}
	task := iceberg.Task{Data: e}
	if position < len(ms.deletes) {
		task.Deletes = ms.deletes[position]
	}
	if position < len(ms.copies) {
		task.Copy = ms.copies[position]
	}
	f.Name, f.Links = t.FileName(s, task), &list[link]{Count: len(task.Deletes)}
	for _, d := range task.Deletes[:min(len(task.Deletes), maxLinks)] {
		f.Links.Items = append(f.Links.Items, v.reach[keyOf(d)].self)
	}
}
