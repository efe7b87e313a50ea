// Package livestats finds the statistics of the live rows of a Parquet file,
// and reads as little of it as it can.
//
// The source's own statistics will not do once rows are gone. They may be values
// of deleted rows, and readers answer min, max and count from them. So here
// every null count is exact, and every bound is a value of a live row.
//
// The source's statistics still say where to look. A row group or a page that
// loses no row keeps its own. For the rest, the search for a least value starts
// at the page with the least bound, and ends as soon as no other page can hold
// less. That is usually one page of each column.
//
// Only a column that is clustered, so that a filter on it can tell row groups
// apart, gets bounds for each group. In the others, a group that loses rows
// takes the extremes of the whole file.
//
// It is all top-level columns or none, since DataFusion takes a missing null
// count for "all nulls", and missing bounds for "no values".
package livestats

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/bergfs/bergfs/internal/base/parallel"
	"github.com/bergfs/bergfs/internal/format/parquet"
	"github.com/bergfs/bergfs/internal/resolve/project"
	"github.com/bergfs/bergfs/storage"
)

const (
	// A reader that wants one column also pays for the statistics of the others. So a file
	// gets none if they would take more than half its live bytes to find, and more than minBudget.
	minBudget = 1 << 20
	// remoteColumns is how many are searched at once in a remote file, to hide the round trips.
	remoteColumns = 16
)

// Find returns the statistics of each top-level column that is no struct, list or map, by
// column and then by row group. The other columns are nil, and all are if the search would
// cost too much. That depends only on the file and its mask, and so does the result.
func Find(ctx context.Context, f project.File, columns []project.Column) ([][]parquet.Statistics, error) {
	found, err := find(ctx, f, columns)
	if isBadValue(err) { // The reader meets it again if it wants that column.
		return make([][]parquet.Statistics, len(columns)), nil
	}
	return found, err
}

// isBadValue is false for damage, since a read that goes wrong only once must not change the result.
func isBadValue(err error) bool {
	return errors.Is(err, errNaN) || errors.As(err, new(*project.ValueError)) || errors.As(err, new(*project.SchemaError))
}

func find(ctx context.Context, f project.File, columns []project.Column) ([][]parquet.Statistics, error) {
	live := make([]int64, len(f.Groups))
	for i := range live {
		live[i] = f.Live(&f.Groups[i])
	}
	var searches []*search
	for i := range columns {
		if c := &columns[i]; c.Leaf.Parent.Parent == nil {
			searches = append(searches, &search{file: f, column: c, live: live})
		}
	}
	limit := parallel.Processors()
	if _, remote := f.Object.(storage.Prefetcher); remote {
		limit = remoteColumns
	}
	each := func(do func(*search, context.Context) error) error {
		return parallel.For(ctx, len(searches), limit, func(ctx context.Context, i int) error { return do(searches[i], ctx) })
	}
	if err := each((*search).estimate); err != nil {
		return nil, err
	}
	found := make([][]parquet.Statistics, len(columns))
	if !fitBudget(searches, max(minBudget, liveBytes(f, columns)/2)) {
		return found, nil
	}
	return found, each(func(s *search, ctx context.Context) (err error) {
		found[s.column.Leaf.First], err = s.run(ctx)
		return err
	})
}

// fitBudget reports whether the searches fit the budget. It gives bounds for each row group
// to the clustered columns that fit as well, the cheapest first.
func fitBudget(searches []*search, budget int64) bool {
	for _, s := range searches {
		budget -= s.cost
	}
	cheapestFirst := func(a, b *search) int { return cmp.Compare(a.costByGroup-a.cost, b.costByGroup-b.cost) }
	for _, s := range slices.SortedStableFunc(slices.Values(searches), cheapestFirst) {
		extra := max(s.costByGroup-s.cost, 0)
		if s.byGroup = s.byGroup && extra <= budget; s.byGroup {
			budget -= extra
		}
	}
	return budget >= 0
}

// liveBytes returns the stored size of the columns in the row groups that have a live row.
func liveBytes(f project.File, columns []project.Column) (size int64) {
	for i := range f.Groups {
		if g := &f.Groups[i]; f.Live(g) > 0 {
			for _, c := range columns {
				if c.Fill == nil {
					size += g.Chunks[c.Source.First].Size
				}
			}
		}
	}
	return size
}
