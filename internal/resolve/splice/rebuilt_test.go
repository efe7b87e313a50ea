package splice

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	arrow "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/format/crypt"
	"github.com/bergfs/bergfs/internal/format/parquet"
	"github.com/bergfs/bergfs/internal/resolve/datafile"
	"github.com/bergfs/bergfs/internal/resolve/rowmask"
	"github.com/bergfs/bergfs/storage"
)

func cacheIn(t *testing.T, dir string) *cache.Cache {
	c := must(cache.New(cache.Options{Dir: dir}))
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// countedStore counts opens, of which each build of a piece makes one.
type countedStore struct {
	oneFile
	opens *atomic.Int64
}

func (s countedStore) Open(ctx context.Context, path string) (storage.Object, error) {
	s.opens.Add(1)
	return s.oneFile.Open(ctx, path)
}

// serveChunk returns the first chunk of the file with that name and mask, its pieces, and how many of them were built.
func (f *fixture) serveChunk(t *testing.T, c *cache.Cache, name byte, mask rowmask.Mask) (data []byte, pieces []piece, builds int) {
	var opens atomic.Int64
	o := Open(NewPlan(f.target.Schema, f.Footer, must(f.target.Project(f.Schema, nil)), true), Source{
		Files: datafile.Files{Cache: c, Table: &iceberg.Table{Metadata: &iceberg.Metadata{}, Store: countedStore{oneFile{object: f.Object}, &opens}}},
		Entry: &iceberg.Entry{}, Rows: fixedMask(mask), ID: [16]byte{name},
	}, f.Object).(*file)
	defer o.Close()
	layout := must(o.layoutFor(t.Context(), 0, must(o.liveRows(t.Context())), 0))
	opens.Store(0)
	data = must(io.ReadAll(io.NewSectionReader(storage.Reader(t.Context(), o), o.slots[0].offset, layout.size)))
	return data, layout.pieces, int(opens.Load())
}

func TestACommitRebuildsOnlyThePiecesThatLoseRows(t *testing.T) {
	f := textFixture(100_000, 30, func(row int) bool { return row%100 == 7 },
		append(slices.Clip(javaLike), arrow.WithDataPageSize(256<<10))...)
	dir := t.TempDir()
	c := cacheIn(t, dir)
	first, pieces, builds := f.serveChunk(t, c, 1, f.Mask)
	if builds != len(pieces) || builds < 4 {
		t.Fatalf("%d builds for %d pieces", builds, len(pieces))
	}
	if again, _, builds := f.serveChunk(t, c, 2, f.Mask); builds != 0 || !bytes.Equal(again, first) {
		t.Errorf("under a new name: %d builds, the same bytes: %t", builds, bytes.Equal(again, first))
	}
	more := slices.Clone(f.Mask)
	more.Kill(50_000)
	want, _, _ := f.serveChunk(t, cacheIn(t, t.TempDir()), 3, more)
	if got, _, builds := f.serveChunk(t, c, 3, more); builds != 1 || !bytes.Equal(got, want) {
		t.Errorf("with one more dead row: %d builds, the right bytes: %t", builds, bytes.Equal(got, want))
	}
	must(0, c.Close())
	if got, _, builds := f.serveChunk(t, cacheIn(t, dir), 4, more); builds != 0 || !bytes.Equal(got, want) {
		t.Errorf("in another process: %d builds, the right bytes: %t", builds, bytes.Equal(got, want))
	}
	eachFile(dir, func(path string, content []byte) {
		content[len(content)/2]++
		must(0, os.WriteFile(path, content, 0o600))
	})
	if got, _, builds := f.serveChunk(t, cacheIn(t, dir), 5, more); builds != len(pieces) || !bytes.Equal(got, want) {
		t.Errorf("with damaged backups: %d builds, the right bytes: %t", builds, bytes.Equal(got, want))
	}
}

func TestAFileRewrittenInItsPlaceSharesNoPieces(t *testing.T) {
	dead := func(row int) bool { return row%100 == 7 }
	written := func(text string) *fixture {
		return fixtureOf(1, 1000, dead, func(row int) string { return fmt.Sprint(text, row) },
			arrow.WithCompression(compress.Codecs.Uncompressed))
	}
	before, after := written("before"), written("after!") // Their pages have the same places and sizes.
	c := cacheIn(t, t.TempDir())
	before.serveChunk(t, c, 1, before.Mask)
	if got, _, _ := after.serveChunk(t, c, 1, after.Mask); bytes.Contains(got, []byte("before")) || !bytes.Contains(got, []byte("after!")) {
		t.Error("the chunk has the values of the earlier file")
	}
}

func eachFile(dir string, visit func(path string, content []byte)) {
	must(0, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			visit(path, must(os.ReadFile(path)))
		}
		return err
	}))
}

// One kept piece serves for every size, also for those that only a later try fits.
func TestAKeptPieceGivesTheBytesOfAFreshBuild(t *testing.T) {
	f := newFixture(1, 300)
	o, _ := f.open(t, 0)
	whole := o.divider(0, must(o.liveRows(t.Context()))).whole(o.slots[0].size)
	least := must(o.buildPiece(t.Context(), io.Discard, pieceRef{0, whole, f.Mask}, buildMode{unpadded: true}))
	for _, step := range []int64{-1, 1} {
		o, _ := f.open(t, 0)
		for i := range int64(40) {
			whole.size = least + step*(i-20)
			ref := pieceRef{0, whole, f.Mask}
			var want bytes.Buffer
			must(0, tryModes(whole.effort, func(mode buildMode) error {
				want.Reset()
				_, err := o.buildPiece(t.Context(), &want, ref, mode)
				return err
			}))
			got := bytes.Repeat([]byte{0xff}, int(whole.size))
			for off := 0; off < len(got); off += 7 {
				must(0, o.rebuilt.read(t.Context(), o.job(ref), got[off:min(off+7, len(got))], int64(off)))
			}
			if !bytes.Equal(got, want.Bytes()) {
				t.Fatalf("the bytes differ at a size of %d, where %d are needed", whole.size, least)
			}
		}
	}
}

func TestAJoinedChunkOfEncryptedFilesIsKeptSealed(t *testing.T) {
	const text = "a confidential value"
	dir, leaf := t.TempDir(), newFixture(1, 1).target.Schema.Leaves[0]
	read := func(c *cache.Cache, key string) (builds int) {
		j := Joined{
			Contents: Contents{Entries: 1, Values: 1, Bytes: int64(4 + len(text))}, Leaf: leaf,
			Files: datafile.Files{Cache: c, Table: &iceberg.Table{Metadata: &iceberg.Metadata{}}},
			Entry: &iceberg.Entry{Key: crypt.NewKeyMetadata([]byte("\x01\x20" + strings.Repeat(key, 16) + "\x00\x00"))},
			Prepare: func(context.Context) (Batches, error) {
				builds++
				return func(_ context.Context, visit func(*parquet.Batch) error) error {
					return visit(&parquet.Batch{Rep: []uint8{0}, Def: []uint8{0}, Values: parquet.Values{Var: [][]byte{[]byte(text)}}})
				}, nil
			},
		}
		for range 3 {
			got := make([]byte, j.Size(leaf))
			if must(0, new(Pieces).ReadJoined(t.Context(), j, got, 0)); !bytes.Contains(got, []byte(text)) {
				t.Errorf("the chunk is %q", got)
			}
		}
		must(0, c.Close())
		return builds
	}
	if got := []int{read(cacheIn(t, dir), "a"), read(cacheIn(t, dir), "a"), read(cacheIn(t, dir), "b")}; !slices.Equal(got, []int{1, 0, 1}) {
		t.Errorf("builds at first, with the same key and with another: %v", got)
	}
	eachFile(dir, func(path string, content []byte) {
		if bytes.Contains(content, []byte(text)) {
			t.Errorf("%s holds plaintext", path)
		}
	})
}
