package explorer

import (
	"slices"
	"strings"
	"testing"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/report/history"
)

func TestEffectsFromSummaries(t *testing.T) {
	const (
		first  = "v2 append added-records=80 total-records=80"
		vector = "v3 delete added-position-deletes=15 total-position-deletes=15"
		files  = "v2 delete added-position-deletes=15 total-position-deletes=15"
		merged = "v3 delete added-position-deletes=29 removed-position-deletes=15 total-position-deletes=29"
		keys   = "v3 overwrite added-records=7 added-equality-deletes=7 total-equality-deletes=7"
	)
	for name, c := range map[string]struct {
		commits []string
		want    effect // of the last
	}{
		"an append":                   {[]string{first}, effect{Added: 80}},
		"a copy without some rows":    {[]string{first, "v2 delete added-records=67 deleted-records=80"}, effect{Deleted: 13}},
		"a copy with any rows":        {[]string{first, "v2 overwrite added-records=67 deleted-records=80"}, effect{Written: 67, Deleted: 80, AtMost: true}},
		"a compaction":                {[]string{first, "v2 replace added-records=43 deleted-records=54"}, effect{Same: true}},
		"positions, which may repeat": {[]string{first, files}, effect{Deleted: 15, AtMost: true}},
		"a vector that grows":         {[]string{first, vector, merged}, effect{Deleted: 14}},
		"a vector after an upgrade":   {[]string{first, files, merged}, effect{Deleted: 29, AtMost: true}},
		"a vector after keys":         {[]string{first, keys, vector}, effect{Deleted: 15, AtMost: true}},
		"a vector after an expiry":    {[]string{merged}, effect{Deleted: 29, AtMost: true}},
		"a file that had lost rows":   {[]string{first, vector, "v3 delete deleted-records=40"}, effect{Deleted: 40, AtMost: true}},
		"an upsert":                   {[]string{first, keys}, effect{Added: 7, Keys: 7}},
	} {
		var commits []*history.Commit
		for i, line := range c.commits {
			words := strings.Fields(line)
			s := &iceberg.Snapshot{ID: int64(i + 1), ParentID: new(int64(i)), AssignsRowIDs: words[0] == "v3", Operation: words[1], Summary: map[string]string{}}
			for _, pair := range words[2:] {
				property, value, _ := strings.Cut(pair, "=")
				s.Summary[property] = value
			}
			commits = slices.Insert(commits, 0, &history.Commit{Snapshot: s})
		}
		if got := summaryEffects(commits)[commits[0].ID]; got != c.want {
			t.Errorf("%s: %+v, want %+v", name, got, c.want)
		}
	}
}
