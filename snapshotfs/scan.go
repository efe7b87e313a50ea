package snapshotfs

import (
	"context"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/resolve"
)

// A scan is the rows of a snapshot, under a schema, that pass a filter.
type scan struct {
	shape    *shape
	snapshot *iceberg.Snapshot // nil has no rows
	schema   *iceberg.Schema
	filter   []iceberg.Predicate
	broken   error // why the snapshot cannot be read at all
}

func (s *shape) scan(snapshot *iceberg.Snapshot, schema *iceberg.Schema) scan {
	return scan{shape: s, snapshot: snapshot, schema: schema}
}

func (s scan) view(context.Context, digest) (*resolve.View, error) {
	return s.shape.view(s.schema), nil
}

func (s scan) list(ctx context.Context, content digest) (*listing, error) {
	if s.broken != nil {
		return nil, s.broken
	}
	type key digest
	return cache.Memo(ctx, s.shape.tree.cache, key(content), func(ctx context.Context) (*listing, int64, error) {
		plan, err := s.shape.planner(s.filter).Plan(ctx, s.snapshot)
		if err != nil {
			return nil, 0, err
		}
		l := newListing(plan, s.shape.view(s.schema).ID)
		return l, l.footprint(), nil
	})
}

// shows identifies the rows and columns of the scan, before any filter. The
// zero-row file's ID covers the table, the columns and the layout, and unlike
// the shape's digest it survives changes that the scan does not show.
func (s scan) shows() digest {
	shows := digestOf(snapshotDigest(s.snapshot), s.shape.view(s.schema).ID(iceberg.Task{}))
	if s.broken != nil {
		return digestOf(shows, s.broken.Error())
	}
	return shows
}

// dir returns the directory of a scan that has no filter.
func (s scan) dir(at place) *dataDir {
	shows := s.shows()
	d := &dataDir{
		place:   at,
		id:      digestOf(at.path, shows).inode(),
		modTime: s.shape.table().LastUpdated,
		schema:  s.schema,
		content: digestOf(s.shape.digest, shows),
		source:  s,
	}
	if s.snapshot != nil {
		d.modTime = s.snapshot.Time
	}
	return d
}

func snapshotDigest(s *iceberg.Snapshot) digest {
	if s == nil {
		return digest{}
	}
	return digestOf(s.ID, s.Time.UnixMilli(), s.ManifestList, s.Manifests)
}
