package diff

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/cli/diff/rowdiff"
	"github.com/bergfs/bergfs/internal/report/views"
	"github.com/bergfs/bergfs/internal/resolve"
	"github.com/bergfs/bergfs/internal/store/local"
	"github.com/bergfs/bergfs/internal/table/names"
	"github.com/bergfs/bergfs/storage"
)

// compareDirs shows the difference between two data directories. It reads only
// through their mounts, whose processes have the credentials.
func compareDirs(ctx context.Context, c *cache.Cache, typedFrom, typedTo string, show showFunc) error {
	from, err := openMountedDir(ctx, c, typedFrom)
	if err != nil {
		return pointToStatus(err)
	}
	to, err := openMountedDir(ctx, c, typedTo)
	if err != nil {
		return pointToStatus(err)
	}
	if cmp.Or(from.meta.UUID, from.meta.Location) != cmp.Or(to.meta.UUID, to.meta.Location) {
		return fault.Errorf("%s and %s are different tables, whose columns cannot be matched", from.table, to.table).
			WithRemedy("give two directories of one table")
	}
	compare := compareFiles
	if from.table == to.table && from.revision != "" && to.revision != "" {
		compare = compareRevisions
	}
	d, err := compare(ctx, c, from, to)
	if err == nil {
		err = show(c, d)
	}
	return pointToStatus(err)
}

// pointToStatus adds a remedy to an errno from a mount, which cannot carry its cause.
func pointToStatus(err error) error {
	if errors.Is(err, syscall.EIO) || errors.Is(err, syscall.EINVAL) {
		return fault.Wrap(err).WithRemedy("`bergfs status` gives the cause")
	}
	return err
}

// A changesSummary is the summary.json of a directory under changes/.
type changesSummary struct {
	From, To struct {
		SnapshotID string `json:"snapshot_id"`
		SchemaID   int    `json:"schema_id"`
	}
	Added   int64 `json:"added_rows"`
	Removed int64 `json:"removed_rows"`
}

// compareRevisions reads the mount's own changes/A..B. The mount has the manifests,
// so it need not read the files that both states share.
func compareRevisions(ctx context.Context, c *cache.Cache, from, to *mountedDir) (*comparison, error) {
	name := path.Join("changes", from.revision+".."+to.revision)
	if len(path.Base(name)) > names.Max {
		return compareFiles(ctx, c, from, to)
	}
	files := servedFiles{}
	removed, err := files.list(filepath.Join(to.table, name, "removed"))
	if err != nil {
		return nil, err
	}
	added, err := files.list(filepath.Join(to.table, name, "added"))
	if err != nil {
		return nil, err
	}
	var summary changesSummary
	text, err := os.ReadFile(filepath.Join(to.table, name, "summary.json"))
	if err == nil {
		err = json.Unmarshal(text, &summary)
	}
	if err != nil {
		return nil, err
	}
	if summary.From.SnapshotID != from.snapshotID || summary.To.SnapshotID != to.snapshotID ||
		summary.From.SchemaID != from.schema.ID || summary.To.SchemaID != to.schema.ID {
		return compareFiles(ctx, c, from, to) // a branch has moved, or its name means something else there
	}
	d := &comparison{
		schemaChanges: views.SchemaChanges(from.schema, to.schema),
		counts:        changeCounts{rowdiff.Removed: summary.Removed, rowdiff.Added: summary.Added},
	}
	if d.schema, err = servedSchema(from, to); err != nil {
		return nil, err
	}
	view := files.view(c, to.meta, d.schema)
	d.removed, d.added = taskRows(ctx, view, removed), taskRows(ctx, view, added)
	return d, nil
}

// compareFiles compares what two directories serve. A name stands for a
// file's bytes, so the files that both list drop out unread.
func compareFiles(ctx context.Context, c *cache.Cache, from, to *mountedDir) (*comparison, error) {
	files := servedFiles{}
	before, err := files.list(from.path)
	if err != nil {
		return nil, err
	}
	after, err := files.list(to.path)
	if err != nil {
		return nil, err
	}
	schema, err := servedSchema(from, to)
	if err != nil {
		return nil, err
	}
	changes := files.view(c, to.meta, schema).Changes(before, after)
	d := &comparison{
		schema:        schema,
		schemaChanges: views.SchemaChanges(from.schema, to.schema),
		removed:       taskRows(ctx, changes.Removed.View, changes.Removed.Tasks),
		added:         taskRows(ctx, changes.Added.View, changes.Added.Tasks),
	}
	d.counts[rowdiff.Added], d.counts[rowdiff.Removed], err = changes.Count(ctx)
	return d, err
}

func taskRows(ctx context.Context, view *resolve.View, tasks []iceberg.Task) rowdiff.Rows {
	return func(yield func([]any, error) bool) {
		for _, t := range tasks {
			for row, err := range view.Rows(ctx, t) {
				if !yield(row, err) || err != nil {
					return
				}
			}
		}
	}
}

// servedFiles is a store whose locations are the names of files in a mount. It
// maps each to a directory that lists it.
type servedFiles map[string]string

var _ storage.Store = servedFiles{}

func (s servedFiles) Open(ctx context.Context, name string) (storage.Object, error) {
	return local.New().Open(ctx, filepath.Join(s[name], name))
}

func (servedFiles) List(context.Context, string) ([]storage.Entry, error) {
	return nil, errors.ErrUnsupported
}

// list adds the files of a data directory, and returns a task for each.
func (s servedFiles) list(dir string) ([]iceberg.Task, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, syscall.ENOTDIR) || err == nil && len(entries) == 0 { // a data directory always has a file
		return nil, notDataDir(dir)
	}
	tasks, unpartitioned := make([]iceberg.Task, len(entries)), &iceberg.PartitionSpec{}
	for i, e := range entries {
		if !strings.HasSuffix(e.Name(), ".parquet") {
			return nil, notDataDir(dir)
		}
		s[e.Name()] = dir
		tasks[i].Data = &iceberg.Entry{Path: e.Name(), Format: iceberg.Parquet, Spec: unpartitioned, FirstRowID: iceberg.LineageResolved}
	}
	return tasks, err
}

func (s servedFiles) view(c *cache.Cache, m *iceberg.Metadata, schema *iceberg.Schema) *resolve.View {
	return resolve.New(c, resolve.Lazy).View(&iceberg.Table{Metadata: m, Store: s}, schema)
}
