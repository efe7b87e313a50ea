package s3server

import (
	"context"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/bergfs/bergfs/internal/base/parallel"
)

const (
	maxPageSize   = 1000 // as in S3
	sizingWorkers = 32   // for each page
)

// A listRequest is the parameters of either version of ListObjects.
type listRequest struct {
	v2                bool
	prefix, delimiter string
	maxKeys           int
	urlEncoded        bool
	after             string // the marker, or start-after
	token             string
}

func parseListRequest(query url.Values) (listRequest, error) {
	q := listRequest{
		v2:         query.Get("list-type") == "2",
		prefix:     query.Get("prefix"),
		delimiter:  query.Get("delimiter"),
		maxKeys:    maxPageSize,
		urlEncoded: query.Get("encoding-type") == "url",
		after:      query.Get("marker"),
	}
	names := []string{"prefix", "delimiter", "max-keys", "encoding-type"}
	if q.v2 {
		q.after, q.token = query.Get("start-after"), query.Get("continuation-token")
		names = append(names, "list-type", "start-after", "continuation-token", "fetch-owner")
	} else {
		names = append(names, "marker")
	}
	if text := query.Get("max-keys"); text != "" {
		n, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			return q, invalidArgument.because("max-keys is not a count", "give a number from 0 to 1000")
		}
		q.maxKeys = int(min(n, maxPageSize))
	}
	switch {
	case q.delimiter != "" && q.delimiter != "/":
		return q, notImplemented.because("the delimiter "+q.delimiter+" is not supported", "use / or none")
	case !q.urlEncoded && query.Get("encoding-type") != "":
		return q, invalidArgument.because("the encoding-type is unknown", "use url or none")
	}
	return q, allowOnly(query, names...)
}

func (q listRequest) encode(key string) string {
	if q.urlEncoded {
		return escapePath(key)
	}
	return key
}

type listResult struct {
	XMLName      xml.Name `xml:"http://s3.amazonaws.com/doc/2006-03-01/ ListBucketResult"`
	Name, Prefix string

	Marker     *string // version 1
	NextMarker string  `xml:",omitempty"`

	StartAfter            string `xml:",omitempty"` // version 2
	ContinuationToken     string `xml:",omitempty"`
	NextContinuationToken string `xml:",omitempty"`
	KeyCount              *int

	MaxKeys        int
	Delimiter      string `xml:",omitempty"`
	EncodingType   string `xml:",omitempty"`
	IsTruncated    bool
	Contents       []listedObject
	CommonPrefixes []listedPrefix
}

type listedObject struct {
	Key, LastModified string
	ETag              xmlText // DuckDB knows &quot; but not the &#34; of encoding/xml
	Size              int64
	StorageClass      string
}

type listedPrefix struct{ Prefix string }

// listObjects answers both versions of ListObjects.
func (s *Server) listObjects(ctx context.Context, w http.ResponseWriter, query url.Values) error {
	q, err := parseListRequest(query)
	if err != nil {
		return err
	}
	from, err := s.resume(ctx, q)
	if err != nil {
		return err
	}
	items, truncated, err := s.page(ctx, q, from)
	if err != nil {
		return err
	}
	result := listResult{Name: Bucket, Prefix: q.encode(q.prefix), MaxKeys: q.maxKeys, Delimiter: q.delimiter, IsTruncated: truncated}
	if q.urlEncoded {
		result.EncodingType = "url"
	}
	if q.v2 {
		result.StartAfter, result.ContinuationToken, result.KeyCount = q.encode(q.after), q.token, new(len(items))
		if truncated {
			result.NextContinuationToken = s.cursors.issueToken(items[len(items)-1])
		}
	} else {
		result.Marker = new(q.encode(q.after))
		if truncated {
			var marker string
			items, marker = s.cursors.issueMarker(items)
			result.NextMarker = q.encode(marker)
		}
	}
	if err := result.fill(ctx, q, items); err != nil {
		return err
	}
	return writeXML(w, http.StatusOK, result)
}

// fill adds the items of a page, each file with its exact size.
func (r *listResult) fill(ctx context.Context, q listRequest, items []item) error {
	var files []item
	for _, it := range items {
		if it.file == nil {
			r.CommonPrefixes = append(r.CommonPrefixes, listedPrefix{q.encode(it.key)})
		} else {
			files = append(files, it)
		}
	}
	r.Contents = make([]listedObject, len(files))
	return parallel.For(ctx, len(files), sizingWorkers, func(ctx context.Context, i int) error {
		it := files[i]
		attr, err := exactAttr(ctx, it.file)
		if err != nil {
			return listingFailure(named(it.key, err))
		}
		r.Contents[i] = listedObject{Key: q.encode(it.key), LastModified: xmlTime(attr.ModTime), Size: attr.Size, StorageClass: "STANDARD"}
		r.Contents[i].ETag.Escaped = fmt.Sprintf("&quot;%s&quot;", strings.Trim(etag(it.file), `"`))
		return nil
	})
}
