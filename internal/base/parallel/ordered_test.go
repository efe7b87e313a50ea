package parallel

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func naturals(context.Context) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		for i := 0; yield(i, nil); i++ {
		}
	}
}

func TestFlatMapKeepsTheOrderUpToTheFirstError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		failure := errors.New("failed")
		var got []int
		var last error
		for n, err := range FlatMap(t.Context(), 4, 1, naturals, func(_ context.Context, i int) iter.Seq2[int, error] {
			return func(yield func(int, error) bool) {
				time.Sleep(time.Duration(10-i) * time.Second) // later inputs end sooner
				if yield(2*i, nil) && yield(2*i+1, nil) && i >= 2 {
					yield(0, failure)
				}
			}
		}) {
			if last = err; err == nil {
				got = append(got, n)
			}
		}
		if !slices.Equal(got, []int{0, 1, 2, 3, 4, 5}) || !errors.Is(last, failure) {
			t.Errorf("got %v, then %v", got, last)
		}
	})
}

func TestFlatMapWaitsForItsCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var started atomic.Int64
		for range FlatMap(t.Context(), 3, 2, naturals, func(ctx context.Context, _ int) iter.Seq2[int, error] {
			started.Add(1)
			return naturals(ctx)
		}) {
			synctest.Wait()
			break
		}
		if started.Load() != 3 {
			t.Errorf("%d inputs were started", started.Load())
		}
	})
}

func TestFlatMapTurnsAPanicIntoAnError(t *testing.T) {
	var last error
	for _, last = range FlatMap(t.Context(), 2, 1, naturals, func(context.Context, int) iter.Seq2[int, error] { panic("boom") }) {
	}
	if last == nil || !strings.Contains(last.Error(), "boom") {
		t.Errorf("got %v", last)
	}
}
