package s3server

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	algorithm  = "AWS4-HMAC-SHA256"
	timeLayout = "20060102T150405Z"
	maxExpiry  = 7 * 24 * time.Hour

	signatureParameter = "X-Amz-Signature"
	emptyPayloadHash   = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
)

// A credential is what a request says of its own signature. No error quotes any of it.
type credential struct {
	accessKeyID string
	scope       []string // day, region, "s3", "aws4_request"
	headers     []string // the names of those that are signed
	signature   string
	payloadHash string
	time        time.Time
	expiry      time.Duration // of a presigned URL, and otherwise zero
}

func (c *credential) region() string { return c.scope[1] }

// parseCredential reads the Authorization header, or else the query of a presigned URL.
func parseCredential(header http.Header, query url.Values) (*credential, error) {
	authorization := header.Get("Authorization")
	scheme, fields, _ := strings.Cut(authorization, " ")
	switch {
	case scheme == algorithm:
		return parseHeaderCredential(header, fields)
	case authorization == "" && query.Get("X-Amz-Algorithm") == algorithm:
		return parseQueryCredential(query)
	case authorization != "" || query.Has("X-Amz-Algorithm") || query.Has("Signature"):
		return nil, invalidRequest.because("the request is not signed with "+algorithm, "set the client to Signature Version 4, which boto3 calls s3v4")
	}
	return nil, accessDenied.because("Access Denied: the request is not signed", useTheKeys)
}

func parseHeaderCredential(header http.Header, text string) (*credential, error) {
	fields := map[string]string{}
	for field := range strings.SplitSeq(text, ",") {
		name, value, _ := strings.Cut(strings.TrimSpace(field), "=")
		fields[name] = value
	}
	date := header.Get("X-Amz-Date")
	if t, err := http.ParseTime(header.Get("Date")); date == "" && err == nil {
		date = t.UTC().Format(timeLayout)
	}
	c, ok := newCredential(fields["Credential"], fields["SignedHeaders"], fields["Signature"], date)
	if !ok {
		return nil, malformedHeader.because("the Authorization header or X-Amz-Date is malformed", "sign for the service s3, and include the header host")
	}
	if c.payloadHash = header.Get("X-Amz-Content-Sha256"); c.payloadHash == "" {
		c.payloadHash = emptyPayloadHash
	}
	return c, nil
}

func parseQueryCredential(query url.Values) (*credential, error) {
	c, ok := newCredential(query.Get("X-Amz-Credential"), query.Get("X-Amz-SignedHeaders"), query.Get(signatureParameter), query.Get("X-Amz-Date"))
	seconds, err := strconv.ParseUint(query.Get("X-Amz-Expires"), 10, 32)
	expiry := time.Duration(seconds) * time.Second
	if !ok || err != nil || expiry == 0 || expiry > maxExpiry {
		return nil, malformedQuery.because("the presigned URL is malformed", "sign it again, for the service s3 and for at most a week")
	}
	c.payloadHash, c.expiry = "UNSIGNED-PAYLOAD", expiry
	return c, nil
}

func newCredential(keyAndScope, headers, signature, date string) (*credential, bool) {
	t, err := time.Parse(timeLayout, date)
	parts := strings.Split(keyAndScope, "/")
	n := len(parts) - 4 // the key may have slashes of its own
	if err != nil || n < 1 {
		return nil, false
	}
	c := &credential{accessKeyID: strings.Join(parts[:n], "/"), scope: parts[n:], headers: strings.Split(headers, ";"), signature: signature, time: t}
	// A header that was named many times would be copied as often.
	ok := slices.IsSorted(c.headers) && len(slices.Compact(slices.Clone(c.headers))) == len(c.headers)
	return c, ok && slices.Contains(c.headers, "host") &&
		slices.Equal(c.scope, []string{t.Format("20060102"), c.region(), "s3", "aws4_request"})
}
