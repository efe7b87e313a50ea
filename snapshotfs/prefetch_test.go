package snapshotfs

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/table"
)

type fixedListing struct {
	table.RowSet
	listing *table.Listing
}

func (f fixedListing) List(context.Context) (*table.Listing, error) { return f.listing, nil }

// The clock is the bubble's, so the limit counts round trips and not work.
func TestLongListingOfASlowStore(t *testing.T) {
	for name, reorder := range map[string]func([]Entry){
		"as listed, which is by name": func([]Entry) {},
		"shuffled": func(e []Entry) {
			rand.New(rand.NewPCG(1, 1)).Shuffle(len(e), func(i, j int) { e[i], e[j] = e[j], e[i] })
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			l := newLake(t)
			dir := *l.mount().node("db/orders/snapshots/" + firstAppend).(*dataDir)
			sample, plan := must(dir.listing(t.Context()))(t).Tasks[0].Data, &iceberg.Plan{}
			for i := range 1000 {
				e := *sample
				e.Path += fmt.Sprint("#", i)
				plan.Tasks = append(plan.Tasks, iceberg.Task{Data: &e})
			}
			dir.rows = fixedListing{dir.rows, must(table.NewListing(t.Context(), plan, must(dir.rows.View(t.Context()))(t).ID))(t)}
			l.change(func() { l.delay = 30 * time.Millisecond })

			start := time.Now()
			entries := slices.Clone(must(dir.List(t.Context()))(t))
			reorder(entries)
			for _, e := range entries {
				equal(t, "inexact", must(dir.Lookup(t.Context(), e.Name))(t).Stat(t.Context()).Inexact, false)
			}
			took := time.Since(start)
			t.Logf("%s: %v", name, took)
			if took < l.delay || took > 2*time.Second {
				t.Errorf("%s: %d files took %v", name, len(entries), took)
			}
		})
	}
}

func TestLargeFilesAreNotConvertedOnAGuess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLake(t)
		dir := *l.mount().node("db/orders/snapshots/" + firstAppend).(*dataDir)
		sample, plan := must(dir.listing(t.Context()))(t).Tasks[0].Data, &iceberg.Plan{}
		for i := range 20 {
			e := *sample
			e.Path, e.Format, e.SizeBytes = fmt.Sprint(e.Path, "#", i), iceberg.Avro, 100<<20
			plan.Tasks = append(plan.Tasks, iceberg.Task{Data: &e})
		}
		dir.rows = fixedListing{dir.rows, must(table.NewListing(t.Context(), plan, must(dir.rows.View(t.Context()))(t).ID))(t)}
		for _, e := range must(dir.List(t.Context()))(t)[:3] {
			must(dir.Lookup(t.Context(), e.Name))(t).Stat(t.Context())
		}
		synctest.Wait()
		opened := 0
		l.change(func() {
			for _, task := range plan.Tasks {
				opened += min(l.opened[task.Data.Path], 1)
			}
		})
		equal(t, "files opened", opened, 3)
	})
}
