package table

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/bergfs/bergfs/catalog"
	"github.com/bergfs/bergfs/iceberg"
)

// The explorer has a parser of its own, since its one-file copy has no server
// to ask. e2e/test_explorer_navigation.py gives it the same cases.
func TestRevisionsSharedWithTheExplorer(t *testing.T) {
	var cases struct {
		Now            time.Time
		Metadata       json.RawMessage
		Found, Refused map[string]string
	}
	text, err := os.ReadFile("testdata/revisions.json")
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(text, &cases); err != nil {
		t.Fatal(err)
	}
	m, err := iceberg.ParseMetadata(cases.Metadata)
	if err != nil {
		t.Fatal(err)
	}
	table := &Table{source: newSource(t, 0)}
	r := table.newVersion(&catalog.Table{Table: &iceberg.Table{Metadata: m}}, nil).TypedRevisions(cases.Now)
	for name, want := range cases.Found {
		if s, err := r.Snapshot(name); err != nil || idRevision(s.ID) != want {
			t.Errorf("%s: %+v (%v), want %s", name, s, err, want)
		}
	}
	for name, want := range cases.Refused {
		if _, err := r.Snapshot(name); err == nil || !strings.Contains(strings.ToLower(err.Error()), want) {
			t.Errorf("%s: %v, want %q", name, err, want)
		}
	}
}
