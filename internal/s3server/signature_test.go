package s3server

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

func TestARequestNeedsTheKeys(t *testing.T) {
	l := newLake(t)
	l.create("t", "a")
	key := l.keysOf("db/t/current/")[0]
	for keys, want := range map[Keys]errorCode{
		{"OTHER", testKeys.SecretAccessKey}: invalidAccessKeyID,
		{testKeys.AccessKeyID, "other"}:     signatureDoesNotMatch,
	} {
		_, err := l.clientWith(keys).GetObject(t.Context(), &s3.GetObjectInput{Bucket: bucket, Key: &key})
		wantError(t, err, want, useTheKeys)
	}
	for _, path := range []string{"/", "/lake", "/lake/" + key, "/other"} {
		if resp, body := l.fetch(l.url + path); resp.StatusCode != http.StatusForbidden || !strings.Contains(body, "<Code>AccessDenied</Code>") {
			t.Errorf("%s without a key: %s %s", path, resp.Status, body)
		}
	}

	link := must(s3.NewPresignClient(l.client).PresignGetObject(t.Context(), &s3.GetObjectInput{Bucket: bucket, Key: &key}))(t).URL
	if resp, body := l.fetch(link); resp.StatusCode != http.StatusOK || !strings.HasPrefix(body, "PAR1") {
		t.Errorf("a presigned URL: %s", resp.Status)
	}
	if resp, _ := l.fetch(strings.Replace(link, "/current/", "/branches/main/", 1)); resp.StatusCode != http.StatusForbidden {
		t.Errorf("a presigned URL with another key: %s", resp.Status)
	}

	l.fetch(l.url + l.server.IndexPath())
	signature := must(url.Parse(link))(t).Query().Get(signatureParameter)
	for _, secret := range []string{testKeys.AccessKeyID, testKeys.SecretAccessKey, signature, l.server.IndexPath()} {
		if log := l.log.String(); strings.Contains(log, secret) || !strings.Contains(log, key) {
			t.Errorf("the log has %q, or lacks the requests:\n%s", secret, log)
		}
	}
}

func TestWhatASignatureCovers(t *testing.T) {
	signedAt := time.Date(2024, 3, 1, 23, 59, 0, 0, time.UTC)
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	for name, c := range map[string]struct {
		target  string // presigned if it has X-Amz-Expires
		later   time.Duration
		edit    func(*http.Request)
		service string
		want    errorCode
	}{
		"a path as it is sent":                     {target: "/lake/a=b,c+d?prefix=a+b%2Bc&a-b=1&a=2&location"},
		"a path in S3's encoding, sent in another": {target: "/lake/a%3Db", edit: func(r *http.Request) { r.URL.RawPath = "" }},
		"a little skew":                            {later: -maxSkew},
		"too old":                                  {later: maxSkew + time.Second, want: requestTimeTooSkewed},
		"from the future":                          {later: -maxSkew - time.Second, want: requestTimeTooSkewed},
		"presigned":                                {target: "/lake?X-Amz-Expires=3600", later: time.Hour},
		"expired":                                  {target: "/lake?X-Amz-Expires=60", later: 61 * time.Second, want: accessDenied},
		"for over a week":                          {target: "/lake?X-Amz-Expires=604801", want: malformedQuery},
		"another service":                          {service: "glue", want: malformedHeader},
		"another method":                           {edit: func(r *http.Request) { r.Method = http.MethodHead }, want: signatureDoesNotMatch},
		"another host":                             {edit: func(r *http.Request) { r.Host = "other" }, want: signatureDoesNotMatch},
		"another range":                            {edit: func(r *http.Request) { r.Header.Set("Range", "bytes=0-") }, want: signatureDoesNotMatch},
		"another query":                            {edit: func(r *http.Request) { r.URL.RawQuery = "prefix=a" }, want: signatureDoesNotMatch},
		"an older version":                         {edit: func(r *http.Request) { r.Header.Set("Authorization", "AWS key:signature") }, want: invalidRequest},
	} {
		r := httptest.NewRequest(http.MethodGet, "http://127.0.0.1:9000"+c.target, nil)
		r.URL.Path = "/" + strings.TrimPrefix(r.URL.Path, "/")
		r.Header.Set("Range", "bytes=0-3")
		keys, service := aws.Credentials{AccessKeyID: testKeys.AccessKeyID, SecretAccessKey: testKeys.SecretAccessKey}, "s3"
		if c.service != "" {
			service = c.service
		}
		var err error
		if r.URL.Query().Has("X-Amz-Expires") {
			var link string
			link, _, err = signer.PresignHTTP(t.Context(), keys, r, "UNSIGNED-PAYLOAD", service, "anywhere", signedAt)
			r.URL = must(url.Parse(link))(t)
		} else {
			err = signer.SignHTTP(t.Context(), keys, r, emptyPayloadHash, service, "anywhere", signedAt)
		}
		if err != nil {
			t.Fatal(err)
		}
		if c.edit != nil {
			c.edit(r)
		}
		var got errorCode
		if _, err = testKeys.verify(r, r.URL.Query(), signedAt.Add(c.later)); err != nil {
			got = classify(err).code
		}
		if got != c.want {
			t.Errorf("%s: got %v (%v), want %v", name, got, err, c.want)
		}
	}
}

func FuzzCredential(f *testing.F) {
	const scope = "TESTACCESSKEY/20240301/eu/s3/aws4_request"
	f.Add(algorithm+" Credential="+scope+", SignedHeaders=host;range, Signature=00", "20240301T000000Z", "a=1")
	f.Add("", "", "X-Amz-Algorithm="+algorithm+"&X-Amz-Credential="+scope+"&X-Amz-Date=20240301T000000Z&X-Amz-Expires=5&X-Amz-SignedHeaders=host&X-Amz-Signature=00")
	f.Fuzz(func(t *testing.T, authorization, date, text string) {
		r := &http.Request{URL: &url.URL{Path: "/"}, Header: http.Header{"Authorization": {authorization}, "X-Amz-Date": {date}}}
		query, _ := url.ParseQuery(text)
		_, err := testKeys.verify(r, query, time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC))
		if err == nil || strings.Contains(err.Error(), testKeys.AccessKeyID) {
			t.Errorf("got %v", err)
		}
	})
}
