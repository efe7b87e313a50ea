package s3server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"go.uber.org/goleak"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/catalog"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/store/local"
	"github.com/bergfs/bergfs/internal/testing/icebergtest"
	"github.com/bergfs/bergfs/snapshotfs"
	"github.com/bergfs/bergfs/storage"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	testKeys = Keys{"TESTACCESSKEY", "test/secret+key"}
	bucket   = aws.String(Bucket)
)

func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

// A lake is a catalog with the one namespace db, a server of it, and a client of that.
type lake struct {
	t      testing.TB
	tree   *snapshotfs.Tree
	server *Server
	url    string
	client *s3.Client
	http   *http.Client
	log    lockedBuffer

	tables sync.Map // name to *icebergtest.Table
	store  faultyStore
}

func newLake(t testing.TB, edits ...func(*Options)) *lake {
	l := &lake{t: t, http: &http.Client{Transport: &http.Transport{}}}
	l.store.Store = local.New()
	log := slog.New(slog.NewTextHandler(&l.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	c := must(cache.New(cache.Options{Dir: t.TempDir()}))(t)
	l.tree = must(snapshotfs.New(t.Context(), l, snapshotfs.Options{Cache: c, Logger: log}))(t)
	opts := Options{Keys: testKeys, Logger: log}
	for _, edit := range edits {
		edit(&opts)
	}
	l.server = New(l.tree, opts)
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	served := make(chan error)
	go func() { served <- l.server.Serve(listener) }()
	t.Cleanup(func() {
		l.http.CloseIdleConnections()
		if err := errors.Join(l.server.Shutdown(context.Background()), <-served, l.tree.Close(), c.Close()); err != nil {
			t.Error(err)
		}
	})
	l.url = "http://" + listener.Addr().String()
	l.client = l.clientWith(testKeys)
	return l
}

func (l *lake) clientWith(k Keys) *s3.Client {
	return s3.New(s3.Options{
		BaseEndpoint: &l.url,
		UsePathStyle: true,
		Region:       "eu-north-1",
		HTTPClient:   l.http,
		Credentials:  credentials.NewStaticCredentialsProvider(k.AccessKeyID, k.SecretAccessKey, ""),
	})
}

func (l *lake) List(_ context.Context, namespace []string) (listing catalog.Listing, _ error) {
	if len(namespace) == 0 {
		return catalog.Listing{Namespaces: []string{"db"}}, nil
	}
	for name := range l.tables.Range {
		listing.Tables = append(listing.Tables, name.(string))
	}
	return listing, nil
}

func (l *lake) Load(_ context.Context, name []string, _ *catalog.Table) (*catalog.Table, error) {
	if len(name) != 2 {
		return nil, catalog.ErrNotFound
	}
	tb, ok := l.tables.Load(name[1])
	if !ok {
		return nil, catalog.ErrNotFound
	}
	text, err := os.ReadFile(tb.(*icebergtest.Table).MetadataPath())
	if err != nil {
		return nil, err
	}
	metadata, err := iceberg.ParseMetadata(text)
	return &catalog.Table{Table: &iceberg.Table{Metadata: metadata, Store: &l.store}}, err
}

func (l *lake) Close() error { return nil }

// create makes a table of one commit, with a small file for each stem.
func (l *lake) create(name string, stems ...string) (*icebergtest.Table, []icebergtest.File) {
	tb := icebergtest.New(l.t, l.t.TempDir(), 3, icebergtest.Col(1, "id", "long"))
	files := l.write(tb, 10, stems...)
	tb.Commit(icebergtest.Add(files...))
	l.tables.Store(name, tb)
	return tb, files
}

// write makes a data file of random rows for each stem.
func (l *lake) write(tb *icebergtest.Table, rows int, stems ...string) (files []icebergtest.File) {
	id := must(schema.NewPrimitiveNode("id", parquet.Repetitions.Optional, parquet.Types.Int64, 1, -1))(l.t)
	root := must(schema.NewGroupNode("table", parquet.Repetitions.Required, schema.FieldList{id}, -1))(l.t)
	random := rand.New(rand.NewPCG(1, 2))
	for _, stem := range stems {
		values, levels := make([]int64, rows), make([]int16, rows)
		for i := range values {
			values[i], levels[i] = random.Int64(), 1
		}
		var data bytes.Buffer
		w := file.NewParquetWriter(&data, root, file.WithWriterProps(parquet.NewWriterProperties(parquet.WithDictionaryDefault(false))))
		column := must(must(w.AppendRowGroupChecked())(l.t).NextColumn())(l.t)
		must(column.(*file.Int64ColumnChunkWriter).WriteBatch(values, levels, nil))(l.t)
		path := tb.Path("data/" + stem + ".parquet")
		if err := errors.Join(w.Close(), os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data.Bytes(), 0o644)); err != nil {
			l.t.Fatal(err)
		}
		files = append(files, icebergtest.Data(path, int64(rows)))
	}
	return files
}

// keysOf returns the keys of a directory's files, as the tree has them.
func (l *lake) keysOf(dir string) (keys []string) {
	l.t.Helper()
	n := must(l.tree.Walk(l.t.Context(), dir))(l.t)
	for _, e := range must(n.(snapshotfs.Dir).List(l.t.Context()))(l.t) {
		keys = append(keys, dir+e.Name)
	}
	return keys
}

func (l *lake) get(in s3.GetObjectInput) (*s3.GetObjectOutput, []byte, error) {
	in.Bucket = bucket
	out, err := l.client.GetObject(l.t.Context(), &in)
	if err != nil {
		return nil, nil, err
	}
	defer out.Body.Close()
	body, err := io.ReadAll(out.Body)
	return out, body, err
}

// fetch sends a GET as it is, and returns the answer with its body.
func (l *lake) fetch(url string) (*http.Response, string) {
	l.t.Helper()
	resp := must(l.http.Get(url))(l.t)
	defer resp.Body.Close()
	return resp, string(must(io.ReadAll(resp.Body))(l.t))
}

// wantError checks the status and the code of a client's error, and that it says each of the words.
func wantError(t *testing.T, err error, want errorCode, words ...string) {
	t.Helper()
	response, _ := errors.AsType[*awshttp.ResponseError](err)
	api, ok := errors.AsType[smithy.APIError](err)
	if !ok || response.HTTPStatusCode() != want.status || response.Response.Header.Get("X-Amz-Error-Code") != want.name ||
		response.Response.Request.Method != http.MethodHead && api.ErrorCode() != want.name {
		t.Errorf("got %v, want %v", err, want)
		return
	}
	for _, word := range words {
		if !strings.Contains(api.ErrorMessage(), word) {
			t.Errorf("%q does not say %q", api.ErrorMessage(), word)
		}
	}
}

// A faultyStore can fail to open some files, or to read them at one offset.
type faultyStore struct {
	storage.Store
	unreachable atomic.Pointer[string] // a part of their locations
	badOffset   atomic.Int64           // while it is set, files are not opened as local ones
}

var errStore = errors.New("the store is down")

func (s *faultyStore) Open(ctx context.Context, location string) (storage.Object, error) {
	if part := s.unreachable.Load(); part != nil && strings.Contains(location, *part) {
		return nil, fmt.Errorf("%s: %w", location, errStore)
	}
	o, err := s.Store.Open(ctx, location)
	if bad := s.badOffset.Load(); bad > 0 && err == nil {
		return faultyObject{o, bad}, nil
	}
	return o, err
}

type faultyObject struct {
	storage.Object
	bad int64
}

func (o faultyObject) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	if off <= o.bad && o.bad < off+int64(len(p)) {
		return 0, errStore
	}
	return o.Object.ReadAt(ctx, p, off)
}

type lockedBuffer struct {
	mu   sync.Mutex
	text []byte
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.text = append(b.text, p...)
	return len(p), nil
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return string(b.text)
}
