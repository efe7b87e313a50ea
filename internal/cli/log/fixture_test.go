package log

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/testing/icebergtest"
)

// A row has an int or a string for each field id. A field that it lacks is null.
type row map[int]any

const (
	idField = iota + 1
	regionField
	qtyField
	posField = 2147483545
)

// A fixture is a table of (id, region, qty) that writes its own data files.
type fixture struct {
	*icebergtest.Table
	t       *testing.T
	fields  []icebergtest.Field // the current schema
	written int
}

func newFixture(t *testing.T, formatVersion int) *fixture {
	col := icebergtest.Col
	fields := []icebergtest.Field{col(idField, "id", "long"), col(regionField, "region", "string"), col(qtyField, "qty", "int")}
	return &fixture{Table: icebergtest.New(t, t.TempDir(), formatVersion, fields...), t: t, fields: fields}
}

func (f *fixture) must(err error) {
	if err != nil {
		f.t.Helper()
		f.t.Fatal(err)
	}
}

func named(fields []icebergtest.Field, r row) map[string]any {
	if r == nil {
		return nil
	}
	object := map[string]any{}
	for _, field := range fields {
		object[field.Name] = r[field.ID]
	}
	return object
}

// write returns the path of a new Parquet file.
func (f *fixture) write(fields []icebergtest.Field, rows []row) string {
	types := map[any]arrow.DataType{"int": arrow.PrimitiveTypes.Int32, "long": arrow.PrimitiveTypes.Int64, "string": arrow.BinaryTypes.String}
	var columns []arrow.Field
	for _, field := range fields {
		id := arrow.MetadataFrom(map[string]string{"PARQUET:field_id": strconv.Itoa(field.ID)})
		columns = append(columns, arrow.Field{Name: field.Name, Type: types[field.Type], Nullable: !field.Required, Metadata: id})
	}
	var objects []any
	for _, r := range rows {
		objects = append(objects, named(fields, r))
	}
	text, err := json.Marshal(objects)
	f.must(err)
	table, err := array.TableFromJSON(memory.DefaultAllocator, arrow.NewSchema(columns, nil), []string{string(text)})
	f.must(err)
	var content bytes.Buffer
	f.must(pqarrow.WriteTable(table, &content, 100, nil, pqarrow.DefaultWriterProps()))
	f.written++
	path := f.Path(fmt.Sprintf("data/%d.parquet", f.written))
	f.must(os.WriteFile(path, content.Bytes(), 0o644))
	return path
}

func idBounds(rows []row) icebergtest.Stats {
	lower, upper := math.MaxInt, math.MinInt
	for _, r := range rows {
		lower, upper = min(lower, r[idField].(int)), max(upper, r[idField].(int))
	}
	return icebergtest.Stats{ID: idField, Values: int64(len(rows)), Lower: int64(lower), Upper: int64(upper)}
}

// data writes a data file. It stores the rows' ids as their row ids too, which only version 3 reads.
func (f *fixture) data(rows ...row) icebergtest.File {
	for _, r := range rows {
		r[iceberg.RowIDField] = r[idField]
	}
	fields := append([]icebergtest.Field{icebergtest.Col(iceberg.RowIDField, "_row_id", "long")}, f.fields...)
	return icebergtest.Data(f.write(fields, rows), int64(len(rows))).With(idBounds(rows))
}

// equalityDeletes deletes by one of the first two columns.
func (f *fixture) equalityDeletes(fieldID int, rows ...row) icebergtest.File {
	return icebergtest.EqualityDeletes(f.write(f.fields[fieldID-1:fieldID], rows), int64(len(rows)), fieldID)
}

func (f *fixture) positionDeletes(data icebergtest.File, position int) icebergtest.File {
	fields := []icebergtest.Field{
		{ID: iceberg.FilePathField, Name: "file_path", Type: "string", Required: true},
		{ID: posField, Name: "pos", Type: "long", Required: true},
	}
	return icebergtest.PositionDeletes(f.write(fields, []row{{iceberg.FilePathField: data.Path, posField: position}}), 1)
}

// log runs the command on the table.
func (f *fixture) log(args ...string) (stdout, stderr string, err error) {
	var out, notes strings.Builder
	cmd := Command()
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	cmd.SetOut(&out)
	cmd.SetErr(&notes)
	cmd.SetArgs(append([]string{f.Dir, "--cache-dir", f.t.TempDir()}, args...))
	err = cmd.ExecuteContext(f.t.Context())
	return out.String(), notes.String(), err
}
