package snapshotfs

import (
	"context"
	"sync"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/resolve"
)

// A shape is a table without its history: all that decides how its manifests
// and files are read. Commits that only add snapshots share one shape, and
// with it every parsed manifest and listing.
type shape struct {
	tree   *Tree
	digest digest
	parsed sync.Map // from manifestKey to parsedManifest

	mu     sync.Mutex
	latest *iceberg.Table            // its Store is the one most likely to work
	views  map[viewKey]*resolve.View // of latest
}

type viewKey struct {
	schemaID int
	lineage  bool
}

func newShape(tree *Tree, t *iceberg.Table) *shape {
	parts := []any{t.UUID, t.Location, t.FormatVersion, t.CurrentSchemaID, t.NameMapping}
	for _, schema := range t.Schemas {
		parts = append(parts, *schema.InlineCRS(t.Properties))
	}
	for _, spec := range t.Specs {
		parts = append(parts, *spec)
	}
	s := &shape{tree: tree, digest: digestOf(parts...)}
	s.advance(t)
	return s
}

// advance moves to a newer version of the same shape.
func (s *shape) advance(t *iceberg.Table) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.latest, s.views = t, map[viewKey]*resolve.View{}
}

func (s *shape) table() *iceberg.Table {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.latest
}

func (s *shape) view(schema *iceberg.Schema) *resolve.View {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := viewKey{schema.ID, schema.HasLineage()}
	v := s.views[key]
	if v == nil {
		v = s.tree.resolver.View(s.latest, schema)
		s.views[key] = v
	}
	return v
}

func (s *shape) planner(filter []iceberg.Predicate) iceberg.Planner {
	return iceberg.Planner{Table: s.table(), ReadManifest: (&manifestReader{shape: s}).read, Filter: filter}
}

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
