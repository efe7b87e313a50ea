package resolve

import (
	"context"
	"slices"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/resolve/datafile"
	"github.com/bergfs/bergfs/internal/resolve/deletes"
	"github.com/bergfs/bergfs/internal/resolve/rowmask"
)

var _ iceberg.Probe = (*View)(nil)

// HasMatch reports whether a row of the task's data file passes its filter, deleted or not.
func (v *View) HasMatch(ctx context.Context, t iceberg.Task) (bool, error) {
	t.Deletes = nil
	src, err := v.openMasked(ctx, t)
	if err != nil {
		return false, err
	}
	return src.Mask.Live(0, src.Rows) > 0, src.Object.Close()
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
