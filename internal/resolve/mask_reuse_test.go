package resolve_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	arrow "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/resolve"
	"github.com/bergfs/bergfs/internal/store/local"
	"github.com/bergfs/bergfs/internal/testing/icebergtest"
)

// A mask tells which rows have been deleted, so it is as secret as they are.
func TestTheStoredMaskOfAnEncryptedFileIsSealed(t *testing.T) {
	const rows, key = 1 << 16, "0123456789abcdef"
	values := make([]int32, rows)
	for i := range values {
		values[i] = int32(i % 8)
	}
	plainMask := bytes.Repeat([]byte{1 << 3}, 64)
	for _, encrypted := range []bool{false, true} {
		f, dir := newFixture(t, col(1, "a", "int")), t.TempDir()
		var props []arrow.WriterProperty
		if encrypted {
			props = append(props, arrow.WithEncryptionProperties(arrow.NewFileEncryptionProperties(key)))
		}
		root, err := schema.NewGroupNode("schema", arrow.Repetitions.Required, schema.FieldList{schema.NewInt32Node("a", arrow.Repetitions.Required, 1)}, -1)
		succeed(t, err)
		var content bytes.Buffer
		w := file.NewParquetWriter(&content, root, file.WithWriterProps(arrow.NewWriterProperties(props...)))
		group, err := w.AppendRowGroupChecked()
		succeed(t, err)
		column, err := group.NextColumn()
		succeed(t, err)
		_, err = column.(*file.Int32ColumnChunkWriter).WriteBatch(values, nil, nil)
		succeed(t, err)
		succeed(t, w.Close())
		data, keys := icebergtest.Data(f.store(content.Bytes()), rows), f.keys("?a#1:int", "[3]", 1)
		if encrypted {
			data.KeyMetadata = []byte("\x01\x20" + key + "\x00\x00")
		}
		f.add(data, keys)
		_, task, s := f.view(resolve.Lazy)

		for _, when := range []string{"at first", "from the stored mask"} {
			c, err := cache.New(cache.Options{Dir: dir})
			succeed(t, err)
			table := &iceberg.Table{Metadata: &iceberg.Metadata{UUID: "t", Schemas: []*iceberg.Schema{s}}, Store: local.New()}
			live := 0
			for _, err := range resolve.New(c, resolve.Lazy).View(table, s).Rows(t.Context(), task) {
				succeed(t, err)
				live++
			}
			succeed(t, c.Close())
			if live != rows/8*7 {
				t.Errorf("encrypted %t, %s: %d rows", encrypted, when, live)
			}
			succeed(t, os.RemoveAll(keys.Path))
		}
		paths, err := filepath.Glob(filepath.Join(dir, "*", "*"))
		succeed(t, err)
		var stored []byte
		for _, path := range paths {
			entry, err := os.ReadFile(path)
			succeed(t, err)
			stored = append(stored, entry...)
		}
		if bytes.Contains(stored, plainMask) == encrypted {
			t.Errorf("encrypted %t, and so is finding the plain mask in %s", encrypted, strings.Join(paths, ", "))
		}
	}
}
