package iceberg

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/bergfs/bergfs/internal/base/fault"
)

const (
	firstPartitionFieldID = 1000
	mainBranch            = "main"
)

// NameMappingProperty is the table property that holds the [NameMapping].
const NameMappingProperty = "schema.name-mapping.default"

type metadataJSON struct {
	FormatVersion     *int                 `json:"format-version"`
	UUID              string               `json:"table-uuid"`
	Location          string               `json:"location"`
	LastUpdated       int64                `json:"last-updated-ms"`
	Properties        textMap              `json:"properties"`
	Schema            *schemaJSON          `json:"schema"`
	Schemas           []schemaJSON         `json:"schemas"`
	CurrentSchemaID   *int                 `json:"current-schema-id"`
	Spec              []partitionFieldJSON `json:"partition-spec"`
	Specs             []specJSON           `json:"partition-specs"`
	DefaultSpecID     int                  `json:"default-spec-id"`
	CurrentSnapshotID *int64               `json:"current-snapshot-id"`
	Snapshots         []snapshotJSON       `json:"snapshots"`
	Keys              []encryptedKey       `json:"encryption-keys"`
	Refs              map[string]struct {
		SnapshotID int64  `json:"snapshot-id"`
		Type       string `json:"type"`
		// Reading needs neither, so a wrong type must not fail the table.
		MinSnapshots json.RawMessage `json:"min-snapshots-to-keep"`
		MaxAge       json.RawMessage `json:"max-snapshot-age-ms"`
	} `json:"refs"`
	SnapshotLog []struct {
		SnapshotID int64 `json:"snapshot-id"`
		Time       int64 `json:"timestamp-ms"`
	} `json:"snapshot-log"`
}

type specJSON struct {
	ID     int                  `json:"spec-id"`
	Fields []partitionFieldJSON `json:"fields"`
}

type partitionFieldJSON struct {
	ID        *int   `json:"field-id"`
	Name      string `json:"name"`
	SourceID  *int   `json:"source-id"`
	SourceIDs []int  `json:"source-ids"`
	Transform string `json:"transform"`
}

type snapshotJSON struct {
	ID           *int64          `json:"snapshot-id"`
	ParentID     *int64          `json:"parent-snapshot-id"`
	Seq          int64           `json:"sequence-number"`
	Time         int64           `json:"timestamp-ms"`
	Summary      textMap         `json:"summary"`
	SchemaID     *int            `json:"schema-id"`
	ManifestList string          `json:"manifest-list"`
	Manifests    []string        `json:"manifests"`
	KeyID        string          `json:"key-id"`
	FirstRowID   json.RawMessage `json:"first-row-id"`
}

// textMap is a map of strings that also takes values written without quotes.
type textMap map[string]string

func (m *textMap) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*map[string]string)(m)) == nil {
		return nil
	}
	var raw map[string]json.RawMessage
	if err := json.Unmarshal(data, &raw); err != nil {
		return err
	}
	*m = make(textMap, len(raw))
	for key, value := range raw {
		(*m)[key] = jsonText(value)
	}
	return nil
}

// jsonText returns the content of a JSON string, and other JSON as written.
func jsonText(raw json.RawMessage) (s string) {
	if json.Unmarshal(raw, &s) != nil {
		return string(raw)
	}
	return s
}

// ParseMetadata parses a table metadata file, plain, gzip or Zstandard. The result
// keeps a reference to data. It has a current schema, but a ref may name a
// snapshot that is missing: see [Metadata.RefSnapshot].
func ParseMetadata(data []byte) (*Metadata, error) {
	var err error
	if c := compressionOf(data); c != nil {
		if data, err = c.decompress(data); err != nil {
			return nil, fmt.Errorf("invalid %s in table metadata: %w", c.name, err)
		}
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if tooManyItems(data) {
		return nil, fault.Errorf("the table metadata is over the limit of %d items in its lists", maxMetadataItems).WithRemedy("expire snapshots")
	}
	var doc metadataJSON
	err = json.Unmarshal(data, &doc)
	// The version comes first: a newer one may be why the rest does not parse.
	switch v := doc.FormatVersion; {
	case v != nil && *v > maxFormatVersion:
		return nil, fault.Errorf("the table has format version %d, and only versions 1 to %d are supported", *v, maxFormatVersion).
			WithRemedy("look for a newer release of bergfs")
	case err != nil:
		return nil, fmt.Errorf("invalid table metadata: %w", explainID(err))
	case v == nil || *v < 1:
		return nil, errors.New("not Iceberg table metadata: it has no valid format-version")
	}
	m := &Metadata{
		FormatVersion: *doc.FormatVersion,
		UUID:          doc.UUID,
		Location:      doc.Location,
		LastUpdated:   time.UnixMilli(doc.LastUpdated).UTC(),
		Properties:    doc.Properties,
		JSON:          data,
	}
	for _, set := range []func(*metadataJSON) error{m.setSchemas, m.setSpecs, m.setSnapshots, m.setKeys, m.setRefs, m.setNameMapping} {
		if err := set(&doc); err != nil {
			return nil, fmt.Errorf("invalid table metadata: %w", err)
		}
	}
	return m, nil
}

// explainID rewords the error for a snapshot id that overflows, which some
// writers generate and some readers accept.
func explainID(err error) error {
	var wrong *json.UnmarshalTypeError
	if !errors.As(err, &wrong) || !strings.HasSuffix(wrong.Field, "snapshot-id") {
		return err
	}
	id := strings.TrimPrefix(wrong.Value, "number ")
	if _, parseErr := strconv.ParseInt(id, 10, 64); !errors.Is(parseErr, strconv.ErrRange) {
		return err
	}
	return fault.Errorf("snapshot id %.40s does not fit the signed 64-bit integer that the format requires", id).
		WithRemedy("copy this file within its directory, replace that number throughout the copy with an unused smaller one, and give the copy as the source")
}

func (m *Metadata) setSchemas(doc *metadataJSON) error {
	if len(doc.Schemas) == 0 && doc.Schema != nil {
		doc.Schemas, doc.CurrentSchemaID = []schemaJSON{*doc.Schema}, nil
	}
	for _, raw := range doc.Schemas {
		s, err := raw.parse()
		if err != nil {
			return fmt.Errorf("schema %d: %w", raw.ID, err)
		}
		m.Schemas = append(m.Schemas, s)
	}
	switch {
	case len(m.Schemas) == 0:
		return errors.New("it has no schema")
	case doc.CurrentSchemaID != nil:
		m.CurrentSchemaID = *doc.CurrentSchemaID
	case doc.Schema != nil:
		m.CurrentSchemaID = doc.Schema.ID
	case len(m.Schemas) == 1:
		m.CurrentSchemaID = m.Schemas[0].ID
	default:
		return errors.New("it has several schemas and no current-schema-id")
	}
	if m.CurrentSchema() == nil {
		return fmt.Errorf("the current schema, %d, is not among its schemas", m.CurrentSchemaID)
	}
	return nil
}

func (m *Metadata) setSpecs(doc *metadataJSON) error {
	m.DefaultSpecID = doc.DefaultSpecID
	if len(doc.Specs) == 0 {
		doc.Specs = []specJSON{{ID: doc.DefaultSpecID, Fields: doc.Spec}}
	}
	for _, raw := range doc.Specs {
		spec := &PartitionSpec{ID: raw.ID}
		for i, rf := range raw.Fields {
			f := PartitionField{ID: firstPartitionFieldID + i, Name: rf.Name, SourceIDs: rf.SourceIDs}
			if rf.ID != nil {
				f.ID = *rf.ID
			}
			if len(f.SourceIDs) == 0 {
				if rf.SourceID == nil {
					return fmt.Errorf("partition spec %d: field %q has no source-id", raw.ID, f.Name)
				}
				f.SourceIDs = []int{*rf.SourceID}
			}
			source := leafType(m.FieldPath(f.SourceIDs[0]))
			f.Transform = parseTransform(rf.Transform, len(f.SourceIDs), source)
			f.Type = f.Transform.resultType(source)
			spec.Fields = append(spec.Fields, f)
		}
		m.Specs = append(m.Specs, spec)
	}
	return nil
}

func (m *Metadata) setSnapshots(doc *metadataJSON) error {
	m.snapshots = make(map[int64]*Snapshot, len(doc.Snapshots))
	for _, raw := range doc.Snapshots {
		if raw.ID == nil {
			return errors.New("a snapshot has no snapshot-id")
		}
		if m.snapshots[*raw.ID] != nil {
			return fmt.Errorf("two snapshots have the id %d", *raw.ID)
		}
		s := &Snapshot{
			ID: *raw.ID, ParentID: snapshotID(raw.ParentID), Seq: raw.Seq, Time: time.UnixMilli(raw.Time).UTC(),
			Operation: raw.Summary["operation"], Summary: raw.Summary, SchemaID: raw.SchemaID,
			ManifestList: raw.ManifestList, Manifests: raw.Manifests,
			AssignsRowIDs: raw.FirstRowID != nil && string(raw.FirstRowID) != "null",
			keyID:         raw.KeyID,
		}
		delete(s.Summary, "operation")
		m.Snapshots = append(m.Snapshots, s)
		m.snapshots[s.ID] = s
	}
	for _, e := range doc.SnapshotLog {
		m.SnapshotLog = append(m.SnapshotLog, LogEntry{e.SnapshotID, time.UnixMilli(e.Time).UTC()})
	}
	return nil
}

// snapshotID turns -1, the older way to write "none", into nil.
func snapshotID(id *int64) *int64 {
	if id != nil && *id == -1 {
		return nil
	}
	return id
}

func (m *Metadata) setRefs(doc *metadataJSON) error {
	m.Refs = make(map[string]Ref, len(doc.Refs)+1)
	for name, ref := range doc.Refs {
		if snapshotID(&ref.SnapshotID) != nil {
			r := Ref{SnapshotID: ref.SnapshotID, IsTag: strings.EqualFold(ref.Type, "tag")}
			_ = json.Unmarshal(ref.MinSnapshots, &r.MinSnapshotsToKeep)
			_ = json.Unmarshal(ref.MaxAge, &r.MaxSnapshotAgeMillis)
			m.Refs[name] = r
		}
	}
	if current := snapshotID(doc.CurrentSnapshotID); current != nil {
		ref, ok := m.Refs[mainBranch]
		if ok && ref.SnapshotID != *current {
			return fmt.Errorf("the current snapshot is %d, but branch main is at %d", *current, ref.SnapshotID)
		}
		ref.SnapshotID, ref.IsTag = *current, false
		m.Refs[mainBranch] = ref
	}
	return nil
}

type mappedFieldJSON struct {
	Names  []string          `json:"names"`
	ID     *int              `json:"field-id"`
	Fields []mappedFieldJSON `json:"fields"`
}

func (m *Metadata) setNameMapping(doc *metadataJSON) error {
	text := strings.TrimSpace(doc.Properties[NameMappingProperty])
	if text == "" {
		return nil
	}
	// Hand-written mappings are sometimes wrapped in an object, like a schema.
	var root mappedFieldJSON
	var dst any = &root.Fields
	if text[0] == '{' {
		dst = &root
	}
	if err := json.Unmarshal([]byte(text), dst); err != nil {
		return fmt.Errorf("property %s: %w", NameMappingProperty, err)
	}
	m.NameMapping = nameMapping(root.Fields)
	return nil
}

func nameMapping(fields []mappedFieldJSON) (mapping NameMapping) {
	for _, raw := range fields {
		f := MappedField{Names: raw.Names, Fields: nameMapping(raw.Fields)}
		if raw.ID != nil {
			f.ID, f.HasID = *raw.ID, true
		}
		mapping = append(mapping, f)
	}
	return mapping
}
