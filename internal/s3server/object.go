package s3server

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/snapshotfs"
)

// getObject answers GetObject and HeadObject.
func (s *Server) getObject(w http.ResponseWriter, r *http.Request, key string, query url.Values) error {
	if query.Get("versionId") == "null" { // the only version in a bucket that keeps none
		query.Del("versionId")
	}
	if err := allowOnly(query, "response-content-disposition"); err != nil {
		return err
	}
	file, err := s.findFile(r.Context(), key)
	if r.Method == http.MethodHead && errors.Is(err, snapshotfs.ErrBadName) {
		return noSuchKey.wrap(err) // the client goes on to list it, and is then told why
	} else if err != nil {
		return err
	}
	header := http.Header{"Content-Type": {"application/octet-stream"}}
	if path.Ext(key) == ".json" {
		header.Set("Content-Type", "application/json")
	}
	if disposition := query.Get("response-content-disposition"); disposition != "" {
		header.Set("Content-Disposition", disposition)
	}
	return s.serveFile(w, r, key, file, header)
}

// serveFile answers with a file, or the range of it that r asks for.
func (s *Server) serveFile(w http.ResponseWriter, r *http.Request, key string, file snapshotfs.File, header http.Header) error {
	ctx := r.Context()
	attr, err := exactAttr(ctx, file)
	if err != nil {
		return named(key, err)
	}
	header.Set("Etag", etag(file))
	a := planAnswer(r, header, attr)
	switch {
	case a.status == http.StatusPreconditionFailed:
		return preconditionFailed.because(key+" does not meet the request's condition", "read it again from the start")
	case a.status == http.StatusRequestedRangeNotSatisfiable:
		w.Header().Set("Content-Range", fmt.Sprintf("bytes */%d", attr.Size))
		return invalidRange.because(fmt.Sprintf("%s has %d bytes, and the range names none of them", key, attr.Size), "ask for a range within it")
	case r.Method == http.MethodHead || a.length == 0:
		a.begin(w)
		return nil
	}
	o, err := s.files.open(ctx, key, file)
	if err != nil {
		return named(key, err)
	}
	if o.Size() == attr.Size {
		err = send(ctx, w, a, o.Object)
	} else {
		err = fault.Errorf("its size has changed from %d to %d bytes", attr.Size, o.Size()).WithRemedy("restore the file that was overwritten in the table")
	}
	s.files.release(o, err == nil)
	return named(key, err)
}

// An answer is the status and the headers for a request of a file, and the bytes that are to follow.
type answer struct {
	status         int
	header         http.Header
	offset, length int64
}

var _ http.ResponseWriter = (*answer)(nil)

// planAnswer has [http.ServeContent] decide on the conditions and the range. It is
// not left to send the body, since it would hide a failed read and word its own errors.
func planAnswer(r *http.Request, header http.Header, attr snapshotfs.Attr) *answer {
	head := &http.Request{Method: http.MethodHead, Header: r.Header.Clone()}
	if strings.Contains(head.Header.Get("Range"), ",") {
		head.Header.Del("Range") // as S3, which sends the whole for several ranges
	}
	for _, name := range []string{"If-Match", "If-None-Match"} {
		if tag := head.Header.Get(name); tag != "" && !strings.ContainsAny(tag, `"*`) {
			head.Header.Set(name, `"`+tag+`"`) // S3 takes a tag without its quotes
		}
	}
	a, position := &answer{header: header}, io.NewSectionReader(nil, 0, attr.Size)
	http.ServeContent(a, head, "", attr.ModTime, position)
	a.offset, _ = position.Seek(0, io.SeekCurrent)
	a.length, _ = strconv.ParseInt(header.Get("Content-Length"), 10, 64) // absent if there is no body
	if a.status == http.StatusPartialContent && a.length == 0 {
		a.status = http.StatusRequestedRangeNotSatisfiable // the last 0 bytes
	}
	return a
}

func (a *answer) Header() http.Header         { return a.header }
func (a *answer) WriteHeader(status int)      { a.status = status }
func (a *answer) Write(p []byte) (int, error) { return len(p), nil }

// begin sends the status and the headers.
func (a *answer) begin(w http.ResponseWriter) {
	maps.Copy(w.Header(), a.header)
	w.WriteHeader(a.status)
}
