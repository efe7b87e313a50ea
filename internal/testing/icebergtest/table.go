// Package icebergtest writes small Iceberg tables for tests.
//
// It writes the metadata: table metadata files, manifest lists, manifests and
// deletion vectors. The caller writes data and delete files and names them:
//
//	tb := icebergtest.New(t, dir, 2, icebergtest.Col(1, "id", "long"))
//	data := icebergtest.Data(tb.Path("data/a.parquet"), 100)
//	tb.Commit(icebergtest.Add(data))
//	tb.Commit(icebergtest.Add(icebergtest.EqualityDeletes(tb.Path("data/d.parquet"), 1, 1)))
//	tb.Tag("audited", 1)
//
// Every change writes the next metadata/v<N>.metadata.json and the version hint,
// as a Hadoop table has them. Snapshot ids count from 1. A failure ends the test.
//
// The package shares no code with the reader, so that a mistake in one cannot
// hide the same mistake in the other.
package icebergtest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/google/uuid"
)

type object = map[string]any

// Field is a column or a struct's field, in the form that metadata has it.
type Field struct {
	ID       int    `json:"id"`
	Name     string `json:"name"`
	Required bool   `json:"required"`
	Type     any    `json:"type"`                      // a name such as "long", or from Struct, List or Map
	Default  any    `json:"initial-default,omitempty"` // as single-value JSON
}

// Col returns an optional field.
func Col(id int, name string, typ any) Field { return Field{ID: id, Name: name, Type: typ} }

// Struct returns a struct type.
func Struct(fields ...Field) any { return object{"type": "struct", "fields": fields} }

// List returns a list type with optional elements.
func List(elementID int, element any) any {
	return object{"type": "list", "element-id": elementID, "element": element, "element-required": false}
}

// Map returns a map type with optional values.
func Map(keyID int, key any, valueID int, value any) any {
	return object{"type": "map", "key-id": keyID, "key": key, "value-id": valueID, "value": value, "value-required": false}
}

// PartitionField is a field of a partition spec.
type PartitionField struct {
	SourceID  int    `json:"source-id"`
	Name      string `json:"name"`
	Transform string `json:"transform"`
}

// Table is a table being written.
type Table struct {
	Dir string
	// Now is the time of the latest change. Each change moves it on by a minute.
	Now time.Time

	t          testing.TB
	format     int
	version    int // of the latest metadata file
	files      int // written so far, for unique names
	schemas    []object
	specs      [][]PartitionField
	fieldIDs   map[PartitionField]int
	properties map[string]string
	snapshots  []*snapshot
	refs       map[string]ref
	log        []object
	nextRowID  int64
}

type ref struct {
	SnapshotID int64  `json:"snapshot-id"`
	Type       string `json:"type"`
}

// New creates an empty, unpartitioned table in dir, which is its location.
func New(t testing.TB, dir string, formatVersion int, fields ...Field) *Table {
	tb := &Table{
		Dir: dir, Now: time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC), t: t, format: formatVersion,
		specs: [][]PartitionField{nil}, fieldIDs: map[PartitionField]int{},
		properties: map[string]string{}, refs: map[string]ref{},
	}
	tb.must(os.MkdirAll(tb.Path("data"), 0o755))
	tb.must(os.MkdirAll(tb.Path("metadata"), 0o755))
	return tb.SetSchema(fields...)
}

// Path returns the location of a file in the table, such as "data/a.parquet".
func (tb *Table) Path(name string) string { return filepath.Join(tb.Dir, name) }

// MetadataPath returns the location of the latest metadata file.
func (tb *Table) MetadataPath() string {
	return tb.Path(fmt.Sprintf("metadata/v%d.metadata.json", tb.version))
}

// SetSchema adds a schema and makes it current.
func (tb *Table) SetSchema(fields ...Field) *Table {
	tb.schemas = append(tb.schemas, object{"type": "struct", "schema-id": len(tb.schemas), "fields": fields})
	return tb.publish()
}

// SetSpec adds a partition spec, which files added from now on have. Spec ids
// count from 1; 0 is unpartitioned.
func (tb *Table) SetSpec(fields ...PartitionField) *Table {
	for _, f := range fields {
		if tb.fieldIDs[f] == 0 {
			tb.fieldIDs[f] = 1000 + len(tb.fieldIDs)
		}
	}
	tb.specs = append(tb.specs, fields)
	return tb.publish()
}

// SetProperty sets a table property.
func (tb *Table) SetProperty(key, value string) *Table {
	tb.properties[key] = value
	return tb.publish()
}

// Upgrade changes the format version. Manifests stay as they were written.
func (tb *Table) Upgrade(formatVersion int) *Table {
	tb.format = formatVersion
	return tb.publish()
}

// Tag creates or moves a tag.
func (tb *Table) Tag(name string, snapshotID int64) *Table {
	tb.refs[name] = ref{snapshotID, "tag"}
	return tb.publish()
}

// Branch creates or moves a branch. Moving "main" is a rollback.
func (tb *Table) Branch(name string, snapshotID int64) *Table {
	tb.refs[name] = ref{snapshotID, "branch"}
	if name == "main" {
		tb.log = append(tb.log, object{"snapshot-id": snapshotID, "timestamp-ms": tb.next().UnixMilli()})
	}
	return tb.publish()
}

// Expire removes a snapshot from the metadata. Its files stay.
func (tb *Table) Expire(snapshotID int64) *Table {
	tb.snapshots[snapshotID-1].expired = true
	return tb.publish()
}

// next returns the time of the change being made.
func (tb *Table) next() time.Time { return tb.Now.Add(time.Minute) }

func (tb *Table) publish() *Table {
	tb.Now = tb.next()
	tb.version++
	specs := make([]object, len(tb.specs))
	for id := range tb.specs {
		specs[id] = object{"spec-id": id, "fields": tb.specJSON(id)}
	}
	snapshots := []object{}
	var seq int64
	for _, s := range tb.snapshots {
		if seq = s.seq; !s.expired {
			snapshots = append(snapshots, s.json)
		}
	}
	doc := object{
		"format-version": tb.format, "table-uuid": uuid.NewHash(sha256.New(), uuid.Nil, []byte(tb.Dir), 5),
		"location": tb.Dir, "last-updated-ms": tb.Now.UnixMilli(), "last-sequence-number": seq,
		"schemas": tb.schemas, "current-schema-id": len(tb.schemas) - 1,
		"partition-specs": specs, "default-spec-id": len(specs) - 1,
		"properties": tb.properties, "snapshots": snapshots, "refs": tb.refs, "snapshot-log": tb.log,
		"current-snapshot-id": -1,
	}
	if main, ok := tb.refs["main"]; ok {
		doc["current-snapshot-id"] = main.SnapshotID
	}
	if tb.format >= 3 {
		doc["next-row-id"] = tb.nextRowID
	}
	tb.write(tb.MetadataPath(), tb.marshal(doc))
	tb.write(tb.Path("metadata/version-hint.text"), []byte(strconv.Itoa(tb.version)))
	return tb
}

func (tb *Table) specJSON(id int) []object {
	fields := []object{}
	for _, f := range tb.specs[id] {
		fields = append(fields, object{"field-id": tb.fieldIDs[f], "source-id": f.SourceID, "name": f.Name, "transform": f.Transform})
	}
	return fields
}

func (tb *Table) newPath(pattern string) string {
	tb.files++
	return tb.Path(fmt.Sprintf(pattern, tb.files))
}

// write renames into place, so that a reader never sees half of a commit.
func (tb *Table) write(path string, data []byte) {
	tb.must(os.WriteFile(path+".tmp", data, 0o644))
	tb.must(os.Rename(path+".tmp", path))
}

func (tb *Table) marshal(v any) []byte {
	data, err := json.Marshal(v)
	tb.must(err)
	return data
}

func (tb *Table) must(err error) {
	if err != nil {
		tb.t.Helper()
		tb.t.Fatalf("writing table %s: %v", tb.Dir, err)
	}
}
