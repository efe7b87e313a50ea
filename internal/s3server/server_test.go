package s3server

import (
	"crypto/tls"
	"html"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
)

func TestTheBucket(t *testing.T) {
	l := newLake(t)
	l.create("t", "a")
	ctx, key := t.Context(), &l.keysOf("db/t/current/")[0]

	if all := must(l.client.ListBuckets(ctx, nil))(t).Buckets; len(all) != 1 || *all[0].Name != Bucket {
		t.Errorf("the buckets are %v", all)
	}
	if region := must(l.client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: bucket}))(t).BucketRegion; *region != l.client.Options().Region {
		t.Errorf("the region is %s", *region)
	}
	must(l.client.GetBucketLocation(ctx, &s3.GetBucketLocationInput{Bucket: bucket}))(t)
	_, err := l.client.ListObjectsV2(ctx, &s3.ListObjectsV2Input{Bucket: new("other")})
	wantError(t, err, noSuchBucket, Bucket)

	_, err = l.client.PutObject(ctx, &s3.PutObjectInput{Bucket: bucket, Key: key, Body: strings.NewReader("new")})
	wantError(t, err, accessDenied, "read-only")
	_, err = l.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: bucket, Key: key})
	wantError(t, err, accessDenied, "read-only")
	_, err = l.client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{Bucket: bucket, Key: key})
	wantError(t, err, accessDenied, "read-only")

	_, err = l.client.GetObjectAcl(ctx, &s3.GetObjectAclInput{Bucket: bucket, Key: key})
	wantError(t, err, notImplemented, "acl")
	_, err = l.client.ListObjectVersions(ctx, &s3.ListObjectVersionsInput{Bucket: bucket})
	wantError(t, err, notImplemented, "versions")
	_, _, err = l.get(s3.GetObjectInput{Key: key, PartNumber: new(int32(1))})
	wantError(t, err, notImplemented, "partNumber")
}

const oddName = "50% a+b=c&d <i>\"é雪\x01?#"

func TestOddNamesRoundTrip(t *testing.T) {
	l := newLake(t)
	_, files := l.create(oddName, oddName)
	want := string(must(os.ReadFile(files[0].Path))(t))
	dir := l.keysOf("db/")[0] + "/current/"
	key := l.keysOf(dir)[0]

	wantKeys(t, "encoded", must((&pager{l: l, prefix: dir}).rest())(t), []string{key})
	plain := must(l.client.ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: bucket, Prefix: &dir}))(t)
	wantKeys(t, "plain", []string{*plain.Prefix, *plain.Contents[0].Key}, []string{dir, key})
	if _, got, err := l.get(s3.GetObjectInput{Key: &key}); string(got) != want {
		t.Errorf("%s: %d bytes, %v", key, len(got), err)
	}
	_, _, err := l.get(s3.GetObjectInput{Key: new(oddName + "\r\n")})
	wantError(t, err, noSuchKey, "<i>\"é雪")
	if got, want := readableXML(`"it's" <&#34;>`).Escaped, `"it's" &lt;&amp;#34;&gt;`; got != want {
		t.Errorf("a message is sent as %s, want %s", got, want)
	}
}

func TestABrowserGetsExplorersAndNoDataFile(t *testing.T) {
	l := newLake(t)
	l.create(oddName, "a")
	l.create("t", "a")
	index := l.url + l.server.IndexPath()

	_, page := l.fetch(index)
	links := regexp.MustCompile(`href="\./([^"]*)explorer\.html"`).FindAllStringSubmatch(page, -1)
	if len(links) != 2 || strings.Contains(page, "<i>") {
		t.Fatalf("the index is %s", page)
	}
	table := index + html.UnescapeString(links[0][1])
	for url, want := range map[string]string{index: "text/html", table + "explorer.html": "text/html", table + "metadata/explorer/table.js?1": "text/javascript"} {
		resp, _ := l.fetch(url)
		h := resp.Header
		if resp.StatusCode != http.StatusOK || !strings.HasPrefix(h.Get("Content-Type"), want) ||
			h.Get("Referrer-Policy") != "no-referrer" || h.Get("X-Content-Type-Options") != "nosniff" || h.Get("Cache-Control") != "no-store" {
			t.Errorf("%s: %s %v", url, resp.Status, h)
		}
	}

	key := l.keysOf("db/t/current/")[0]
	for _, url := range []string{
		l.url + browsePrefix,
		l.url + New(l.tree, Options{}).IndexPath() + "db/t/explorer.html",
		index + key,
		index + "db/t/metadata/explorer/../../../../" + key,
		index + ".bergfs/status.json",
	} {
		if resp, _ := l.fetch(url); resp.StatusCode != http.StatusForbidden {
			t.Errorf("%s: %s", url, resp.Status)
		}
	}
}

func TestTLS(t *testing.T) {
	certified := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	defer certified.Close()
	l := newLake(t, func(o *Options) { o.TLS = &tls.Config{Certificates: certified.TLS.Certificates} })
	l.url, l.http = strings.Replace(l.url, "http", "https", 1), certified.Client()
	l.client = l.clientWith(testKeys)
	_, file, key := l.largeFile()
	if _, got, err := l.get(s3.GetObjectInput{Key: &key}); string(got) != string(must(os.ReadFile(file.Path))(t)) {
		t.Errorf("%d bytes, %v", len(got), err)
	}
}

func TestLimitsOnHeadersAndConnections(t *testing.T) {
	l := newLake(t)
	l.server.connections.Add(maxConnections)
	conn := must(net.Dial("tcp", strings.TrimPrefix(l.url, "http://")))(t)
	defer conn.Close()
	_, _ = io.WriteString(conn, "GET / HTTP/1.0\r\n\r\n") // it may be closed already
	if answer, _ := io.ReadAll(conn); len(answer) > 0 {
		t.Errorf("a connection too many got %s", answer)
	}
	l.server.connections.Add(-maxConnections)

	resp := must(l.http.Get(l.url + "/" + strings.Repeat("a", 2*maxHeaderBytes)))(t)
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusRequestHeaderFieldsTooLarge {
		t.Errorf("a long request got %s", resp.Status)
	}
}
