package parallel

import (
	"context"
	"iter"
	"sync"

	"github.com/bergfs/bergfs/internal/base/fault"
)

// FlatMap yields all that expand gives for each input, in the order of the inputs, and ends at
// the first error in that order. It expands up to width inputs at once, and each may get depth
// results ahead of the caller. A panic becomes an error, and no goroutine outlives the loop.
func FlatMap[In, Out any](
	ctx context.Context, width, depth int,
	inputs func(context.Context) iter.Seq2[In, error], expand func(context.Context, In) iter.Seq2[Out, error],
) iter.Seq2[Out, error] {
	return func(yield func(Out, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		var running sync.WaitGroup
		defer running.Wait()
		defer cancel()

		started := startQueue(ctx, &running, width-1, func(yield func(*queue[Out], error) bool) {
			for in, err := range inputs(ctx) {
				q := &queue[Out]{items: make(chan Out, depth)}
				if !yield(q, err) {
					return
				}
				running.Go(func() { q.fill(ctx, func(yield func(Out, error) bool) { expand(ctx, in)(yield) }) })
			}
		})
		var none Out
		for q := range started.items {
			for out := range q.items {
				if !yield(out, nil) {
					return
				}
			}
			if q.err != nil {
				yield(none, q.err)
				return
			}
		}
		if started.err != nil {
			yield(none, started.err)
		}
	}
}

// A queue carries a sequence from one goroutine to another.
type queue[T any] struct {
	items chan T
	err   error // why the sequence ended early; read it once items is closed
}

func startQueue[T any](ctx context.Context, running *sync.WaitGroup, depth int, seq iter.Seq2[T, error]) *queue[T] {
	q := &queue[T]{items: make(chan T, depth)}
	running.Go(func() { q.fill(ctx, seq) })
	return q
}

func (q *queue[T]) fill(ctx context.Context, seq iter.Seq2[T, error]) {
	defer close(q.items)
	defer fault.Recover(&q.err)
	for item, err := range seq {
		if q.err = err; err != nil {
			return
		}
		select {
		case q.items <- item:
		case <-ctx.Done():
			q.err = ctx.Err()
			return
		}
	}
}
