package splice

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	arrow "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"

	"github.com/bergfs/bergfs/internal/format/parquet"
	"github.com/bergfs/bergfs/internal/resolve/rowmask"
	"github.com/bergfs/bergfs/storage"
)

const secret = "a deleted value"

// textFixture has rows of random text, each followed by the same filler. The dead rows hold the secret.
func textFixture(rows, filler int, dead func(row int) bool, props ...arrow.WriterProperty) *fixture {
	r, tail := rand.New(rand.NewPCG(1, 2)), strings.Repeat("the same words ", filler)[:filler]
	return fixtureOf(1, rows, dead, func(row int) string {
		if dead(row) {
			return fmt.Sprint(secret, row)
		}
		return fmt.Sprintf("%x%x%s", r.Uint64(), r.Uint64(), tail)
	}, props...)
}

var javaLike = []arrow.WriterProperty{
	arrow.WithCompression(compress.Codecs.Zstd), arrow.WithPageIndexEnabled(true),
	arrow.WithDataPageSize(64 << 10), arrow.WithBatchSize(100), arrow.WithDictionaryPageSizeLimit(100_000),
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// decompressed returns what the pages of a file's first chunk hold.
func decompressed(t *testing.T, o storage.Object) (all []byte) {
	footer := must(parquet.ReadFooter(t.Context(), o))
	pages := parquet.OpenPages(o, footer.Schema.Leaves[0], &footer.Groups[0].Chunks[0])
	defer pages.Close()
	for pages.Next(t.Context()) == nil {
		must(0, pages.Load(t.Context()))
		all = append(all, pages.Values...)
	}
	return all
}

func TestRandomChunksInPieces(t *testing.T) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			r, codecs := rand.New(rand.NewPCG(seed, 0)), compress.Codecs
			filler := pick(r, 0, 30, 700)
			rows := (2 << 20) / (filler + 36)
			period, length := pick(r, 2, 100, 5000, rows), pick(r, 0.0, 0.0, 0.3, 0.98)
			start := r.IntN(period)
			dead := func(row int) bool { return row != rows/3 && (row+start)%period <= int(length*float64(period-2)) }
			f := textFixture(rows, filler, dead,
				arrow.WithCompression(pick(r, codecs.Zstd, codecs.Zstd, codecs.Zstd, codecs.Snappy, codecs.Gzip)),
				arrow.WithPageIndexEnabled(r.IntN(4) > 0),
				arrow.WithDataPageVersion(pick(r, arrow.DataPageV1, arrow.DataPageV2)),
				arrow.WithDataPageSize(pick[int64](r, 2<<10, 64<<10, 1<<20)), arrow.WithBatchSize(20),
				arrow.WithEncoding(pick(r, arrow.Encodings.Plain, arrow.Encodings.Plain, arrow.Encodings.DeltaByteArray)),
				arrow.WithDictionaryDefault(r.IntN(2) == 0), arrow.WithDictionaryPageSizeLimit(100_000))
			o, _ := f.open(t, 0)
			served := must(io.ReadAll(storage.Reader(t.Context(), o)))
			if got := firstColumn(bytes.NewReader(served)); !slices.Equal(got, f.want) {
				t.Fatalf("got %d values, want %d", len(got), len(f.want))
			}
			if bytes.Contains(served, []byte(secret)) || bytes.Contains(decompressed(t, storage.Bytes(served)), []byte(secret)) {
				t.Error("a deleted value is served")
			}
			// Nothing needs a second try, and each piece can be built alone.
			live := must(o.liveRows(t.Context()))
			for k, p := range slices.Backward(must(o.layoutFor(t.Context(), 0, live, 0)).pieces) {
				if p.copied {
					continue
				}
				var built bytes.Buffer
				_, err := o.buildPiece(t.Context(), &built, pieceRef{0, p, live.mask}, buildMode{effort: p.effort})
				if err != nil || !bytes.Equal(built.Bytes(), served[o.slots[0].offset+p.at:][:p.size]) {
					t.Fatalf("piece %d, %+v, differs when it is built alone: %v", k, p, err)
				}
			}
		})
	}
}

func TestPagesThatLoseNoRowAreServedAsStored(t *testing.T) {
	f := textFixture(60_000, 30, func(row int) bool { return row == 30_000 }, javaLike...)
	o, _ := f.open(t, 0)
	served := must(io.ReadAll(storage.Reader(t.Context(), o)))
	pages, copied := must(parquet.ListPages(t.Context(), f.Object, &f.Groups[0], f.Schema.Leaves[0], true)), 0
	for _, p := range pages {
		if bytes.Contains(served, f.data[p.Offset:][:p.Size]) {
			copied++
		}
	}
	stored, size := f.Groups[0].Chunks[0].Size, must(parquet.ReadFooter(t.Context(), o)).Groups[0].Chunks[0].Size
	if copied < len(pages)*9/10 || size > stored*13/10 {
		t.Errorf("%d of %d pages are copied, and %d bytes became %d", copied, len(pages), stored, size)
	}
}

func TestCompressibleDataStaysSmall(t *testing.T) {
	for _, codec := range []compress.Compression{compress.Codecs.Zstd, compress.Codecs.Gzip} {
		for _, period := range []int{100, 10_000} {
			f := textFixture(10_000, 1000, func(row int) bool { return row%period == 7 },
				arrow.WithCompression(codec), arrow.WithDictionaryDefault(false), arrow.WithBatchSize(100))
			o, _ := f.open(t, 0)
			if got := firstColumn(storage.Reader(t.Context(), o)); !slices.Equal(got, f.want) {
				t.Errorf("%s: got %d values, want %d", codec, len(got), len(f.want))
			}
			if stored := int64(len(f.data)); o.Size() > maxBlowUp*stored {
				t.Errorf("%s: %d bytes are served as %d", codec, stored, o.Size())
			}
		}
	}
}

func TestTheFirstRowsCostOnePiece(t *testing.T) {
	f := textFixture(200_000, 30, func(row int) bool { return row%100 == 7 }, javaLike...)
	f.Object = recorded{f.Object, &f.fetched}
	o, _ := f.open(t, 0)
	must(o.ReadAt(t.Context(), make([]byte, 4096), o.slots[0].offset))
	if read := rowmask.Total(f.fetched); read > len(f.data)/3 {
		t.Errorf("read %d bytes of %d", read, len(f.data))
	}
}
