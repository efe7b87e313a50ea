package monitor

import (
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/snapshotfs"
)

func TestParseAddress(t *testing.T) {
	for text, want := range map[string]string{
		"9464": "127.0.0.1:9464", " :9464 ": "127.0.0.1:9464", "0": "127.0.0.1:0",
		"0.0.0.0:9464": "0.0.0.0:9464", "[::1]:9464": "[::1]:9464", "localhost:9464": "localhost:9464",
		"": "", ":": "", "localhost": "", "65536": "", "-1": "", "::1": "", "http://localhost:9464": "",
	} {
		if got, err := ParseAddress(text); got != want || (err != nil) != (want == "") {
			t.Errorf("ParseAddress(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
}

// serve returns a function that fetches a path from a server of that status.
func serve(t *testing.T, status snapshotfs.Status) func(path string) (int, string) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(Serve(l, func() snapshotfs.Status { return status }, slog.New(slog.DiscardHandler)))
	return func(path string) (int, string) {
		resp, err := http.Get("http://" + l.Addr().String() + path)
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		body, err := io.ReadAll(resp.Body)
		if err != nil {
			t.Fatal(err)
		}
		return resp.StatusCode, string(body)
	}
}

func TestMetricsHoldCountsAndNoNames(t *testing.T) {
	_, body := serve(t, snapshotfs.Status{
		Source: "private", Version: "v1", ErrorCount: 2,
		Traffic: snapshotfs.Traffic{Opens: 3, Reads: 4, BytesRead: 5},
		Cache:   cache.Stats{Dir: "private", DiskBytes: 6, RemoteBytes: 7},
		Stale:   []snapshotfs.Stale{{Path: "private"}},
		Errors:  []snapshotfs.Problem{{Path: "private", Message: "private"}},
	})("/metrics")
	for _, line := range []string{
		`bergfs_build_info{version="v1"} 1`, "bergfs_stale_directories 1", "bergfs_errors_total 2",
		"bergfs_opens_total 3", "bergfs_reads_total 4", "bergfs_read_bytes_total 5",
		"bergfs_cache_disk_bytes 6", "bergfs_remote_bytes_total 7",
		"# TYPE go_goroutines gauge", "# TYPE process_open_fds gauge",
	} {
		if !strings.Contains(body, "\n"+line+"\n") {
			t.Errorf("no line %q in\n%s", line, body)
		}
	}
	if strings.Contains(body, "private") {
		t.Errorf("a name is shown in\n%s", body)
	}
}

func TestProfilesShowNoArgumentsOrMemory(t *testing.T) {
	get := serve(t, snapshotfs.Status{})
	for path, want := range map[string]int{
		"":                    http.StatusOK,
		"heap":                http.StatusOK,
		"allocs":              http.StatusOK,
		"profile?seconds=1":   http.StatusOK,
		"goroutine":           http.StatusOK,
		"goroutine?debug=1":   http.StatusOK,
		"goroutine?debug=2":   http.StatusForbidden,
		"goroutine?debug=003": http.StatusForbidden,
		"cmdline":             http.StatusNotFound,
		"../vars":             http.StatusNotFound,
	} {
		if code, body := get("/debug/pprof/" + path); code != want || body == "" {
			t.Errorf("%s: status %d and %d bytes, want status %d", path, code, len(body), want)
		}
	}
}
