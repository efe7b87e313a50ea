package snapshotfs

import (
	"errors"
	"strings"
	"testing"
)

// Whatever is typed below a sound table names a node that works, or is refused as a name.
func FuzzPath(f *testing.F) {
	for _, path := range []string{
		"as-of/2024-03-03 12%3A00+01:00", "as-of/1709460000000/where/region.in.eu,us",
		"changes/launch..audit/added", "changes/0.." + firstAppend + "/summary.json",
		"tags/launch/where/amount.gt.1e1/where/status.is.notnull", "branches/main/with-lineage",
		"metadata/snapshots/" + positionDeletes + "/manifests/../files.json", "../events/current//.",
	} {
		f.Add(path)
	}
	m := newLake(f).mount(alwaysFresh)
	f.Fuzz(func(t *testing.T, path string) {
		n, err := m.Walk(t.Context(), "db/orders/"+path)
		if err != nil {
			if !errors.Is(err, ErrNoEntry) && !errors.Is(err, ErrBadName) {
				t.Error(err)
			}
			return
		}
		dir, ok := n.(Dir)
		if !ok {
			return
		}
		for _, e := range must(dir.List(t.Context()))(t) {
			if _, err := dir.Lookup(t.Context(), e.Name); err != nil || len(e.Name) > 255 || strings.ContainsAny(e.Name, "/\x00") {
				t.Errorf("%q lists %q: %v", path, e.Name, err)
			}
		}
	})
}
