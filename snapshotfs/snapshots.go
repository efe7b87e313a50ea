package snapshotfs

import (
	"context"
	"errors"
	"strconv"

	"github.com/bergfs/bergfs/internal/table"
)

// A snapshotsDir has a directory for each snapshot, named by its id. It also
// answers any other revision, with a link to the snapshot that that names now.
type snapshotsDir struct {
	nodePath
	open func(at nodePath, s *table.Scan) Dir
}

var _ Dir = snapshotsDir{}

func (d snapshotsDir) Lookup(ctx context.Context, name string) (Node, error) {
	n, err := table.Find(ctx, d.table.live, func(v *table.Version) (Node, error) {
		if s := v.SnapshotNamed(name); s != nil {
			return d.open(d.child(name), v.Scan(s)), nil
		}
		s, err := v.Revisions().Snapshot(name)
		if err != nil {
			return nil, err
		}
		d.noteLink(v, name, s.ID)
		return link{d.child(name), strconv.FormatInt(s.ID, 10)}, nil
	})
	switch {
	case errors.Is(err, ErrNoSnapshot): // a job may poll for an id, which is no mistake to report
		return nil, err
	case err != nil:
		return nil, d.reject(name, err)
	}
	return n, nil
}

// noteLink records that a name here leads to a snapshot. A commit or an expiry can move
// such a link in the middle of a glob, whose files must then fail rather than be absent.
func (p nodePath) noteLink(v *table.Version, name string, snapshotID int64) {
	if p.table.formerNames(v).relink(p.child(name).path, snapshotID) {
		p.tree.forgotten.add(p.table.snapshotPath(snapshotID).path)
	}
}

func (d snapshotsDir) List(ctx context.Context) ([]Entry, error) {
	v, err := d.version(ctx)
	if err != nil {
		return nil, err
	}
	all := make(children, len(v.Snapshots))
	for _, s := range v.Snapshots {
		name := strconv.FormatInt(s.ID, 10)
		all[name] = d.open(d.child(name), v.Scan(v.Snapshot(s.ID)))
	}
	return all.list(), nil
}

// snapshotData returns the directory snapshots/<id>.
func snapshotData(at nodePath, s *table.Scan) Dir { return &dataDir{at, s} }

func (d *tableDir) snapshotPath(id int64) nodePath {
	return d.child(snapshotsName).child(strconv.FormatInt(id, 10))
}
