package history

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/storage"
)

// A pastStore has a table whose metadata file n is named n, and was written at n+1 milliseconds.
type pastStore struct {
	storage.Store
	current   []int // the schema of each file
	snapshots []int // the files that added one
	gone      []int
	refused   bool
	opened    atomic.Int64
}

func (s *pastStore) document(n int) []byte {
	var schemas, log, snapshots []string
	for id := range slices.Max(s.current[:n+1]) + 1 {
		schemas = append(schemas, fmt.Sprintf(`{"type": "struct", "schema-id": %d, "fields": [{"id": 1, "name": "c%[1]d", "type": "int", "required": false}]}`, id))
	}
	for i := range n + 1 {
		if i < n {
			log = append(log, fmt.Sprintf(`{"metadata-file": "%d"}`, i))
		}
		if slices.Contains(s.snapshots, i) {
			snapshots = append(snapshots, fmt.Sprintf(`{"snapshot-id": %d, "timestamp-ms": %[1]d, "schema-id": %d, "manifest-list": "l"}`, i+1, s.current[i]))
		}
	}
	return fmt.Appendf(nil, `{"format-version": 2, "last-updated-ms": %d, "current-schema-id": %d, "schemas": [%s], "metadata-log": [%s], "snapshots": [%s],
		"partition-specs": [{"spec-id": 0, "fields": []}]}`, n+1, s.current[n], strings.Join(schemas, ","), strings.Join(log, ","), strings.Join(snapshots, ","))
}

func (s *pastStore) Open(_ context.Context, location string) (storage.Object, error) {
	s.opened.Add(1)
	n, _ := strconv.Atoi(location)
	switch {
	case s.refused:
		return nil, fs.ErrPermission
	case slices.Contains(s.gone, n):
		return nil, fs.ErrNotExist
	}
	return storage.Bytes(s.document(n)), nil
}

func (s *pastStore) evolution(t *testing.T) *Evolution {
	m, err := iceberg.ParseMetadata(s.document(len(s.current) - 1))
	if err != nil {
		t.Fatal(err)
	}
	return EvolutionOf(t.Context(), &iceberg.Table{Metadata: m, Store: s})
}

func TestEvolutionDatesWhatItCan(t *testing.T) {
	for name, c := range map[string]struct {
		store *pastStore
		want  string // each schema, with its earliest and latest time
	}{
		"every file":            {&pastStore{current: []int{0, 0, 1, 1, 0}}, "0:..1 1:3..3 0:5..5"},
		"two in one commit":     {&pastStore{current: []int{0, 2}}, "0:..1 1:2..2 2:2..2"},
		"a gap":                 {&pastStore{current: []int{0, 0, 1, 1}, gone: []int{1, 2}}, "0:..1 1:1..4"},
		"a revert within a gap": {&pastStore{current: []int{0, 1, 0, 0}, gone: []int{1, 2}}, "0:..1 1:1..4 0:1..4"},
		"only snapshots":        {&pastStore{current: []int{0, 1, 1, 1}, snapshots: []int{0, 2}, gone: []int{0, 1, 2}}, "0:..1 1:1..3"},
		"after an expiry":       {&pastStore{current: []int{0, 1, 1, 1}, snapshots: []int{2}, gone: []int{0, 1, 2}}, "0:..3 1:..3"},
		"a revert before a snapshot": {
			&pastStore{current: []int{0, 1, 0, 0, 0}, snapshots: []int{3}, gone: []int{0, 1, 2, 3}}, "0:..4 1:..5 0:..5",
		},
	} {
		e := c.store.evolution(t)
		var got []string
		for _, s := range e.Schemas {
			earliest := ""
			if !s.Earliest.IsZero() {
				earliest = strconv.FormatInt(s.Earliest.UnixMilli(), 10)
			}
			got = append(got, fmt.Sprintf("%d:%s..%d", s.To.ID, earliest, s.Latest.UnixMilli()))
		}
		if strings.Join(got, " ") != c.want || e.Unread != len(c.store.gone) || e.Err != nil {
			t.Errorf("%s: got %v with %d unread and %v, want %s", name, got, e.Unread, e.Err, c.want)
		}
	}
}

func TestEvolutionReadsFewFiles(t *testing.T) {
	long := &pastStore{current: make([]int, maxEarlierFiles+21)}
	if e := long.evolution(t); long.opened.Load() != maxEarlierFiles || e.Unread != 20 {
		t.Errorf("opened %d files, and left %d", long.opened.Load(), e.Unread)
	}
	refusing := &pastStore{current: long.current, refused: true}
	if e := refusing.evolution(t); refusing.opened.Load() > earlierFilesStep || e.Err == nil || len(e.Schemas) != 1 {
		t.Errorf("opened %d files, and got %+v", refusing.opened.Load(), e)
	}
}
