package snapshotfs

import (
	"context"
	"strconv"

	"github.com/bergfs/bergfs/iceberg"
)

// A snapshotsDir has a directory for each snapshot, named by its id.
type snapshotsDir struct {
	part
	open func(at part, v *version, s *iceberg.Snapshot) Dir
}

var _ Dir = snapshotsDir{}

func (d snapshotsDir) Lookup(ctx context.Context, name string) (Node, error) {
	// One spelling for each id: a directory must not have two paths.
	id, err := strconv.ParseInt(name, 10, 64)
	if err != nil || strconv.FormatInt(id, 10) != name {
		return nil, ErrNoEntry
	}
	return d.findByID(ctx, func(v *version) (Dir, error) {
		s := v.Snapshot(id)
		if s == nil {
			return nil, ErrNoSnapshot
		}
		return d.open(d.sub(name), v, s), nil
	})
}

func (d snapshotsDir) List(ctx context.Context) ([]Entry, error) {
	v, err := d.version(ctx)
	if err != nil {
		return nil, err
	}
	all := make(children, len(v.Snapshots))
	for _, s := range v.Snapshots {
		name := strconv.FormatInt(s.ID, 10)
		all[name] = d.open(d.sub(name), v, v.Snapshot(s.ID))
	}
	return all.list(), nil
}

// snapshotData returns the directory snapshots/<id>.
func snapshotData(at part, v *version, s *iceberg.Snapshot) Dir {
	return v.shape.scan(s, v.SchemaOf(s)).dir(at.place)
}
