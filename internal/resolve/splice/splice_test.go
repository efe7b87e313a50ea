package splice

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	arrowtypes "github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	arrow "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	arrowfile "github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/format/parquet"
	"github.com/bergfs/bergfs/internal/format/rle"
	"github.com/bergfs/bergfs/internal/resolve/datafile"
	"github.com/bergfs/bergfs/internal/resolve/project"
	"github.com/bergfs/bergfs/internal/resolve/rowmask"
	"github.com/bergfs/bergfs/internal/testing/storagetest"
	"github.com/bergfs/bergfs/storage"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A fixture is a file of string columns in one row group.
type fixture struct {
	project.File
	data    []byte
	target  *project.Target
	want    []string // of each column
	fetched []rowmask.Span
}

// newFixture returns a fixture in which every tenth row is dead.
func newFixture(columns, rows int, props ...arrow.WriterProperty) *fixture {
	value := func(row int) string { return fmt.Sprint("a rather long value, number ", row) }
	return fixtureOf(columns, rows, func(row int) bool { return row%10 == 0 }, value, props...)
}

func fixtureOf(columns, rows int, dead func(row int) bool, value func(row int) string, props ...arrow.WriterProperty) *fixture {
	f := &fixture{}
	f.Mask = rowmask.New(int64(rows))
	var values []arrow.ByteArray
	for i := range rows {
		values = append(values, []byte(value(i)))
		if dead(i) {
			f.Mask.Kill(int64(i))
		} else {
			f.want = append(f.want, string(values[i]))
		}
	}
	var nodes schema.FieldList
	var fields []iceberg.Field
	for id := range columns {
		nodes = append(nodes, schema.NewByteArrayNode(fmt.Sprint("c", id), arrow.Repetitions.Required, int32(id)))
		fields = append(fields, iceberg.Field{ID: id, Name: fmt.Sprint("c", id), Required: true, Type: iceberg.Type{Kind: iceberg.String}})
	}
	var out bytes.Buffer
	w := arrowfile.NewParquetWriter(&out, must(schema.NewGroupNode("schema", arrow.Repetitions.Required, nodes, -1)),
		arrowfile.WithWriterProps(arrow.NewWriterProperties(props...)))
	group := must(w.AppendRowGroupChecked())
	for range columns {
		must(must(group.NextColumn()).(*arrowfile.ByteArrayColumnChunkWriter).WriteBatch(values, nil, nil))
	}
	must(0, w.Close())
	f.data, f.target = out.Bytes(), must(project.NewTarget(fields, nil))
	f.Object = storage.Bytes(f.data)
	f.Footer = must(parquet.ReadFooter(context.Background(), f.Object))
	return f
}

type recorded struct {
	storage.Object
	reads *[]rowmask.Span
}

func (o recorded) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	*o.reads = append(*o.reads, rowmask.Span{Start: int(off), End: int(off) + len(p)})
	return o.Object.ReadAt(ctx, p, off)
}

// oneFile is a store that has the same object at every location.
type oneFile struct {
	storage.Store
	object storage.Object
}

func (s oneFile) Open(context.Context, string) (storage.Object, error) { return s.object, nil }

type fixedMask rowmask.Mask

func (m fixedMask) Mask(context.Context) (rowmask.Mask, error) { return rowmask.Mask(m), nil }

func (f *fixture) open(t testing.TB, memory int64) (*file, *cache.Cache) {
	c := must(cache.New(cache.Options{Dir: t.TempDir(), MemoryBytes: memory}))
	o := Open(NewPlan(f.target.Schema, f.Footer, must(f.target.Project(f.Schema, nil)), true), Source{
		Files: datafile.Files{Cache: c, Table: &iceberg.Table{Metadata: &iceberg.Metadata{}, Store: oneFile{object: f.Object}}},
		Entry: &iceberg.Entry{},
		Rows:  fixedMask(f.Mask),
	}, f.Object)
	t.Cleanup(func() { _, _ = o.Close(), c.Close() })
	return o.(*file), c
}

// firstColumn has arrow-go read it.
func firstColumn(file arrow.ReaderAtSeeker) (got []string) {
	r := must(arrowfile.NewParquetReader(file))
	column := must(r.RowGroup(0).Column(0)).(*arrowfile.ByteArrayColumnChunkReader)
	for values := make([]arrow.ByteArray, 1); column.HasNext(); got = append(got, string(values[0])) {
		_, n, err := column.ReadBatch(1, values, nil, nil)
		must(n, err)
	}
	return got
}

func TestTheLastPageReachesAnySize(t *testing.T) {
	leaf := must(parquet.NewSchema([]*parquet.Node{{Element: parquet.Element{Physical: parquet.Int32}}})).Leaves[0]
	// The sizes cross the points where a page's size takes another byte.
	for _, from := range []int64{60, 8150, 1<<20 - 20} {
		for size := from; size < from+100; size++ {
			out := bytes.NewBufferString(parquet.Magic)
			f := frameWriter{w: out, left: size, effort: effort(size % 3)}
			if err := f.page(&parquet.Page{Entries: 2}, true, []byte("abcd"), []byte("efgh")); err != nil {
				t.Fatalf("size %d: %v", size, err)
			}
			pages := parquet.OpenPages(storage.Bytes(out.Bytes()), leaf, &parquet.Chunk{Offset: 4, Size: size, Entries: 2, Codec: parquet.Zstd})
			must(0, pages.Next(t.Context()))
			if err := pages.Load(t.Context()); err != nil || string(pages.Values) != "abcdefgh" || int64(out.Len()) != 4+size {
				t.Fatalf("size %d: wrote %d bytes that hold %q: %v", size, out.Len()-4, pages.Values, err)
			}
			pages.Close()
		}
	}
}

// With honest sizes nothing may need the second, compressing try.
func TestChunksFitAtTheFirstTry(t *testing.T) {
	for _, encoding := range []arrow.Encoding{arrow.Encodings.Plain, arrow.Encodings.DeltaByteArray, arrow.Encodings.DeltaLengthByteArray} {
		for _, pageRows := range []int64{1, 1000} {
			f := newFixture(1, 30_000, arrow.WithEncoding(encoding), arrow.WithDictionaryPageSizeLimit(100_000), arrow.WithStats(false),
				arrow.WithBatchSize(pageRows), arrow.WithDataPageSize(1), arrow.WithDataPageVersion(arrow.DataPageV2))
			o, _ := f.open(t, 0)
			g, c := o.chunk(0)
			if _, err := (chunkJob{src: f.File, group: g, column: c, pages: wholeChunk(g, c), size: o.slots[0].size}).run(t.Context(), io.Discard); err != nil {
				t.Errorf("%s, pages of %d: %v", encoding, pageRows, err)
			}
		}
	}
}

func TestUnderstatedSizes(t *testing.T) {
	f := newFixture(1, 30_000, arrow.WithCompression(compress.Codecs.Snappy), arrow.WithDictionaryDefault(false))
	chunk := &f.Groups[0].Chunks[0]
	chunk.Uncompressed = chunk.Size
	for _, memory := range []int64{0, 64} {
		o, _ := f.open(t, memory)
		if got := firstColumn(storage.Reader(t.Context(), o)); !slices.Equal(got, f.want) {
			t.Errorf("memory %d: got %d values, want %d", memory, len(got), len(f.want))
		}
	}
	o, _ := f.open(t, 0)
	o.slots[0].size = 500
	if _, err := io.ReadAll(storage.Reader(t.Context(), o)); err == nil || !strings.Contains(err.Error(), "snapshotfs.Compact") {
		t.Errorf("got %v, want the remedy", err)
	}
}

// A writer may give each page its own width of indices, and leave no count of the pages.
func TestIndexWidthThatChangesWithEachPage(t *testing.T) {
	const pages = 2000
	f := newFixture(1, pages)
	data, words := []byte(parquet.Magic), []string{"a", "b", "c"}
	addPage := func(p parquet.Page, body []byte) {
		data = append(parquet.AppendPageHeader(data, &p, len(body), len(body), false), body...)
	}
	addPage(parquet.Page{Dictionary: true, Entries: len(words)}, []byte("\x01\x00\x00\x00a\x01\x00\x00\x00b\x01\x00\x00\x00c"))
	var want []string
	for i := range pages {
		const runOfOne = 1 << 1
		index := 1 + i%2
		addPage(parquet.Page{Entries: 1, Encoding: parquet.RLEDictionary}, []byte{byte(rle.Width(index)), runOfOne, byte(index)})
		if f.Mask.Live(int64(i), 1) == 1 {
			want = append(want, words[index])
		}
	}
	chunk := &f.Groups[0].Chunks[0]
	chunk.Size = int64(len(data) - len(parquet.Magic))
	chunk.Uncompressed, f.Object = chunk.Size, storage.Bytes(data)
	o, _ := f.open(t, 0)
	if got := firstColumn(storage.Reader(t.Context(), o)); !slices.Equal(got, want) {
		t.Errorf("got %d values, want %d", len(got), len(want))
	}
}

func TestALargeChunkWithFewRowsLeftIsMeasured(t *testing.T) {
	f := newFixture(1, 1000)
	o, _ := f.open(t, 0)
	o.slots[0].size += 20 * maxPadding
	o.footer, o.size = o.footer+20*maxPadding, o.size+20*maxPadding
	if size := must(parquet.ReadFooter(t.Context(), o)).Groups[0].Chunks[0].Size; size > int64(len(f.data)) {
		t.Errorf("the chunk takes %d bytes, of a source of %d", size, len(f.data))
	}
	if got := firstColumn(storage.Reader(t.Context(), o)); !slices.Equal(got, f.want) {
		t.Errorf("got %d values, want %d", len(got), len(f.want))
	}
}

// A dictionary that was written whole into each row group holds values of the others.
func TestASharedDictionaryKeepsNoDeletedValue(t *testing.T) {
	values, _, err := array.FromJSON(memory.DefaultAllocator, arrowtypes.BinaryTypes.String, strings.NewReader(`["a", "secret", "b", "c"]`))
	indices, _, _ := array.FromJSON(memory.DefaultAllocator, arrowtypes.PrimitiveTypes.Int32, strings.NewReader(`[0, 1, 2, 3]`))
	column := array.NewDictionaryArray(&arrowtypes.DictionaryType{IndexType: indices.DataType(), ValueType: values.DataType()}, indices, must(values, err))
	table := array.NewTableFromSlice(arrowtypes.NewSchema([]arrowtypes.Field{{Name: "c0", Type: column.DataType()}}, nil), [][]arrowtypes.Array{{column}})
	var out bytes.Buffer
	must(0, pqarrow.WriteTable(table, &out, 2, nil, pqarrow.DefaultWriterProps()))

	f := &fixture{target: must(project.NewTarget([]iceberg.Field{{ID: 1, Name: "c0", Type: iceberg.Type{Kind: iceberg.String}, Required: true}}, nil))}
	f.Object, f.Mask = storage.Bytes(out.Bytes()), rowmask.New(4)
	f.Footer = must(parquet.ReadFooter(t.Context(), f.Object))
	if !bytes.Contains(out.Bytes()[f.Groups[1].Chunks[0].Offset:][:f.Groups[1].Chunks[0].Size], []byte("secret")) {
		t.Fatal("the writer did not share the dictionary")
	}
	f.Mask.Kill(1)
	o, _ := f.open(t, 0)
	if bytes.Contains(must(io.ReadAll(storage.Reader(t.Context(), o))), []byte("secret")) {
		t.Error("the deleted value is served")
	}
}

func TestOnlyWhatIsReadIsFetched(t *testing.T) {
	f := newFixture(3, 40_000, arrow.WithStats(false))
	f.Object = recorded{f.Object, &f.fetched}
	o, _ := f.open(t, 0)
	must(parquet.ReadFooter(t.Context(), o))
	if len(f.fetched) > 0 {
		t.Errorf("the size and the footer cost reads of %v", f.fetched)
	}
	// As the kernel would, read from a page before the column to two windows after it.
	s, want := o.slots[1], f.Groups[0].Chunks[1]
	must(o.ReadAt(t.Context(), make([]byte, pageAlign+s.size+gapBytes), s.offset-pageAlign))
	for _, read := range f.fetched {
		if int64(read.Start) < want.Offset || int64(read.End) > want.Offset+want.Size {
			t.Errorf("read %v, outside the column at %d+%d", read, want.Offset, want.Size)
		}
	}
	if len(f.fetched) == 0 {
		t.Error("the column was not read")
	}
}

func TestAFooterOutlivesItsName(t *testing.T) {
	f := newFixture(1, 1000)
	f.Object = recorded{f.Object, &f.fetched}
	first, _ := f.open(t, 0)
	want := must(parquet.ReadFooter(t.Context(), first))
	footerUnder := func(id byte, mask rowmask.Mask) (*parquet.Footer, int) {
		src := first.Source
		src.ID[0], src.Rows, f.fetched = id, fixedMask(mask), nil
		o := Open(first.Plan, src, f.Object).(*file)
		end := make([]byte, o.size-o.footer)
		must(o.ReadAt(t.Context(), end, o.footer))
		reads := len(f.fetched)
		return must(parquet.ReadFooter(t.Context(), o)), reads
	}
	if got, reads := footerUnder(1, f.Mask); got.Rows != want.Rows || reads > 0 {
		t.Errorf("with the same mask: %d rows, after %d reads", got.Rows, reads)
	}
	more := slices.Clone(f.Mask)
	more.Kill(1)
	if got, _ := footerUnder(2, more); got.Rows != want.Rows-1 {
		t.Errorf("with another mask: %d rows", got.Rows)
	}
}

func TestAChunkGivesWayOnceRead(t *testing.T) {
	const memory = 32 << 20
	o, c := newFixture(5, 30_000).open(t, memory)
	data := must(io.ReadAll(storage.Reader(t.Context(), o)))
	type manifest struct{}
	cache.Resize(c, manifest{}, true, memory*13/32)
	must(io.ReadAll(storage.Reader(t.Context(), o)))
	if _, ok := cache.Kept[bool](c, manifest{}); !ok {
		t.Errorf("%d bytes of pages have pushed out another value", len(data))
	}
	storagetest.TestObject(t, o, data)
}

// Readers take a little of each column in turn. If the columns do not all fit
// in memory, that must not build each of them again for every read.
func TestColumnsThatOutgrowMemoryGoToDisk(t *testing.T) {
	const columns = 12
	f := newFixture(columns, 2000)
	whole, _ := f.open(t, 0)
	want := must(io.ReadAll(storage.Reader(t.Context(), whole)))
	o, c := f.open(t, (memoryShare+1)*whole.slots[0].size)
	got := make([]byte, 1000)
	for at := int64(0); at < o.slots[0].size-1000; at += 1000 {
		for _, s := range o.slots {
			must(o.ReadAt(t.Context(), got, s.offset+at))
			if !bytes.Equal(got, want[s.offset+at:][:1000]) {
				t.Fatalf("the bytes at %d differ", s.offset+at)
			}
		}
	}
	if s := c.Stats(); s.FileBuilds == 0 || s.MemoMisses+s.FileBuilds > (maxBuilds+2)*columns {
		t.Errorf("%d builds in memory and %d on disk", s.MemoMisses, s.FileBuilds)
	}
}

func FuzzRebuild(f *testing.F) {
	var fixtures []*fixture
	for i, encoding := range []arrow.Encoding{arrow.Encodings.Plain, arrow.Encodings.DeltaByteArray} {
		fixtures = append(fixtures, newFixture(1, 40, arrow.WithEncoding(encoding), arrow.WithBatchSize(8), arrow.WithDictionaryPageSizeLimit(400)))
		f.Add(uint8(i), fixtures[i].data)
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		src := fixtures[int(which)%len(fixtures)]
		columns, file := must(src.target.Project(src.Schema, nil)), src.File
		file.Object = storage.Bytes(data)
		size := slotSize(&file.Groups[0], &columns[0])
		var out bytes.Buffer
		j := chunkJob{src: file, group: &file.Groups[0], column: &columns[0], size: size, buildMode: buildMode{fallback: which >= 128}}
		j.pages = wholeChunk(j.group, j.column)
		if _, err := j.run(t.Context(), &out); err == nil && int64(out.Len()) != size {
			t.Errorf("wrote %d bytes, want %d", out.Len(), size)
		}
	})
}
