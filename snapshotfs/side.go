package snapshotfs

import (
	"context"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/resolve"
)

// A side is the rows that one state of a pair has beyond those of the other.
type side struct {
	dir   *diffDir
	added bool
}

// A sideListing keeps a side's view with its files. Were they cached apart, a
// tight budget would have each evict the other at every stat.
type sideListing struct {
	*listing
	view *resolve.View
}

func (s side) load(ctx context.Context, content digest) (sideListing, error) {
	// The view reads through the table's store, which a newer version replaces.
	type key struct {
		content digest
		table   *iceberg.Table
	}
	planner := s.dir.to.shape.planner(nil)
	return cache.Memo(ctx, s.dir.tree.cache, key{content, planner.Table}, func(ctx context.Context) (sideListing, int64, error) {
		c, warnings, err := s.dir.compare(ctx, planner)
		if err != nil {
			return sideListing{}, 0, err
		}
		own := c.Removed
		if s.added {
			own = c.Added
		}
		l := newListing(&iceberg.Plan{Tasks: own.Tasks, Warnings: warnings}, own.View.ID)
		// The view holds the files of both sides, and the table's metadata.
		held := tasksFootprint(c.Added.Tasks) + tasksFootprint(c.Removed.Tasks) + int64(len(planner.Table.JSON))
		return sideListing{l, own.View}, l.footprint() + held, nil
	})
}

func (s side) list(ctx context.Context, content digest) (*listing, error) {
	l, err := s.load(ctx, content)
	return l.listing, err
}

func (s side) view(ctx context.Context, content digest) (*resolve.View, error) {
	l, err := s.load(ctx, content)
	return l.view, err
}
