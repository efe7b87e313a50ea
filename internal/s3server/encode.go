package s3server

import (
	"encoding/xml"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

func writeXML(w http.ResponseWriter, status int, v any) error {
	body, err := xml.Marshal(v)
	if err != nil {
		return err
	}
	return writeBody(w, status, "application/xml", append([]byte(xml.Header), body...))
}

func writeBody(w http.ResponseWriter, status int, contentType string, body []byte) error {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	allowWrite(w)
	w.WriteHeader(status)
	_, err := w.Write(body)
	return cutShort(err)
}

// An xmlText is the content of an element, already escaped.
type xmlText struct {
	Escaped string `xml:",innerxml"`
}

// readableXML escapes text but for its quotes, since DuckDB and Polars show a message as it was sent.
func readableXML(text string) xmlText {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(text)) // a Builder does not fail
	return xmlText{strings.NewReplacer("&#34;", `"`, "&#39;", "'").Replace(b.String())}
}

func xmlTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

// escape percent-encodes all but letters, digits and "-._~", as S3 does.
func escape(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") }

// escapePath is escape, but for slashes.
func escapePath(s string) string { return strings.ReplaceAll(escape(s), "%2F", "/") }
