package s3server

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/bergfs/bergfs/internal/testing/icebergtest"
)

// A pager lists with either version of ListObjects.
type pager struct {
	l                 *lake
	v2                bool
	prefix, delimiter string
	size              int32
	after             string
	token             *string
	done              bool
}

// next returns the keys and common prefixes of the next page.
func (p *pager) next() (keys []string, err error) {
	var objects []types.Object
	var prefixes []types.CommonPrefix
	size := aws.Int32(cmp.Or(p.size, 5000))
	if p.v2 {
		out, err := p.l.client.ListObjectsV2(p.l.t.Context(), &s3.ListObjectsV2Input{Bucket: bucket, Prefix: &p.prefix, Delimiter: &p.delimiter,
			MaxKeys: size, StartAfter: &p.after, ContinuationToken: p.token, EncodingType: types.EncodingTypeUrl})
		if err != nil {
			return nil, err
		}
		objects, prefixes, p.token, p.done = out.Contents, out.CommonPrefixes, out.NextContinuationToken, !*out.IsTruncated
	} else {
		out, err := p.l.client.ListObjects(p.l.t.Context(), &s3.ListObjectsInput{Bucket: bucket, Prefix: &p.prefix, Delimiter: &p.delimiter,
			MaxKeys: size, Marker: &p.after, EncodingType: types.EncodingTypeUrl})
		if err != nil {
			return nil, err
		}
		objects, prefixes, p.done = out.Contents, out.CommonPrefixes, !*out.IsTruncated
		p.after = must(url.QueryUnescape(aws.ToString(out.NextMarker)))(p.l.t)
	}
	for _, o := range objects {
		keys = append(keys, must(url.QueryUnescape(*o.Key))(p.l.t))
	}
	for _, c := range prefixes {
		keys = append(keys, must(url.QueryUnescape(*c.Prefix))(p.l.t))
	}
	if len(keys) > int(*size) {
		p.l.t.Errorf("a page of %d has %d keys", *size, len(keys))
	}
	if len(objects) > 0 && len(prefixes) > 0 {
		slices.Sort(keys)
	}
	return keys, nil
}

// rest returns the keys of the pages that are left, or those before the one that fails.
func (p *pager) rest() (keys []string, err error) {
	for !p.done && err == nil {
		var page []string
		page, err = p.next()
		keys = append(keys, page...)
	}
	return keys, err
}

func bothVersions(t *testing.T, test func(t *testing.T, v2 bool)) {
	t.Run("v1", func(t *testing.T) { test(t, false) })
	t.Run("v2", func(t *testing.T) { test(t, true) })
}

func wantKeys(t *testing.T, what string, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

func TestListings(t *testing.T) {
	l := newLake(t)
	a, _ := l.create("a", "x1", "x2", "y")
	a.Commit(icebergtest.Add(l.write(a, 10, "z")...))
	l.create("a.b", "only")
	l.create("a0", "p", "q")
	current := l.keysOf("db/a/current/")
	asOf := l.keysOf("db/a/as-of/")[0] + "/"
	everything := slices.Concat(l.keysOf("db/a.b/current/"), current, l.keysOf("db/a0/current/"))

	for _, c := range []struct {
		prefix, delimiter, after string
		want                     []string
	}{
		{"", "/", "", []string{".bergfs/", "db/"}},
		{"db/", "/", "", []string{"db/a.b/", "db/a/", "db/a0/"}},
		{"db/", "/", "db/a/", []string{"db/a0/"}},
		{"db/a/c", "/", "", []string{"db/a/changes/", "db/a/current/"}},
		{"db/a/current", "/", "", []string{"db/a/current/"}},
		{"db/a/snapshots/", "/", "", []string{"db/a/snapshots/1/", "db/a/snapshots/2/"}},
		{"db/a/current/", "/", "", current},
		{"db/a/current/x", "", "", current[:2]},
		{"db/a/current/", "", "db/a/current/x9", current[2:]},
		{current[1], "", "", current[1:2]},
		{"db/a/cur", "", "", current},
		{"db/a/", "", "", current},
		{"", "", "", everything},
		{"db/a", "", "", everything},
		{"db/", "", "db/a/current/x9", everything[3:]},
		{"db/a/snapshots/1", "", "", l.keysOf("db/a/snapshots/1/")},
		{asOf, "", "", l.keysOf(asOf)},
		{"db/a/current/packed/", "", "", l.keysOf("db/a/current/packed/")},
		{"db/a/current/where/id.gt.5/", "/", "", l.keysOf("db/a/current/where/id.gt.5/")},
		{"db/a/changes/1..main/added/", "", "", l.keysOf("db/a/changes/1..main/added/")},
		{"db/a/tags/", "", "", nil},
		{"db/absent/", "", "db/absent/x", nil},
		{"db/a/current/_delta_log/", "/", "", nil},
		{"db/a/changes/_spark_metadata/", "/", "", nil},
		{current[0] + "/", "/", "", nil},
		{"db//a/", "/", "", nil},
		{"db/../", "/", "", nil},
		{"/", "/", "", nil},
	} {
		for _, v2 := range []bool{false, true} {
			for _, size := range []int32{0, 1, 3} {
				p := pager{l: l, v2: v2, prefix: c.prefix, delimiter: c.delimiter, after: c.after, size: size}
				wantKeys(t, fmt.Sprintf("%q by %q after %q, v2 %v, pages of %d", c.prefix, c.delimiter, c.after, v2, size), must(p.rest())(t), c.want)
			}
		}
	}

	_, err := (&pager{l: l, prefix: "db/a/current/where/nope.eq.1/"}).rest()
	wantError(t, err, invalidArgument, "nope")
	_, err = (&pager{l: l, delimiter: "-"}).rest()
	wantError(t, err, notImplemented, "use /")
	_, err = (&pager{l: l, v2: true, token: new("made-up")}).rest()
	wantError(t, err, invalidArgument, listAgain)
}

func TestARecursiveListingIsOneDatasetOrSaysSo(t *testing.T) {
	l := newLake(t)
	tb, _ := l.create("t", "a")
	tb.Commit(icebergtest.Add(l.write(tb, 10, "b")...))
	tb.Tag("v1", 1).Tag("v2", 1)

	for _, prefix := range []string{"snapshots/", "snapshots", "branches/", "tags/", "tags/v", "as-of/", "changes/1..2/", "changes/1..main/", "c"} {
		prefix = "db/t/" + prefix
		_, err := (&pager{l: l, v2: true, prefix: prefix}).rest()
		wantError(t, err, invalidRequest, prefix, "read one directory, such as db/t/")

		probe := pager{l: l, v2: true, prefix: prefix, size: 2}
		if keys := must(probe.next())(t); len(keys) != 1 {
			t.Errorf("a probe of %s gives %q", prefix, keys)
		}
		_, err = probe.rest()
		wantError(t, err, invalidRequest)
	}

	// A pattern finds every pair, and a reader of all keys meets the guard first.
	guard := "db/t/changes/" + changesGuardName
	want := []string{guard}
	for _, pair := range l.keysOf("db/t/changes/") {
		want = slices.Concat(want, []string{pair + "/.read-added-or-removed.parquet"}, l.keysOf(pair+"/added/"), l.keysOf(pair+"/removed/"), []string{pair + "/summary.json"})
	}
	bothVersions(t, func(t *testing.T, v2 bool) {
		wantKeys(t, "changes", must((&pager{l: l, v2: v2, prefix: "db/t/changes/", size: 2}).rest())(t), want)
	})
	if _, body, err := l.get(s3.GetObjectInput{Key: &guard}); string(body) != changesGuardText {
		t.Errorf("the guard is %q, %v", body, err)
	}
}

func TestACommitBetweenPagesChangesNeitherListing(t *testing.T) {
	bothVersions(t, func(t *testing.T, v2 bool) {
		l := newLake(t)
		tb, files := l.create("t", "a", "b", "c", "d", "e")
		first := pager{l: l, v2: v2, prefix: "db/", size: 2}
		second := first
		old := must(first.next())(t)

		// The first page stays the same, so a marker alone could not tell the two listings apart.
		tb.Commit(icebergtest.Remove(files[2:]...), icebergtest.Add(l.write(tb, 10, "cc", "dd")...))
		latest := must(second.next())(t)
		old, latest = append(old, must(first.rest())(t)...), append(latest, must(second.rest())(t)...)

		inCurrent := func(dir string) (keys []string) {
			for _, key := range l.keysOf(dir) {
				keys = append(keys, "db/t/current/"+strings.TrimPrefix(key, dir))
			}
			return keys
		}
		wantKeys(t, "begun before the commit", old, inCurrent("db/t/snapshots/1/"))
		wantKeys(t, "begun after it", latest, inCurrent("db/t/snapshots/2/"))
		for _, key := range old {
			if _, _, err := l.get(s3.GetObjectInput{Key: &key}); err != nil {
				t.Error(err)
			}
		}
	})
}

func TestAPageFailsIfItsSnapshotIsNotKnown(t *testing.T) {
	l := newLake(t)
	tb, files := l.create("t", "a", "b", "c")
	begin := func(v2 bool) *pager {
		p := &pager{l: l, v2: v2, prefix: "db/t/current/", size: 1}
		must(p.next())(t)
		return p
	}
	forget := func() {
		c := &l.server.cursors
		c.mu.Lock()
		defer c.mu.Unlock()
		clear(c.states.young)
		clear(c.markers.young)
	}

	v1, v2 := begin(false), begin(true)
	forget()
	_, err := v1.rest()
	wantError(t, err, listingChanged, listAgain)
	wantKeys(t, "a token of the present state", must(v2.rest())(t), l.keysOf("db/t/current/")[1:])

	v2 = begin(true)
	forget()
	tb.Commit(icebergtest.Remove(files[2]))
	_, err = v2.rest()
	wantError(t, err, listingChanged, listAgain)

	// A page of one key cannot be shortened to get a marker of its own.
	v1 = begin(false)
	tb.Commit(icebergtest.Remove(files[1]), icebergtest.Add(files[2]))
	begin(false)
	_, err = v1.rest()
	wantError(t, err, listingChanged)

	v2 = begin(true)
	l.tables.Delete("t")
	_, err = v2.rest()
	wantError(t, err, listingChanged, "has gone")
}

func TestMarkersOutlastAnyNumberOfCommits(t *testing.T) {
	l := newLake(t)
	tb, _ := l.create("t", "a", "b", "c")
	for i := range 5 { // the first page stays the same, and has only two keys
		want := l.keysOf("db/t/current/")
		p := pager{l: l, prefix: "db/t/current/", delimiter: "/", size: 2}
		first := must(p.next())(t)
		tb.Commit(icebergtest.Add(l.write(tb, 10, fmt.Sprint("z", i))...))
		wantKeys(t, fmt.Sprint("after commit ", i), append(first, must(p.rest())(t)...), want)
	}
}

func TestAFailureIsNeverAShorterListingOrAGuessedSize(t *testing.T) {
	for _, lost := range []string{"b.parquet", ".avro"} {
		l := newLake(t)
		l.create("t", "a", "b")
		l.store.unreachable.Store(&lost)
		for _, prefix := range []string{"", "db/t/current/"} {
			_, err := (&pager{l: l, v2: true, prefix: prefix}).rest()
			wantError(t, err, unreadable, "db/t/current/", lost, errStore.Error(), "check that it is reachable")
		}
		if l.tree.Status().ErrorCount == 0 {
			t.Error("the status has no error")
		}
		l.store.unreachable.Store(nil)
		wantKeys(t, "after recovery", must((&pager{l: l}).rest())(t), l.keysOf("db/t/current/"))
	}
}

func TestAPageHasAtMostAThousandKeys(t *testing.T) {
	l := newLake(t)
	tb, _ := l.create("t", "a")
	for i := range maxPageSize {
		l.tables.Store(fmt.Sprint("t", i), tb)
	}
	p := pager{l: l, v2: true, prefix: "db/", delimiter: "/"}
	if keys := must(p.next())(t); len(keys) != maxPageSize || p.done {
		t.Errorf("%d keys, done %v", len(keys), p.done)
	}
}

func FuzzListRequest(f *testing.F) {
	f.Add("list-type=2&prefix=a%2Fb&delimiter=%2F&max-keys=7&continuation-token=AAAAAAAAAAdhL2I")
	f.Add("marker=a&encoding-type=url&max-keys=99999999999")
	f.Fuzz(func(t *testing.T, text string) {
		query, _ := url.ParseQuery(text)
		q, err := parseListRequest(query)
		if err != nil {
			return
		}
		if q.maxKeys < 0 || q.maxKeys > maxPageSize {
			t.Errorf("a page of %d", q.maxKeys)
		}
	})
}

func FuzzCursor(f *testing.F) {
	f.Add("AAAAAAAAAAdhL2I")
	f.Add("db/t/current/a.parquet~1f")
	f.Fuzz(func(t *testing.T, text string) {
		if _, after, ok := parseToken(text); ok && after == "" {
			t.Error("a token without a key would start the listing over")
		}
		if _, after, ok := parseMarker(text); !strings.HasPrefix(text, after) || ok == (after == text) {
			t.Errorf("as a marker it has the key %q", after)
		}
		key := text + dataExtension
		if id, after, ok := parseToken(new(cursors).issueToken(item{key: key})); !ok || id != noState || after != key {
			t.Errorf("a token came back as %d and %q", id, after)
		}
		if id, after, ok := parseMarker(key + "~1f"); !ok || id != 0x1f || after != key {
			t.Errorf("a marker came back as %d and %q", id, after)
		}
	})
}

// FuzzKey takes any text for a key, a prefix and a marker. What is listed must be in order, and be found.
func FuzzKey(f *testing.F) {
	l := newLake(f)
	l.create("t", "a", "b")
	f.Add("db/t/current/where/id.gt.5/", "", true)
	f.Add("db/t/changes/", "db/t/changes/"+changesGuardName, true)
	f.Add("db/t/metadata/", "", true)
	f.Add("db/../db//t", "db/t/current/a.parquet~0", false)
	f.Fuzz(func(t *testing.T, key, after string, recursive bool) {
		ctx, s := t.Context(), l.server
		if _, err := s.findFile(ctx, key); err == nil && path.Clean(key) != key {
			t.Error("a file has a further name")
		}
		q := listRequest{prefix: key, after: after, maxKeys: maxPageSize, delimiter: "/"}
		if recursive {
			q.delimiter = ""
		}
		from, err := s.resume(ctx, q)
		if err != nil {
			return
		}
		items, _, _ := s.page(ctx, q, from)
		last := from.after
		for _, it := range items {
			if it.key <= last || !q.couldList(it.key) {
				t.Errorf("%q follows %q", it.key, last)
			}
			last = it.key
			if _, err := s.findFile(ctx, it.key); (err == nil) != (it.file != nil) {
				t.Errorf("%q: %v", it.key, err)
			}
		}
	})
}
