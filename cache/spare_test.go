package cache_test

import (
	"context"
	"io"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bergfs/bergfs/cache"
)

func openForSpares(t *testing.T, opts cache.Options) *cache.Cache {
	opts.Dir, opts.MemoryBytes = t.TempDir(), 200<<20
	c, err := cache.New(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func TestSpareValuesGiveWay(t *testing.T) {
	c := openForSpares(t, cache.Options{})
	next := 0
	for _, step := range []struct{ add, kept, spare int }{{0, 0, 99}, {80, 80, 19}, {80, 87, 12}} {
		for range step.add {
			next++
			if _, err := cache.Memo(t.Context(), c, next, func(context.Context) (bool, int64, error) { return true, 1 << 20, nil }); err != nil {
				t.Fatal(err)
			}
		}
		for i := range 200 {
			cache.KeepSpare(c, i, true, 1<<20, nil)
		}
		var kept, spare int
		for i := range 200 {
			if _, ok := cache.Kept[bool](c, i); ok {
				kept++
			}
			if _, ok := cache.Spare[bool](c, i); ok {
				spare++
			}
		}
		if kept != step.kept || spare != step.spare {
			t.Errorf("%d kept and %d spare values, want %+v", kept, spare, step)
		}
	}
}

func TestBackupsWaitForAPause(t *testing.T) {
	for want, opts := range map[int64]cache.Options{10: {}, 3: {DiskBytes: 13 << 20}, 0: {NoStore: true}} {
		synctest.Test(t, func(t *testing.T) {
			c := openForSpares(t, opts)
			for i := range 10 {
				cache.KeepSpare(c, i, true, 1<<20, &cache.Backup{Key: string(rune('a' + i)), Write: func(io.Writer) error { return nil }})
				time.Sleep(time.Second / 2)
			}
			if n := c.Stats().FileBuilds; n > 0 {
				t.Errorf("%d were written while values kept coming", n)
			}
			time.Sleep(time.Second)
			if n := c.Stats().FileBuilds; n != want {
				t.Errorf("%+v: %d were written, want %d", opts, n, want)
			}
		})
	}
}

func TestAScanThatIsTooLargeKeepsItsStart(t *testing.T) {
	c := openForSpares(t, cache.Options{})
	for i := range 120 {
		cache.KeepSpare(c, i, true, 1<<20, &cache.Backup{Key: strconv.Itoa(i), Write: func(io.Writer) error { return nil }})
	}
	found := 0
	for i := range 120 {
		if _, ok := cache.Spare[bool](c, i); ok {
			found++
		} else {
			cache.KeepSpare(c, i, true, 1<<20, nil)
		}
	}
	if found < 90 {
		t.Errorf("the second scan found %d of 120 values, with room for 99", found)
	}
}
