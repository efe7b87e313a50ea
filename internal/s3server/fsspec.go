package s3server

import (
	"net/http"
	"strings"
)

// ignoresFailedListings reports whether r lists one directory for s3fs, through which
// pandas and Dask read. To expand a pattern it lists directory after directory, and
// takes every S3 error for an empty one, so a query would answer without that table.
func ignoresFailedListings(r *http.Request) bool {
	query := r.URL.Query()
	return strings.Contains(r.UserAgent(), "aiobotocore/") && strings.Trim(r.URL.Path, "/") == Bucket &&
		query.Get("delimiter") != "" && !query.Has("max-keys") // with that it only asks whether a directory exists
}

// writeUndecodableListing fails a listing in the one way that such a client passes on.
// The message stands where a time belongs, so Python raises a ValueError that quotes it.
func writeUndecodableListing(w http.ResponseWriter, err *apiError) {
	entry := listedObject{Key: err.code.name, LastModified: "bergfs cannot list this directory: " + err.Error()}
	_ = writeXML(w, http.StatusOK, listResult{Name: Bucket, Contents: []listedObject{entry}}) // the client has gone
}
