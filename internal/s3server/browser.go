package s3server

import (
	"bytes"
	"context"
	_ "embed"
	"html/template"
	"net/http"
	"path"
	"strings"

	"github.com/bergfs/bergfs/snapshotfs"
)

const (
	// browsePrefix begins the paths for browsers. No bucket can have such a name.
	browsePrefix = "/_browse/"

	maxIndexEntries = 5000 // tables and namespaces
)

//go:embed index.html
var indexHTML string

var indexPage = template.Must(template.New("index").Parse(indexHTML))

// serveBrowser answers with the index or a file of an explorer. The only rows
// among those are the samples of what commits changed.
func (s *Server) serveBrowser(w http.ResponseWriter, r *http.Request) error {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
	w.Header().Set("X-Frame-Options", "DENY")
	n := min(len(r.URL.Path), len(s.indexPath))
	if !sameSecret(r.URL.Path[:n], s.indexPath) {
		return accessDenied.because("this link is not valid", "open the one that the server printed when it last started")
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		return accessDenied.because("these pages are read-only", "use GET")
	}
	done, err := s.admit(r.Context())
	if err != nil {
		return err
	}
	defer done()

	key := r.URL.Path[n:]
	var contentType string
	switch dir, name := path.Split(key); {
	case key == "":
		return s.serveIndex(r.Context(), w)
	case name == snapshotfs.ExplorerPage:
		contentType = "text/html; charset=utf-8"
	case strings.HasSuffix("/"+dir, "/"+snapshotfs.ExplorerData+"/"):
		contentType = "text/javascript; charset=utf-8"
	default:
		return accessDenied.because("this link opens only the explorers", "read other files with an S3 client")
	}
	file, err := s.findFile(r.Context(), key)
	if err != nil {
		return err
	}
	return s.serveFile(w, r, key, file, http.Header{"Content-Type": {contentType}})
}

func writeBrowserError(w http.ResponseWriter, err *apiError) {
	http.Error(w, err.Error(), err.code.status)
}

// An index is what index.html shows.
type index struct {
	Tables    []indexedTable
	Failures  []string
	Truncated bool

	entries int
}

type indexedTable struct{ Name, Link, Rows string }

func (s *Server) serveIndex(ctx context.Context, w http.ResponseWriter) error {
	var x index
	x.add(ctx, s.tree.Root(), "")
	var page bytes.Buffer
	if err := indexPage.Execute(&page, x); err != nil {
		return err
	}
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'")
	return writeBody(w, http.StatusOK, "text/html; charset=utf-8", page.Bytes())
}

// add finds the tables at and below dir, whose keys begin with at. It loads none of them.
func (x *index) add(ctx context.Context, dir snapshotfs.Dir, at string) {
	switch snapshotfs.KindOf(dir) {
	case snapshotfs.KindTable:
		x.Tables = append(x.Tables, indexedTable{
			Name: path.Clean(Bucket + "/" + at),
			Link: "./" + escapePath(at) + snapshotfs.ExplorerPage,
			Rows: "s3://" + Bucket + "/" + at + snapshotfs.Current + "/",
		})
	case snapshotfs.KindNamespace:
		entries, err := dir.List(ctx)
		if err != nil {
			x.Failures = append(x.Failures, named(at, err).Error())
		}
		for _, e := range entries {
			if x.entries++; x.entries > maxIndexEntries {
				x.Truncated = true
				return
			}
			if n, err := dir.Lookup(ctx, e.Name); err != nil {
				x.Failures = append(x.Failures, named(at+e.Name, err).Error())
			} else if child, ok := n.(snapshotfs.Dir); ok {
				x.add(ctx, child, at+e.Name+"/")
			}
		}
	}
}
