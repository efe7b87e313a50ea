package snapshotfs

import (
	"context"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"weak"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/internal/table"
	"github.com/bergfs/bergfs/internal/testing/icebergtest"
)

// noRoom makes every listing too large for the budget, as that of a huge table is.
func noRoom(_ *Options, c *cache.Options) { c.MemoryBytes = 1 }

func TestSnapshotsShareEntriesThatTheCacheHasDropped(t *testing.T) {
	m := newLake(t).mount(noRoom)
	listingOf := func(id string) *table.Listing {
		return must(m.node("db/orders/snapshots/" + id).(*dataDir).listing(t.Context()))(t)
	}
	first, second, shared := listingOf(firstAppend), listingOf(secondAppend), 0
	for _, a := range first.All() {
		for _, b := range second.All() {
			if a.Data == b.Data {
				shared++
			}
		}
	}
	equal(t, "shared entries", shared, len(first.Tasks))
}

func TestLargePlanDropsAnOversizeListing(t *testing.T) {
	const minLargePlan = 8 << 20 // as in package table
	model := newModel(t, 2)
	files := make([]icebergtest.File, 2000)
	for i := range files {
		files[i] = icebergtest.Data(strconv.Itoa(i)+string(make([]byte, minLargePlan/len(files))), 1)
	}
	model.Commit(icebergtest.Add(files...))
	model.publish()
	// With room for the manifest, which would otherwise be the next oversize value.
	m := model.lake.mount(func(_ *Options, c *cache.Options) { c.MemoryBytes = 6 * minLargePlan })
	dir := m.node(modelTable + "snapshots/1").(*dataDir)
	type key struct{}
	huge := weak.Make(must(cache.Memo(t.Context(), m.cache, key{}, hugeListing))(t))
	must(dir.listing(t.Context()))(t)
	runtime.GC()
	equal(t, "the oversize listing is gone", huge.Value() == nil, true)
}

func hugeListing(context.Context) (*table.Listing, int64, error) {
	return new(table.Listing), 1 << 40, nil
}

func TestCommitPlansAnOversizeListingOnce(t *testing.T) {
	l := newLake(t)
	l.commit("db|orders", "orders", vFirstAppend)
	m := l.mount(noRoom, alwaysFresh)
	m.list("db/orders/current")
	l.commit("db|orders", "orders", vSecondAppend)
	m.list("db/orders/current")
	m.list("db/orders/current")
	for location, opens := range l.opened {
		if strings.Contains(location, "/snap-") {
			equal(t, location, opens, 1)
		}
	}
	equal(t, "manifest lists and manifests opened", len(l.opened), 4)
}
