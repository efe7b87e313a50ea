package snapshotfs

import (
	"sync"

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
