package snapshotfs

import (
	"context"
	"strconv"

	"github.com/bergfs/bergfs/internal/base/digest"
	"github.com/bergfs/bergfs/internal/table"
	"github.com/bergfs/bergfs/internal/table/names"
)

// An asOfDir is as-of/: links to the snapshot that was current at each time.
type asOfDir struct{ nodePath }

var _ Dir = asOfDir{}

func (d asOfDir) link(name string, snapshotID int64) link {
	return link{d.child(name), "../snapshots/" + strconv.FormatInt(snapshotID, 10)}
}

func (d asOfDir) List(ctx context.Context) ([]Entry, error) {
	v, err := d.version(ctx)
	if err != nil {
		return nil, err
	}
	all := make(children, len(v.SnapshotLog))
	for _, e := range v.SnapshotLog {
		// Of the entries of one millisecond, the last stands.
		name := names.Time(e.Time)
		if all[name] = d.link(name, e.SnapshotID); v.Snapshot(e.SnapshotID) == nil {
			delete(all, name)
		}
	}
	return all.list(), nil
}

func (d asOfDir) Lookup(ctx context.Context, name string) (Node, error) {
	t, err := table.ParseTime(name)
	if err != nil {
		return nil, d.reject(name, err)
	}
	v, err := d.version(ctx)
	if err != nil {
		return nil, err
	}
	id, err := v.AsOf(t)
	if err != nil {
		return nil, d.reject(name, err)
	}
	d.noteLink(v, name, id)
	return d.link(name, id), nil
}

type link struct {
	nodePath
	target string
}

var _ Link = link{}

func (l link) ID() uint64     { return inode(digest.Of(l.path).Text(l.target)) }
func (l link) Target() string { return l.target }

func (l link) Stat(context.Context) Attr {
	return Attr{Mode: linkMode, Size: int64(len(l.target)), ModTime: l.tree.started}
}
