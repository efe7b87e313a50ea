package s3server

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/bergfs/bergfs/internal/base/fault"
)

// handle answers one request, and is the one place that reports its failure.
func (s *Server) handle(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Server", "bergfs")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Referrer-Policy", "no-referrer")

	// Neither the query nor a browser's path is logged, since both may hold a secret.
	serve, report, logged := s.serveS3, writeError, r.URL.Path
	if strings.Contains(r.URL.Path, browsePrefix) {
		logged = browsePrefix
	}
	if strings.HasPrefix(r.URL.Path, browsePrefix) {
		serve, report = s.serveBrowser, writeBrowserError
	}
	start := time.Now()
	err := func() (err error) {
		defer fault.Recover(&err)
		return serve(w, r)
	}()
	s.log.Debug("request", "method", r.Method, "path", logged, "range", r.Header.Get("Range"), "took", time.Since(start), "error", err)

	panicked, isPanic := errors.AsType[*fault.Panic](err)
	if isPanic {
		s.log.Error("cannot answer a request", "path", logged, "error", err, "stack", panicked.Stack)
	}
	allowWrite(w)
	switch {
	case err == nil:
	case errors.Is(err, errCutShort), r.Context().Err() != nil:
		panic(http.ErrAbortHandler)
	case classify(err).code.status == http.StatusFailedDependency && ignoresFailedListings(r):
		writeUndecodableListing(w, classify(err))
	default:
		report(w, classify(err))
	}
}

func (s *Server) serveS3(w http.ResponseWriter, r *http.Request) error {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return invalidArgument.because("the query is malformed", "percent-encode its names and values")
	}
	region, err := s.keys.verify(r, query, time.Now())
	if err != nil {
		return err
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		return accessDenied.because("Access Denied: this bucket is read-only", "write to the table through its catalog")
	}
	done, err := s.admit(r.Context())
	if err != nil {
		return err
	}
	defer done()

	bucket, key, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	switch {
	case bucket == "" && key == "":
		return s.listBuckets(w, query)
	case bucket != Bucket:
		return noSuchBucket.because("there is no bucket "+bucket, "use the bucket "+Bucket+", with path-style addressing")
	case key != "":
		return s.getObject(w, r, key, query)
	case r.Method == http.MethodHead:
		w.Header().Set("X-Amz-Bucket-Region", region) // any will do, and another would make the client start over
		return allowOnly(query)
	case query.Has("location"):
		return bucketLocation(w, query)
	}
	return s.listObjects(r.Context(), w, query)
}

// allowOnly refuses a query with other parameters than those named and those of
// signing. In S3 a parameter such as acl or versions makes it another call.
func allowOnly(query url.Values, names ...string) error {
	for name := range query {
		if !slices.Contains(names, name) && name != "x-id" && !strings.HasPrefix(strings.ToLower(name), "x-amz-") {
			return notImplemented.because("the parameter "+name+" is not supported", "only list, head and get objects")
		}
	}
	return nil
}
