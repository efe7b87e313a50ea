package s3server

import (
	"encoding/xml"
	"net/http"
	"net/url"
	"strings"
)

func (s *Server) listBuckets(w http.ResponseWriter, query url.Values) error {
	if err := allowOnly(query, "prefix", "max-buckets", "bucket-region", "continuation-token"); err != nil {
		return err
	}
	type bucket struct{ Name, CreationDate string }
	var result struct {
		XMLName xml.Name `xml:"http://s3.amazonaws.com/doc/2006-03-01/ ListAllMyBucketsResult"`
		Owner   struct{ ID, DisplayName string }
		Buckets struct{ Bucket []bucket }
	}
	result.Owner.ID, result.Owner.DisplayName = "bergfs", "bergfs"
	if strings.HasPrefix(Bucket, query.Get("prefix")) {
		result.Buckets.Bucket = []bucket{{Bucket, xmlTime(s.tree.Status().Started)}}
	}
	return writeXML(w, http.StatusOK, result)
}

// bucketLocation answers with no constraint, which stands for us-east-1.
func bucketLocation(w http.ResponseWriter, query url.Values) error {
	if err := allowOnly(query, "location"); err != nil {
		return err
	}
	return writeXML(w, http.StatusOK, struct {
		XMLName xml.Name `xml:"http://s3.amazonaws.com/doc/2006-03-01/ LocationConstraint"`
	}{})
}
