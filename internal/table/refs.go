package table

import (
	"net/url"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/table/names"
)

// Current is a second name for the main branch.
const Current = "current"

// A Ref is a branch or a tag.
type Ref struct {
	Name  string // as [names.Escape] spells it
	IsTag bool
}

// Main is the branch that every table has.
var Main = Ref{Name: "main"}

// scanRefs gives a branch the table's current schema and a tag its snapshot's,
// as the Java implementation does.
func (v *Version) scanRefs() map[Ref]*Scan {
	scans := map[Ref]*Scan{Main: v.reader.scan(nil, v.CurrentSchema(), nil)}
	for name, recorded := range v.Metadata.Refs {
		snapshot, broken := v.RefSnapshot(name)
		if broken != nil {
			snapshot = &iceberg.Snapshot{ID: recorded.SnapshotID, Time: v.LastUpdated}
		}
		ref, schema := Ref{names.Escape(name), recorded.IsTag && name != Main.Name}, v.CurrentSchema()
		if ref.IsTag {
			schema = v.SchemaOf(snapshot)
		}
		scans[ref] = v.reader.scan(snapshot, schema, broken)
	}
	return scans
}

// Scan returns the rows of one of v's snapshots, under the schema that it had.
func (v *Version) Scan(s *iceberg.Snapshot) *Scan { return v.reader.scan(s, v.SchemaOf(s), nil) }

// refNamed returns the branch or tag of a name, whether that is escaped or not.
func (v *Version) refNamed(name string) (Ref, bool) {
	spellings := []string{name}
	if text, err := url.PathUnescape(name); err == nil {
		spellings = append(spellings, names.Escape(text))
	}
	spellings = append(spellings, names.Escape(name))
	if name == Current {
		spellings = append(spellings, Main.Name)
	}
	for _, spelling := range spellings {
		for _, isTag := range []bool{false, true} {
			if ref := (Ref{spelling, isTag}); v.Refs[ref] != nil {
				return ref, true
			}
		}
	}
	return Ref{}, false
}
