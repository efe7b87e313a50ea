package table

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/digest"
	"github.com/bergfs/bergfs/internal/resolve"
)

// Changes are the rows by which two states of a table differ. Both ends have the same filter.
type Changes struct {
	From, To *Scan

	// Name is a name under changes/ for the same states.
	Name string

	// Live says that the range means other states after a commit, as one with a ref does.
	Live bool

	columns []iceberg.Field // nil for all
}

// Schema holds the rows of both ends.
func (c *Changes) Schema() *iceberg.Schema {
	if c.columns != nil {
		return &iceberg.Schema{ID: c.To.schema.ID, Fields: c.columns}
	}
	return resolve.ChangesSchema(c.From.schema, c.To.schema)
}

// WithColumns compares the rows by only some top-level fields of [Changes.Schema], or by all if nil.
func (c *Changes) WithColumns(columns []iceberg.Field) *Changes {
	narrowed := *c
	narrowed.columns = columns
	return &narrowed
}

// Identity is equal for changes with the same rows and columns.
func (c *Changes) Identity() digest.Digest {
	d := c.From.identity.With(c.To.identity).Int(int64(c.From.schema.ID), int64(c.To.schema.ID))
	for _, f := range c.columns {
		d = d.Int(int64(f.ID))
	}
	return d
}

// Digest is equal for changes that are also planned alike.
func (c *Changes) Digest() digest.Digest { return c.To.reader.digest.With(c.Identity()) }

// Time is when the later end was committed, or zero if neither has a snapshot.
func (c *Changes) Time() time.Time {
	if s := cmp.Or(c.To.snapshot, c.From.snapshot); s != nil {
		return s.Time
	}
	return time.Time{}
}

// Added returns the rows that To has beyond those of From.
func (c *Changes) Added() *ChangedRows { return &ChangedRows{c, true, c.Digest().Bool(true)} }

// Removed returns the rows that From has beyond those of To.
func (c *Changes) Removed() *ChangedRows { return &ChangedRows{c, false, c.Digest().Bool(false)} }

// Count returns the number of rows in each direction. It may read all of them.
func (c *Changes) Count(ctx context.Context) (added, removed int64, err error) {
	type key digest.Digest
	counts, err := cache.Memo(ctx, c.To.reader.source.Cache, key(c.Digest()), func(ctx context.Context) (counts [2]int64, size int64, _ error) {
		files, _, err := c.plan(ctx, c.To.reader.planner(nil))
		if err == nil {
			counts[0], counts[1], err = files.Count(ctx)
		}
		return counts, int64(sizeOf[[2]int64]()), err
	})
	return counts[0], counts[1], err
}

// plan finds the files that may hold the rows by which the states differ, with
// the planner's warnings. It reads manifests, and no rows.
func (c *Changes) plan(ctx context.Context, planner iceberg.Planner) (*resolve.Changes, []string, error) {
	if err := cmp.Or(c.From.broken, c.To.broken); err != nil {
		return nil, nil, err
	}
	planner.Filter = c.To.filter
	from, to, err := planner.PlanPair(ctx, c.From.snapshot, c.To.snapshot)
	if err != nil {
		return nil, nil, err
	}
	view := c.To.reader.source.Resolver.View(planner.Table, c.WithColumns(nil).Schema()).WithColumns(c.columns)
	return view.Changes(from.Tasks, to.Tasks), slices.Concat(from.Warnings, to.Warnings), nil
}

// ChangedRows are the added or the removed rows of some changes.
type ChangedRows struct {
	changes *Changes
	added   bool
	digest  digest.Digest
}

var _ RowSet = (*ChangedRows)(nil)

func (r *ChangedRows) Schema() *iceberg.Schema { return r.changes.Schema() }
func (r *ChangedRows) Time() time.Time         { return r.changes.Time() }
func (r *ChangedRows) Identity() digest.Digest { return r.changes.Identity().Bool(r.added) }
func (r *ChangedRows) Digest() digest.Digest   { return r.digest }

func (r *ChangedRows) List(ctx context.Context) (*Listing, error) {
	files, err := r.files(ctx)
	return files.listing, err
}

func (r *ChangedRows) View(ctx context.Context) (*resolve.View, error) {
	files, err := r.files(ctx)
	return files.view, err
}

// changedFiles keeps a view with its files. Were they cached apart, a tight
// budget would have each evict the other at every stat.
type changedFiles struct {
	listing *Listing
	view    *resolve.View
}

func (r *ChangedRows) files(ctx context.Context) (changedFiles, error) {
	// The view reads through the table's store, which a newer version replaces.
	type key struct {
		digest digest.Digest
		table  *iceberg.Table
	}
	reader := r.changes.To.reader
	planner := reader.planner(nil)
	return cache.Memo(ctx, reader.source.Cache, key{r.digest, planner.Table}, func(ctx context.Context) (changedFiles, int64, error) {
		both, warnings, err := r.changes.plan(ctx, planner)
		if err != nil {
			return changedFiles{}, 0, err
		}
		own := both.Removed
		if r.added {
			own = both.Added
		}
		l, err := NewListing(ctx, &iceberg.Plan{Tasks: own.Tasks, Warnings: warnings}, own.View.ID)
		if err != nil {
			return changedFiles{}, 0, err
		}
		// The view holds the files of both directions, and the table's metadata.
		held := tasksFootprint(both.Added.Tasks) + tasksFootprint(both.Removed.Tasks) + int64(len(planner.Table.JSON))
		return changedFiles{l, own.View}, l.footprint() + held, nil
	})
}
