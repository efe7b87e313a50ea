package service

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// finishTimeout is how long busy readers may delay a stop. It is under
// the 30 seconds after which Kubernetes kills.
const finishTimeout = 20 * time.Second

// UntilSignal returns a context that ends when the process is asked to stop.
func UntilSignal(ctx context.Context) (context.Context, context.CancelFunc) {
	signal.Ignore(syscall.SIGPIPE) // a log reader that quits must not end the service
	signals := []os.Signal{syscall.SIGINT, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	return signal.NotifyContext(ctx, signals...)
}

// Finishing returns the time that readers get to finish once ctx has ended. A
// second signal cuts it short.
func Finishing(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), finishTimeout)
	ctx, stop := UntilSignal(ctx)
	return ctx, func() {
		stop()
		cancel()
	}
}
