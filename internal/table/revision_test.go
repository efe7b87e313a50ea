package table

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/catalog"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/resolve"
)

var firstCommit = time.Date(2024, time.March, 1, 12, 0, 0, 0, time.UTC)

// A history is the model of a table's commits, of which there is one a day.
type history struct {
	ids     []int64
	parents map[int64]int64 // a first commit has none
	expired map[int64]bool
	refs    map[string]int64
}

func newSource(t testing.TB, memoryBytes int64) *Source {
	c, err := cache.New(cache.Options{Dir: t.TempDir(), MemoryBytes: memoryBytes})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return &Source{Cache: c, Resolver: resolve.New(c, resolve.Lazy)}
}

func (h history) version(source *Source) *Version {
	m := &iceberg.Metadata{Schemas: []*iceberg.Schema{{}}, Refs: map[string]iceberg.Ref{}}
	for i, id := range h.ids {
		s := &iceberg.Snapshot{ID: id, Time: firstCommit.AddDate(0, 0, i)}
		if parent, ok := h.parents[id]; ok {
			s.ParentID = &parent
		}
		if !h.expired[id] {
			m.Snapshots = append(m.Snapshots, s)
		}
		m.SnapshotLog = append(m.SnapshotLog, iceberg.LogEntry{SnapshotID: id, Time: s.Time})
	}
	for name, id := range h.refs {
		m.Refs[name] = iceberg.Ref{SnapshotID: id}
	}
	table := &Table{source: source}
	return table.newVersion(&catalog.Table{Table: &iceberg.Table{Metadata: m}}, nil)
}

// lineage lists a commit and its ancestors, as far as the first that has expired.
func (h history) lineage(id int64) []int64 {
	if parent, ok := h.parents[id]; ok && !h.expired[id] {
		return append([]int64{id}, h.lineage(parent)...)
	}
	return []int64{id}
}

func randomHistory(r *rand.Rand) history {
	h := history{parents: map[int64]int64{}, expired: map[int64]bool{}, refs: map[string]int64{}}
	for range 1 + r.IntN(20) {
		id := r.Int64()
		if n := len(h.ids); n > 0 && r.IntN(15) > 0 {
			h.parents[id] = h.ids[n-1-r.IntN(min(n, 4))]
		}
		h.ids, h.expired[id] = append(h.ids, id), r.IntN(8) == 0
	}
	for _, name := range []string{"main", "v1.2", "fix~1"} {
		id := h.ids[r.IntN(len(h.ids))]
		h.refs[name], h.expired[id] = id, false
	}
	return h
}

// randomRevision returns a name and its snapshot, which is 0 if it must be an error.
func (h history) randomRevision(r *rand.Rand) (name string, id int64) {
	i := r.IntN(len(h.ids))
	id = h.ids[i]
	switch r.IntN(4) {
	case 0:
		name = fmt.Sprint(id)
	case 1:
		name = "@" + firstCommit.AddDate(0, 0, i).Add(time.Hour).Format("2006-01-02T15:04:05.000")
	case 2:
		name, id = Current, h.refs["main"]
	default:
		name = []string{"main", "v1.2", "fix~1"}[r.IntN(3)]
		id = h.refs[name]
	}
	steps := 0
	for range r.IntN(3) {
		n := r.IntN(3)
		if name, steps = name+"~", steps+n; n != 1 || r.IntN(2) == 0 {
			name += fmt.Sprint(n)
		}
	}
	if line := h.lineage(id); steps < len(line) && !h.expired[line[steps]] {
		return name, line[steps]
	}
	return name, 0
}

func (h history) commonAncestor(a, b int64) int64 {
	for _, id := range h.lineage(a) {
		if slices.Contains(h.lineage(b), id) && !h.expired[id] {
			return id
		}
	}
	return 0
}

func idOf(s *Scan) int64 {
	if s.snapshot == nil {
		return 0
	}
	return s.snapshot.ID
}

func TestRevisionsMatchTheModel(t *testing.T) {
	source := newSource(t, 0)
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		h := randomHistory(r)
		v := h.version(source)
		for range 20 {
			aName, a := h.randomRevision(r)
			bName, b := h.randomRevision(r)
			for name, want := range map[string][2]int64{aName + ".." + bName: {a, b}, aName + "..." + bName: {h.commonAncestor(a, b), b}} {
				for _, revisions := range []Revisions{v.Revisions(), v.TypedRevisions(firstCommit)} {
					c, err := revisions.Changes(name)
					switch wantErr := want[0] == 0 || want[1] == 0; {
					case wantErr && (!errors.Is(err, ErrNoEntry) || !fault.HasRemedy(err)):
						t.Fatalf("seed %d: %s: error %v, want a missing entry", seed, name, err)
					case !wantErr && (err != nil || [2]int64{idOf(c.From), idOf(c.To)} != want):
						t.Fatalf("seed %d: %s: %+v (%v), want %d", seed, name, c, err, want)
					}
				}
			}
		}
	}
}

// typedHistory has commits from 1 to 6 March, of which the first two have expired.
func typedHistory(t testing.TB) Revisions {
	return history{
		ids:     []int64{55501, 66601, 12341, 12342, 77701, 88801},
		parents: map[int64]int64{66601: 55501, 12341: 66601, 12342: 12341, 77701: 12342, 88801: 12342},
		expired: map[int64]bool{55501: true, 66601: true},
		refs:    map[string]int64{"main": 77701, "audit": 88801, "audit~1": 12341, "1d": 12341, "a..b": 12342, "fix/eu": 12342, "50%": 12342, "8880": 12342},
	}.version(newSource(t, 0)).TypedRevisions(time.Date(2024, time.March, 7, 1, 0, 0, 0, time.FixedZone("", 2*3600))) // still 6 March in UTC
}

func TestTypedRanges(t *testing.T) {
	r := typedHistory(t)
	for name, want := range map[string][2]int64{
		"main":                      {12342, 77701},
		"7770":                      {12342, 77701},
		"main~":                     {12341, 12342},
		"yesterday..today":          {12342, 77701},
		"Yesterday..now":            {12342, 88801},
		"2d..":                      {12342, 77701},
		"3 days ago..@12h":          {12341, 77701},
		"2024-03-04..2024-03-05":    {12341, 12342},
		"@2024-03-04T13:00+02:00..": {12341, 77701},
		"...audit":                  {12342, 88801},
		"audit...":                  {12342, 77701},
		"0...audit":                 {0, 88801},
		// A ref whose own name fits wins.
		"audit~1..audit~1~0": {12341, 12341},
		"1d..8880":           {12341, 12342},
		"a..b":               {12341, 12342},
		"fix/eu..50%":        {12342, 12342},
	} {
		c, err := r.Changes(name)
		if err != nil || [2]int64{idOf(c.From), idOf(c.To)} != want {
			t.Errorf("%s: %+v (%v), want %d", name, c, err, want)
		}
	}
}

func TestRevisionErrors(t *testing.T) {
	r := typedHistory(t)
	for name, want := range map[string]string{
		"1234":                       "2 snapshot ids: 12341 (2024-03-03T12:00:00Z), 12342 (",
		"77":                         "at least 4 digits of 77701",
		"55501":                      "snapshot 55501 has expired; read a snapshot that remains, of which 12341 is the oldest",
		"6660":                       "snapshot 66601 has expired",
		"99999":                      "it may have expired",
		"1709640000000":              "no snapshot 1709640000000",
		"main~3":                     "main~3 is snapshot 66601, which has expired; the oldest that can be reached is main~2",
		"main~99999999999999999999":  "which has expired",
		"12341":                      "what 12341 changed is no longer known",
		"7d..":                       "the next time that can be read is @2024-03-03T12",
		"@noon":                      "is not a time",
		"MAIN":                       "did you mean main?",
		"HEAD~1":                     "did you mean current?",
		"main^":                      "did you mean main~?",
		"0~1":                        "0 has no commits",
		strings.Repeat("main.", 300): "at most 1024 bytes",
	} {
		if _, err := r.Changes(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: %v, want %q", name, err, want)
		}
	}
	for _, short := range []string{"7770", "today", "2024-03-05", "@today"} {
		if _, err := r.v.Revisions().Resolve(short); err == nil {
			t.Errorf("the tree takes %s", short)
		}
	}
}

func TestParentsInACycle(t *testing.T) {
	r := history{ids: []int64{1, 2, 3}, parents: map[int64]int64{1: 2, 2: 1}}.version(newSource(t, 0)).Revisions()
	for name, want := range map[string]string{"1~2000000000..1": "cycle", "1...3": "no common ancestor", "3~1..3": "is the first commit"} {
		if _, err := r.Changes(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", name, err, want)
		}
	}
}

func TestErasedParentIsNoFirstCommit(t *testing.T) {
	v := history{ids: []int64{1}}.version(newSource(t, 0))
	v.Snapshots[0].Summary = map[string]string{"added-data-files": "1", "total-data-files": "3"}
	if _, err := v.TypedRevisions(firstCommit).Changes("1"); err == nil || !strings.Contains(err.Error(), "has expired") {
		t.Errorf("the changes of a commit that kept older files: %v", err)
	}
}

func FuzzRevisions(f *testing.F) {
	r := typedHistory(f)
	for _, seed := range []string{"main~1..main", "main...audit", "7770~", "@2024-03-05..1d", "a..b..fix/eu", "....", "~", "%..%zz", "9w..@-1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		c, err := r.Changes(name)
		if err != nil {
			if errors.Is(err, ErrNoEntry) == errors.Is(err, ErrBadName) || !fault.HasRemedy(err) {
				t.Fatalf("%q: %v lacks a kind or a remedy", name, err)
			}
			return
		}
		if inTree, err := r.v.Changes(c.Name); err != nil || inTree.Identity() != c.Identity() || strings.Contains(c.Name, "/") {
			t.Fatalf("%q is not %q in the tree: %v", name, c.Name, err)
		}
	})
}
