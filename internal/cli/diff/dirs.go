package diff

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/report/rowdiff"
	"github.com/bergfs/bergfs/internal/resolve"
	"github.com/bergfs/bergfs/internal/store/local"
	"github.com/bergfs/bergfs/internal/table"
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
	d, view, err := files.compare(ctx, c, from, to, removed, added)
	if err != nil {
		return nil, err
	}
	compareAgain := d.read
	d.read = func(q table.Query) (sides, error) {
		if len(q.Filter) > 0 || q.Columns != nil {
			return compareAgain(q)
		}
		counts := changeCounts{rowdiff.Removed: summary.Removed, rowdiff.Added: summary.Added}
		return sides{counts, taskRows(ctx, view, removed), taskRows(ctx, view, added)}, nil
	}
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
	d, _, err := files.compare(ctx, c, from, to, before, after)
	return d, err
}

// compare returns the comparison of two lists of the files, and the view that reads them.
func (s servedFiles) compare(ctx context.Context, c *cache.Cache, from, to *mountedDir, before, after []iceberg.Task) (*comparison, *resolve.View, error) {
	schema, err := servedSchema(from, to)
	if err != nil {
		return nil, nil, err
	}
	view := resolve.New(c, resolve.Lazy).View(&iceberg.Table{Metadata: to.meta, Store: s}, schema)
	read := func(q table.Query) (both sides, err error) {
		changes := view.WithColumns(q.Columns).Changes(withFilter(before, q.Filter), withFilter(after, q.Filter))
		both.removed = taskRows(ctx, changes.Removed.View, changes.Removed.Tasks)
		both.added = taskRows(ctx, changes.Added.View, changes.Added.Tasks)
		both.counts[rowdiff.Added], both.counts[rowdiff.Removed], err = changes.Count(ctx)
		return both, err
	}
	return &comparison{meta: to.meta, from: from.schema, to: to.schema, schema: schema, read: read}, view, nil
}

func withFilter(tasks []iceberg.Task, filter []iceberg.Predicate) []iceberg.Task {
	tasks = slices.Clone(tasks)
	for i := range tasks {
		tasks[i].Filter = filter
	}
	return tasks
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
