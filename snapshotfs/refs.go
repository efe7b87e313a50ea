package snapshotfs

import (
	"context"

	"github.com/bergfs/bergfs/internal/table"
)

// A refsDir is branches/ or tags/.
type refsDir struct {
	nodePath
	isTags bool
}

var _ Dir = refsDir{}

func (d refsDir) List(ctx context.Context) ([]Entry, error) {
	v, err := d.version(ctx)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for ref := range v.Refs {
		if ref.IsTag == d.isTags {
			entries = append(entries, d.dirEntry(ref.Name))
		}
	}
	return sortEntries(entries), nil
}

func (d refsDir) Lookup(ctx context.Context, name string) (Node, error) {
	v, err := d.version(ctx)
	if err != nil {
		return nil, err
	}
	ref := table.Ref{Name: name, IsTag: d.isTags}
	if v.Refs[ref] == nil {
		return nil, ErrNoEntry
	}
	return d.table.refDir(ref), nil
}

func (d *tableDir) refPath(ref table.Ref) nodePath {
	if ref.IsTag {
		return d.child(tagsName).child(ref.Name)
	}
	return d.child(branchesName).child(ref.Name)
}

// refDir returns the directory of a ref, which need not exist.
func (d *tableDir) refDir(ref table.Ref) *liveDir {
	return &liveDir{nodePath: d.refPath(ref), isRef: true, rowsIn: func(v *table.Version) (table.RowSet, error) {
		if s := v.Refs[ref]; s != nil {
			return s, nil
		}
		return nil, ErrNoEntry
	}}
}

// A currentDir is branches/main under a second name. It is no link, because cp -r
// and tar would then take the link and leave the rows.
type currentDir struct {
	*liveDir
	alias nodePath
}

func (d currentDir) ID() uint64 { return d.alias.ID() }
