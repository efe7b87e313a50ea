package s3server

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/bergfs/bergfs/internal/testing/icebergtest"
	"github.com/bergfs/bergfs/snapshotfs"
)

// largeFile makes the table t with one file of several buffers, which is served as it is stored.
func (l *lake) largeFile() (tb *icebergtest.Table, file icebergtest.File, key string) {
	tb, small := l.create("t", "small")
	file = l.write(tb, 4*bufferSize/8, "large")[0]
	tb.Commit(icebergtest.Remove(small...), icebergtest.Add(file))
	return tb, file, l.keysOf("db/t/current/")[0]
}

func TestRangesOfStoredAndRebuiltFiles(t *testing.T) {
	l := newLake(t)
	tb, file, stored := l.largeFile()
	tb.Commit(icebergtest.Add(tb.Vector(file, 7)))
	rebuilt := l.keysOf("db/t/current/")[0]

	for key, want := range map[string][]byte{
		stored:  must(os.ReadFile(file.Path))(t),
		rebuilt: must(fs.ReadFile(l.tree.FS(t.Context()), rebuilt))(t),
	} {
		size := len(want)
		before, sent := l.tree.Status().Traffic.BytesRead, 0
		var wg sync.WaitGroup
		for ranges, want := range map[string][]byte{
			"":                     want,
			"bytes=0-3":            want[:4],
			"bytes=-8":             want[size-8:],
			"bytes=100-":           want[100:],
			"bytes=70000-500000":   want[70000:500001],
			"bytes=5-999999999999": want[5:],
			"bytes=0-1,5-6":        want,
		} {
			sent += len(want)
			wg.Go(func() {
				out, got, err := l.get(s3.GetObjectInput{Key: &key, Range: &ranges})
				if err != nil || !bytes.Equal(got, want) || (out.ContentRange == nil) != (len(want) == size) {
					t.Errorf("%s %q: %d bytes, %v", key, ranges, len(got), err)
				}
			})
		}
		wg.Wait()
		for _, ranges := range []string{fmt.Sprintf("bytes=%d-", size), "bytes=-0"} {
			_, _, err := l.get(s3.GetObjectInput{Key: &key, Range: &ranges})
			wantError(t, err, invalidRange, fmt.Sprint(size))
		}
		for len(l.server.inFlight) > 0 { // a client can have its bytes before they are counted
			time.Sleep(time.Millisecond)
		}
		if got := l.tree.Status().Traffic.BytesRead - before; got != int64(sent) {
			t.Errorf("the status counts %d of %d bytes", got, sent)
		}
	}
}

func TestHeadListingAndConditionsAgree(t *testing.T) {
	l := newLake(t)
	_, files := l.create("t", "a")
	listed := must(l.client.ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: bucket}))(t).Contents[0]
	head := must(l.client.HeadObject(t.Context(), &s3.HeadObjectInput{Bucket: bucket, Key: listed.Key}))(t)
	tag := fmt.Sprintf(`"%016x-1"`, must(l.tree.Walk(t.Context(), *listed.Key))(t).ID())
	size := must(os.Stat(files[0].Path))(t).Size()
	if *head.ETag != tag || *listed.ETag != tag || *head.ContentLength != size || *listed.Size != size || !head.LastModified.Equal(*listed.LastModified) {
		t.Errorf("head has %s and %d, the listing %s and %d; want %s and %d", *head.ETag, *head.ContentLength, *listed.ETag, *listed.Size, tag, size)
	}

	for _, match := range []string{tag, strings.Trim(tag, `"`), "*"} {
		if _, _, err := l.get(s3.GetObjectInput{Key: listed.Key, IfMatch: &match}); err != nil {
			t.Error(err)
		}
	}
	_, _, err := l.get(s3.GetObjectInput{Key: listed.Key, IfMatch: new(`"other"`)})
	wantError(t, err, preconditionFailed)
	if _, _, err = l.get(s3.GetObjectInput{Key: listed.Key, IfNoneMatch: &tag}); err == nil || !strings.Contains(err.Error(), "304") {
		t.Errorf("got %v, want 304", err)
	}
}

func TestWhatIsNoFileIsNoKey(t *testing.T) {
	l := newLake(t)
	l.create("t", "a")
	file := l.keysOf("db/t/current/")[0]
	for _, key := range []string{"db", "db/t/current", "db/t/current/", "db/t/current/_SUCCESS", "db/t/current/_metadata", "db/t/as-of/_SUCCESS",
		"db/absent/current/a.parquet", file + "/", "db/../" + file, strings.Replace(file, "/", "//", 1), "db/t/" + changesGuardName} {
		_, _, err := l.get(s3.GetObjectInput{Key: &key})
		wantError(t, err, noSuchKey)
		_, err = l.client.HeadObject(t.Context(), &s3.HeadObjectInput{Bucket: bucket, Key: &key})
		wantError(t, err, noSuchKey)
	}

	malformed := "db/t/current/where/id.is.5"
	_, _, err := l.get(s3.GetObjectInput{Key: &malformed})
	wantError(t, err, invalidArgument, "id.is.5")
	_, err = l.client.HeadObject(t.Context(), &s3.HeadObjectInput{Bucket: bucket, Key: &malformed})
	wantError(t, err, noSuchKey)
}

func TestAFailingStoreIsNeverAnAbsentKeyOrAWholeBody(t *testing.T) {
	l := newLake(t)
	_, _, key := l.largeFile()

	l.store.unreachable.Store(new("large"))
	_, err := l.client.HeadObject(t.Context(), &s3.HeadObjectInput{Bucket: bucket, Key: &key})
	wantError(t, err, unreadable)
	_, _, err = l.get(s3.GetObjectInput{Key: &key})
	wantError(t, err, unreadable, key, errStore.Error())

	l.store.unreachable.Store(nil)
	l.store.badOffset.Store(2*bufferSize + 1)
	_, _, err = l.get(s3.GetObjectInput{Key: &key, Range: new(fmt.Sprintf("bytes=%d-", 2*bufferSize))})
	wantError(t, err, unreadable, key, errStore.Error())
	if _, body, err := l.get(s3.GetObjectInput{Key: &key}); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %d bytes and %v, want a broken connection", len(body), err)
	}
}

func TestAFileThatShrinksUnderSendfileBreaksTheConnection(t *testing.T) {
	l := newLake(t)
	_, file, key := l.largeFile()
	if _, _, err := l.get(s3.GetObjectInput{Key: &key}); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(file.Path, bufferSize); err != nil {
		t.Fatal(err)
	}
	if _, body, err := l.get(s3.GetObjectInput{Key: &key}); err == nil || l.tree.Status().ErrorCount == 0 {
		t.Errorf("got %d bytes and %v, with %d errors in the status", len(body), err, l.tree.Status().ErrorCount)
	}
}

func TestRangesShareAnOpenFileOnlyWhileItsTableIsThere(t *testing.T) {
	l := newLake(t)
	l.create("t", "a")
	in := s3.GetObjectInput{Key: &l.keysOf("db/t/snapshots/1/")[0], Range: new("bytes=0-3")}
	for range 20 {
		if _, _, err := l.get(in); err != nil {
			t.Fatal(err)
		}
	}
	if opens := l.tree.Status().Traffic.Opens; opens > 10 {
		t.Errorf("20 ranges took %d opens", opens)
	}
	l.tables.Delete("t")
	_, _, err := l.get(in)
	wantError(t, err, noSuchKey)
}

func FuzzRange(f *testing.F) {
	f.Add("bytes=1-5", int64(10))
	f.Add("bytes=-3", int64(0))
	f.Fuzz(func(t *testing.T, ranges string, size int64) {
		size = max(size, 0)
		a := planAnswer(&http.Request{Header: http.Header{"Range": {ranges}}}, http.Header{"Content-Type": {"a/b"}}, snapshotfs.Attr{Size: size})
		whole := a.status == http.StatusOK && a.offset == 0 && a.length == size
		part := a.status == http.StatusPartialContent && a.offset >= 0 && a.length > 0 && a.length <= size-a.offset
		if !whole && !part && a.status != http.StatusRequestedRangeNotSatisfiable {
			t.Errorf("%+v", a)
		}
	})
}

func TestRevisionsInKeys(t *testing.T) {
	l := newLake(t)
	tb, _ := l.create("t", "old")
	tb.Commit(icebergtest.Add(l.write(tb, 10, "new")...))
	for prefix, stem := range map[string]string{"db/t/snapshots/main~1/": "old", "DB/T/changes/main~1...main/added/": "new"} {
		listed := must(l.client.ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: bucket, Prefix: &prefix}))(t).Contents
		if len(listed) != 1 || !strings.HasPrefix(*listed[0].Key, prefix+stem) {
			t.Fatalf("%s lists %d keys, want only that of %q", prefix, len(listed), stem)
		}
		if _, body, err := l.get(s3.GetObjectInput{Key: listed[0].Key}); err != nil || int64(len(body)) != *listed[0].Size {
			t.Errorf("%s: %d bytes, %v", *listed[0].Key, len(body), err)
		}
	}
}
