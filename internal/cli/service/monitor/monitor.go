// Package monitor serves a service's metrics and profiles over HTTP.
//
// Whoever can reach the address may read them, so they hold only counts and
// the names of bergfs's own functions: no path, argument or value from memory.
package monitor

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/bergfs/bergfs/snapshotfs"
)

const (
	readTimeout = 10 * time.Second
	idleTimeout = 2 * time.Minute
	maxScrapes  = 8 // at once
)

// ParseAddress reads PORT or HOST:PORT. Without a host it is on loopback, so
// that nothing is offered to the network by omission.
func ParseAddress(text string) (string, error) {
	if text = strings.TrimSpace(text); !strings.Contains(text, ":") {
		text = ":" + text
	}
	host, port, err := net.SplitHostPort(text)
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil {
		return "", errors.New("want PORT or HOST:PORT, such as 9464 or 0.0.0.0:9464")
	}
	if host == "" {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, port), nil
}

// Serve answers on l until stop is called, which also closes l.
func Serve(l net.Listener, status func() snapshotfs.Status, log *slog.Logger) (stop func()) {
	server := &http.Server{
		Handler:     routes(status),
		ReadTimeout: readTimeout,
		IdleTimeout: idleTimeout,
		ErrorLog:    slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := server.Serve(l); !errors.Is(err, http.ErrServerClosed) {
			log.Error("cannot serve metrics", "error", err)
		}
	}()
	return func() {
		_ = server.Close() // nothing is lost with a listener
		<-done
	}
}

func routes(status func() snapshotfs.Status) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector(status), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	mux := http.NewServeMux()
	var index strings.Builder
	handle := func(path string, h http.Handler) {
		mux.Handle("GET "+path, h)
		fmt.Fprintln(&index, path)
	}
	handle("/metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes}))
	// One by one, since pprof's own index also leads to the command line.
	handle("/debug/pprof/profile", http.HandlerFunc(pprof.Profile))
	handle("/debug/pprof/heap", pprof.Handler("heap"))
	handle("/debug/pprof/allocs", pprof.Handler("allocs"))
	handle("/debug/pprof/goroutine", http.HandlerFunc(goroutines))
	for _, path := range []string{"/", "/debug/pprof/"} {
		mux.HandleFunc("GET "+path+"{$}", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, index.String()) })
	}
	return mux
}

// goroutines refuses the long form, which prints the arguments of each call:
// some are pieces of keys and of rows.
func goroutines(w http.ResponseWriter, r *http.Request) {
	if debug := r.FormValue("debug"); debug != "" && debug != "0" && debug != "1" {
		http.Error(w, "only debug=0 and debug=1 are served, since the others show values from memory", http.StatusForbidden)
		return
	}
	pprof.Handler("goroutine").ServeHTTP(w, r)
}
