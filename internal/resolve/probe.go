package resolve

import (
	"context"
	"slices"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/resolve/datafile"
	"github.com/bergfs/bergfs/internal/resolve/deletes"
	"github.com/bergfs/bergfs/internal/resolve/rowmask"
)

var _ iceberg.Probe = (*View)(nil)

// HasRows reports whether the task leaves any row of its data file.
func (v *View) HasRows(ctx context.Context, t iceberg.Task) (bool, error) {
	type key ID
	return cache.Memo(ctx, v.files.Cache, key(v.ID(t)), func(ctx context.Context) (bool, int64, error) {
		src, err := v.openMasked(ctx, t)
		if err != nil {
			return false, 0, err
		}
		return src.Mask.Live(0, src.Rows) > 0, 32, src.Object.Close()
	})
}

// DeletesMatch reports whether the task's deletes name a row that passes its filter. The
// filter is applied once, however many sets of deletes are tried on the file.
func (v *View) DeletesMatch(ctx context.Context, t iceberg.Task) (bool, error) {
	whole := t
	whole.Deletes = nil
	src, err := v.openMasked(ctx, whole)
	if err != nil {
		return false, err
	}
	defer src.Object.Close()
	mask := rowmask.New(src.Rows)
	copy(mask, src.Mask)
	before := slices.Clone(mask)
	err = deletes.Apply(ctx, v.files, t, src.File, mask, v.warn)
	return !slices.Equal(mask, before), datafile.Blame(t.Data, err)
}

// KeysMatch reports whether an equality delete file has a key that a row which passes the filter could have.
func (v *View) KeysMatch(ctx context.Context, d *iceberg.Entry, filter []iceberg.Predicate) (bool, error) {
	found, err := deletes.KeysMatch(ctx, v.files, d, filter)
	return found, datafile.Blame(d, err)
}
