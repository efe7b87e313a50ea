// Package info says what a table is at one revision. It reads the metadata file and
// the manifests, and takes no number from a snapshot's summary, which can be wrong.
package info

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/secret"
	"github.com/bergfs/bergfs/internal/report/describe"
	"github.com/bergfs/bergfs/internal/report/history"
	"github.com/bergfs/bergfs/internal/report/views"
	"github.com/bergfs/bergfs/internal/table"
)

// Facts are what is known of a table without reading its data. Snapshot ids are
// strings, since jq 1.6 and JavaScript round large numbers.
type Facts struct {
	Location      string   `json:"location"`
	FormatVersion int      `json:"format_version"`
	Columns       []Column `json:"columns"`

	// Partitioning and SortOrder are what the table asks of writers now, in words. They are empty for none.
	Partitioning string `json:"partitioning"`
	SortOrder    string `json:"sort_order"`

	Contents

	Snapshots  int     `json:"snapshots"`
	Branches   []Ref   `json:"branches"`
	Tags       []Ref   `json:"tags"`
	LastCommit *Commit `json:"last_commit"` // the revision's own; nil if it has none

	Warnings []string `json:"-"`
}

// A Ref is a branch or a tag.
type Ref struct {
	Name       string `json:"name"`
	SnapshotID string `json:"snapshot_id"`
}

// A Commit is a snapshot, and who made it.
type Commit struct {
	SnapshotID string         `json:"snapshot_id"`
	Time       Time           `json:"time"`
	Operation  string         `json:"operation"`
	Writer     history.Writer `json:"writer"`
}

// A Time is spelled in JSON as `bergfs log` spells it, whatever its year.
type Time time.Time

// MarshalText gives the time to the millisecond.
func (t Time) MarshalText() ([]byte, error) {
	return time.Time(t).AppendFormat(nil, "2006-01-02T15:04:05.000Z"), nil
}

// Of returns the facts of one of v's scans.
func Of(ctx context.Context, v *table.Version, scan *table.Scan) (*Facts, error) {
	plan, deletes, err := scan.Inventory(ctx)
	if err != nil {
		return nil, table.WithRemedy(err)
	}
	spec, names := defaultSpec(v.Metadata), views.NewColumns(v.Metadata, v.CurrentSchema())
	f := &Facts{
		Location:      secret.Locations(v.Location),
		FormatVersion: v.FormatVersion,
		Columns:       columnsOf(scan.Schema().Fields, scan.Schema().IdentifierIDs),
		Partitioning:  describe.Partitioning(spec, names),
		Contents:      contentsOf(plan.Tasks, deletes, v.DefaultSpecID),
		Snapshots:     len(v.Snapshots),
		Branches:      refsOf(v.Metadata, false),
		Tags:          refsOf(v.Metadata, true),
		Warnings:      plan.Warnings,
	}
	if order, err := v.SortOrder(); err != nil {
		f.SortOrder, f.Warnings = "unknown", append(f.Warnings, err.Error())
	} else {
		f.SortOrder = describe.SortOrder(order, names)
	}
	if s := scan.Snapshot(); s != nil {
		f.LastCommit = &Commit{strconv.FormatInt(s.ID, 10), Time(s.Time.UTC()), s.Operation, history.WriterOf(s.Summary)}
	}
	return f, nil
}

func defaultSpec(m *iceberg.Metadata) *iceberg.PartitionSpec {
	for _, spec := range m.Specs {
		if spec.ID == m.DefaultSpecID {
			return spec
		}
	}
	return nil
}

func refsOf(m *iceberg.Metadata, tags bool) []Ref {
	refs := []Ref{}
	for _, name := range slices.Sorted(maps.Keys(m.Refs)) {
		if ref := m.Refs[name]; ref.IsTag == tags {
			refs = append(refs, Ref{name, strconv.FormatInt(ref.SnapshotID, 10)})
		}
	}
	return refs
}
