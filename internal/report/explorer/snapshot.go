package explorer

import (
	"context"
	"strings"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/secret"
	"github.com/bergfs/bergfs/internal/table"
)

// maxManifests is how many data manifests are shown, and how many of deletes.
const maxManifests = 2000

// A snapshot is the part of that name. It has the last three only if all of its
// manifests could be read.
type snapshot struct {
	Summary      [][2]string    `json:"summary"`
	ManifestList string         `json:"manifestList"`
	Manifests    list[manifest] `json:"manifests"`
	NewManifests int            `json:"newManifests"`
	Warnings     []string       `json:"warnings,omitempty"`
	Totals       *tally         `json:"totals,omitempty"`
	Change       *change        `json:"change,omitempty"`
	Health       *health        `json:"health,omitempty"`
}

type manifest struct {
	Index      int              `json:"index"` // in the manifest list
	Name       string           `json:"name"`
	Path       string           `json:"path"`
	Bytes      int64            `json:"bytes"`
	HasDeletes bool             `json:"hasDeletes"`
	Spec       int              `json:"spec"`
	Seq        int64            `json:"seq"`
	AddedBy    string           `json:"addedBy,omitempty"`
	Removed    int64            `json:"removed"` // entries that record a removal
	Ranges     []partitionRange `json:"ranges,omitempty"`
	Totals     *tally           `json:"totals,omitempty"`
}

type partitionRange struct {
	Name    string  `json:"name"`
	Lower   *string `json:"lower"`
	Upper   *string `json:"upper"`
	HasNull bool    `json:"hasNull"`
	Search  string  `json:"search,omitempty"` // that finds the files in the range
}

func (t *Table) snapshot(ctx context.Context, s *iceberg.Snapshot) (*snapshot, error) {
	out := &snapshot{Summary: properties(s.Summary), ManifestList: secret.Locations(s.ManifestList)}
	all, err := t.Manifests(ctx, s)
	if err != nil {
		return out, err
	}
	v, err := t.survey(ctx, s, true)
	if err == nil {
		out.Warnings, out.Totals, out.Change, out.Health = v.warnings, &v.totals, &v.change, &v.health
	}
	out.Manifests.Count = len(all)
	isInline := s.ManifestList == "" // and then nothing records who wrote a manifest
	shown := map[bool]int{}
	for i, m := range all {
		if m.AddedSnapshotID == s.ID && !isInline {
			out.NewManifests++
		}
		if shown[m.Deletes]++; shown[m.Deletes] > maxManifests {
			continue
		}
		item := manifestOf(i, m, t.filters(s))
		if isInline {
			item.AddedBy = ""
		}
		if err == nil {
			item.Totals = &v.manifests[m.Path].totals
		}
		out.Manifests.Items = append(out.Manifests.Items, item)
	}
	return out, err
}

func manifestOf(index int, m table.Manifest, filters filterWriter) manifest {
	out := manifest{
		Index:      index,
		Name:       m.Name,
		Path:       secret.Locations(m.Path),
		Bytes:      max(m.Length, 0),
		HasDeletes: m.Deletes,
		Spec:       m.Spec.ID,
		Seq:        m.Seq,
		AddedBy:    formatID(m.AddedSnapshotID),
		Removed:    max(m.DeletedFiles, 0),
	}
	for i, summary := range m.Partitions {
		f := m.Spec.Fields[i]
		bound := func(b []byte) any {
			if v, ok := iceberg.DecodeBound(f.Type, b); ok && b != nil {
				return v
			}
			return nil
		}
		if lower, upper := bound(summary.Lower), bound(summary.Upper); f.Transform.Kind != iceberg.Void {
			search := strings.Join(filters.between(f, lower, upper), " ")
			out.Ranges = append(out.Ranges, partitionRange{f.Name, partitionValue(f, lower), partitionValue(f, upper), summary.ContainsNull, search})
		}
	}
	return out
}
