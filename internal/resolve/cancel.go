package resolve

import (
	"bytes"
	"context"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/parallel"
	"github.com/bergfs/bergfs/internal/resolve/datafile"
	"github.com/bergfs/bergfs/internal/resolve/multiset"
	"github.com/bergfs/bergfs/internal/resolve/project"
	"github.com/bergfs/bergfs/internal/resolve/rowmask"
)

// A comparison says which candidate rows are left once equal rows have cancelled. The sides
// are ordered by their digests, so that a..b and b..a share one comparison.
type comparison struct {
	rows      [2]int64
	survivors *roaring64.Bitmap // by rowNumber; nil if no row was cancelled
}

// position returns 0 or 1: the index of s in a comparison.
func (s *diffSide) position() int {
	if bytes.Compare(s.digest[:], s.other.digest[:]) > 0 {
		return 1
	}
	return 0
}

// rowNumber returns the number that candidate i's first row has in a comparison: the side in
// the top bit, then i, then 32 bits for the row. A file has at most 2³¹ rows.
func (s *diffSide) rowNumber(i int) uint64 {
	return uint64(s.position())*multiset.Second | uint64(i)<<32
}

// mask returns the rows of a task's file that are not changes.
func (s *diffSide) mask(ctx context.Context, t iceberg.Task) (rowmask.Mask, error) {
	var survivors *roaring64.Bitmap
	if s.mayCancel() {
		o, err := s.compare(ctx)
		if err != nil {
			return nil, err
		}
		survivors = o.survivors
	}
	i := s.byFile[keyOf(t)]
	src, err := s.open(ctx, i)
	if err != nil {
		return nil, err
	}
	defer src.Object.Close()
	if survivors == nil {
		return src.Mask, nil
	}
	mask, first, next := rowmask.New(src.Rows), s.rowNumber(i), int64(0)
	it := survivors.Iterator()
	for it.AdvanceIfNeeded(first); it.HasNext() && it.PeekNext() < first+uint64(src.Rows); {
		row := int64(it.Next() - first)
		mask.KillRange(next, row)
		next = row + 1
	}
	mask.KillRange(next, src.Rows)
	return mask, nil
}

// compare returns the comparison of s with the other side, from the cache if it can.
func (s *diffSide) compare(ctx context.Context) (*comparison, error) {
	sides := [2]*diffSide{s, s.other}
	if s.position() == 1 {
		sides = [2]*diffSide{s.other, s}
	}
	type comparisonKey [2]ID
	key := comparisonKey{sides[0].digest, sides[1].digest}
	return cache.Memo(ctx, s.base.files.Cache, key, func(ctx context.Context) (o *comparison, size int64, err error) {
		o = new(comparison)
		for i, s := range sides {
			if o.rows[i], err = s.count(ctx); err != nil {
				return nil, 0, err
			}
		}
		if o.rows[0] == 0 || o.rows[1] == 0 {
			return o, 64, nil
		}
		if o.survivors, err = cancelRows(ctx, sides, o.rows[0]+o.rows[1]); err != nil {
			return nil, 0, err
		}
		o.rows[0] = int64(o.survivors.Rank(multiset.Second - 1))
		o.rows[1] = int64(o.survivors.GetCardinality()) - o.rows[0]
		return o, 64 + int64(o.survivors.GetSizeInBytes()), nil
	})
}

// cancelRows hashes the candidate rows of both sides, and returns those that no equal row cancels.
func cancelRows(ctx context.Context, sides [2]*diffSide, rows int64) (*roaring64.Bitmap, error) {
	files := sides[0].base.files
	ctx, end, err := files.Start(ctx, cache.Compare, multiset.Footprint(files.Cache, rows))
	if err != nil {
		return nil, err
	}
	defer end()
	d, err := multiset.New(files.Cache, rows, parallel.Processors())
	if err != nil {
		return nil, err
	}
	defer d.Close()
	shares := splitByRows(sides, d.Workers)
	err = parallel.For(ctx, len(shares), d.Workers, func(ctx context.Context, i int) error {
		return d.Write(func(w *multiset.Writer) error {
			for _, f := range shares[i] {
				if err := f.side.digestRows(ctx, f.index, w); err != nil {
					return datafile.Blame(f.side.candidates[f.index].task.Data, err)
				}
			}
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	return d.Survivors(ctx)
}

type candidateRef struct {
	side  *diffSide
	index int
}

// splitByRows divides the candidates of both sides, in order, into n groups with about the
// same number of rows.
func splitByRows(sides [2]*diffSide, n int) [][]candidateRef {
	weight := func(c candidate) float64 { return float64(max(c.task.Data.RecordCount, 1)) }
	var total, before float64
	for _, s := range sides {
		for _, c := range s.candidates {
			total += weight(c)
		}
	}
	shares := make([][]candidateRef, n)
	for _, s := range sides {
		for i, c := range s.candidates {
			share := min(int((before+weight(c)/2)/total*float64(n)), n-1)
			shares[share], before = append(shares[share], candidateRef{s, i}), before+weight(c)
		}
	}
	return shares
}

func (s *diffSide) digestRows(ctx context.Context, i int, w *multiset.Writer) error {
	src, err := s.open(ctx, i)
	if err != nil {
		return err
	}
	defer src.Object.Close()
	first, row := s.rowNumber(i), int64(-1)
	for g := range src.Groups {
		err := src.RowDigests(ctx, &src.Groups[g], src.columns, func(digests []project.Digest) error {
			for _, digest := range digests {
				row = src.Mask.NextLive(row + 1)
				if err := w.Add(digest, first+uint64(row)); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
