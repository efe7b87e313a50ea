package table

import (
	"context"
	"time"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/digest"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/resolve"
)

// A Scan is the rows of a snapshot, under a schema, that pass a filter.
type Scan struct {
	reader   *reader
	snapshot *iceberg.Snapshot // nil has no rows
	schema   *iceberg.Schema
	filter   []iceberg.Predicate
	broken   error // why the snapshot cannot be read at all

	identity, digest digest.Digest
}

var _ RowSet = (*Scan)(nil)

func (r *reader) scan(snapshot *iceberg.Snapshot, schema *iceberg.Schema, broken error) *Scan {
	identity := SnapshotDigest(snapshot).With(r.columnsDigest(schema)).Bool(broken != nil)
	return &Scan{reader: r, snapshot: snapshot, schema: schema, broken: broken, identity: identity, digest: r.digest.With(identity)}
}

// SnapshotDigest tells snapshots apart even if a table reuses an id. S may be nil.
func SnapshotDigest(s *iceberg.Snapshot) digest.Digest {
	if s == nil {
		return digest.Digest{}
	}
	return digest.Of(s.ManifestList).Int(s.ID, s.Time.UnixMilli()).Text(s.Manifests...)
}

func (s *Scan) Schema() *iceberg.Schema { return s.schema }
func (s *Scan) Identity() digest.Digest { return s.identity }
func (s *Scan) Digest() digest.Digest   { return s.digest }

// Snapshot is nil for a branch with no commits.
func (s *Scan) Snapshot() *iceberg.Snapshot { return s.snapshot }

// Table returns the newest version of the table that reads files as this scan does.
func (s *Scan) Table() *iceberg.Table { return s.reader.table() }

// IsWhole reports whether the scan has neither a filter nor added columns.
func (s *Scan) IsWhole() bool { return len(s.filter) == 0 && !s.schema.HasLineage() }

func (s *Scan) Time() time.Time {
	if s.snapshot == nil {
		return s.Table().LastUpdated
	}
	return s.snapshot.Time
}

// WithLineage adds the columns of row lineage.
func (s *Scan) WithLineage() (*Scan, error) {
	if s.schema.HasLineage() {
		return nil, ErrNoEntry
	}
	if version := s.Table().FormatVersion; version < iceberg.LineageVersion {
		return nil, noEntry(fault.Errorf("the table has format version %d, whose rows have no lineage", version).
			WithRemedy("upgrade it to version %d", iceberg.LineageVersion))
	}
	schema, err := s.schema.WithLineage()
	if err != nil {
		return nil, badName(err)
	}
	widened := s.derive("with lineage")
	widened.schema = schema
	return widened, nil
}

// derive returns a copy of s for the caller to change, in the way that step names.
func (s *Scan) derive(step string) *Scan {
	next := *s
	next.identity, next.digest = s.identity.Text(step), s.digest.Text(step)
	return &next
}

func (s *Scan) View(context.Context) (*resolve.View, error) { return s.reader.view(s.schema), nil }

// Planner returns a planner for the scan's filter, which shares the parsed manifests.
func (s *Scan) Planner() iceberg.Planner { return s.reader.planner(s.filter) }

func (s *Scan) List(ctx context.Context) (*Listing, error) {
	if s.broken != nil {
		return nil, s.broken
	}
	type key digest.Digest
	return cache.Memo(ctx, s.reader.source.Cache, key(s.digest), func(ctx context.Context) (*Listing, int64, error) {
		plan, err := s.Planner().Plan(ctx, s.snapshot)
		if err != nil {
			return nil, 0, err
		}
		l, err := NewListing(ctx, plan, s.reader.view(s.schema).ID)
		if err != nil {
			return nil, 0, err
		}
		return l, l.footprint(), nil
	})
}

// FileName is the name that the scan's listing gives a task.
func (s *Scan) FileName(task iceberg.Task) string {
	return new(namer).file(task, s.reader.view(s.schema).ID(task)).Name
}
