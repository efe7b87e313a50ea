package iceberg

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/bergfs/bergfs/internal/base/fault"
)

const maxFormatVersion = 3

// Metadata is one version of a table's metadata file.
type Metadata struct {
	FormatVersion   int
	UUID, Location  string // format version 1 may have no UUID
	LastUpdated     time.Time
	Properties      map[string]string
	Schemas         []*Schema
	CurrentSchemaID int
	Specs           []*PartitionSpec
	DefaultSpecID   int
	Snapshots       []*Snapshot
	Refs            map[string]Ref // has "main" whenever there is a current snapshot
	SnapshotLog     []LogEntry
	NameMapping     NameMapping // nil if the table has none
	JSON            []byte      // the document, decompressed

	snapshots map[int64]*Snapshot
	encrypted bool
}

// Snapshot is the state of a table after one commit.
type Snapshot struct {
	ID           int64
	ParentID     *int64 // the parent may have expired
	Seq          int64
	Time         time.Time
	Operation    string            // "" if not recorded
	Summary      map[string]string // hints only; without the operation
	SchemaID     *int
	ManifestList string
	Manifests    []string // format version 1's alternative to a manifest list

	AssignsRowIDs bool // as every commit under format version 3 does

	keyID string        // the key that encrypts the manifest list, if any
	key   *encryptedKey // nil if keyID names none
}

// counter returns a number from the summary, or zero if it has none.
func (s *Snapshot) counter(key string) int64 {
	n, _ := strconv.ParseInt(s.Summary[key], 10, 64)
	return n
}

// Ref is a branch or a tag.
type Ref struct {
	SnapshotID int64
	IsTag      bool
	// What expiry keeps of a branch. Zero leaves it to the table's properties.
	MinSnapshotsToKeep, MaxSnapshotAgeMillis int64
}

// LogEntry records when a snapshot became the current one.
type LogEntry struct {
	SnapshotID int64
	Time       time.Time
}

// CurrentSchema returns the schema that branches are read with.
func (m *Metadata) CurrentSchema() *Schema { return m.schema(m.CurrentSchemaID) }

// SchemaOf returns the schema that s was committed under, or the current schema
// if s is nil or its schema is not on record.
func (m *Metadata) SchemaOf(s *Snapshot) *Schema {
	if s != nil && s.SchemaID != nil {
		if schema := m.schema(*s.SchemaID); schema != nil {
			return schema
		}
	}
	return m.CurrentSchema()
}

// Snapshot returns the snapshot with the given id, or nil.
func (m *Metadata) Snapshot(id int64) *Snapshot {
	if m.snapshots != nil {
		return m.snapshots[id]
	}
	return find(m.Snapshots, func(s *Snapshot) bool { return s.ID == id })
}

// RefSnapshot returns the snapshot that a branch or tag is at. It is nil only
// for "main" in a table with no current snapshot. A ref whose snapshot is missing
// is an error, so that it cannot be planned as an empty table.
func (m *Metadata) RefSnapshot(name string) (*Snapshot, error) {
	ref, ok := m.Refs[name]
	switch {
	case !ok && name == mainBranch:
		return nil, nil
	case !ok:
		return nil, fmt.Errorf("the table has no branch or tag %q", name)
	}
	s := m.Snapshot(ref.SnapshotID)
	if s == nil {
		return nil, fault.Errorf("ref %q is at snapshot %d, which is not in the table metadata", name, ref.SnapshotID).
			WithRemedy("read another snapshot, or move the ref to one")
	}
	return s, nil
}

// FieldPath is [Schema.Path] in the schema where the field has its widest type,
// so it finds dropped fields too. Among equals it prefers the current schema,
// then the newest.
func (m *Metadata) FieldPath(id int) []Field {
	var best []Field
	if s := m.CurrentSchema(); s != nil {
		best = s.Path(id)
	}
	for _, s := range slices.Backward(m.Schemas) {
		path := s.Path(id)
		if path != nil && (best == nil || leafType(best).WidensTo(leafType(path))) {
			best = path
		}
	}
	return best
}

// leafType is unknown for an empty path.
func leafType(path []Field) Type {
	if len(path) == 0 {
		return Type{}
	}
	return path[len(path)-1].Type
}

func (m *Metadata) schema(id int) *Schema {
	return find(m.Schemas, func(s *Schema) bool { return s.ID == id })
}

func (m *Metadata) spec(id int) *PartitionSpec {
	return find(m.Specs, func(s *PartitionSpec) bool { return s.ID == id })
}

func find[T any](items []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i]
	}
	return nil
}
