package snapshotfs

import "context"

// Pin returns a directory that has the files of dir as it is now, whatever is
// committed later. Two results with one ID have the same files. Those files can
// also be looked up in dir for as long as if dir had listed them.
func Pin(ctx context.Context, dir DataDir) (DataDir, error) {
	return dir.(pinner).pin(ctx)
}

type pinner interface {
	pin(context.Context) (DataDir, error)
}

func (d *dataDir) pin(context.Context) (DataDir, error) { return pinnedDir{d}, nil }

func (d *liveDir) pin(ctx context.Context) (DataDir, error) {
	dir, _, err := d.showLatest(ctx)
	if err != nil {
		return nil, err
	}
	return pinnedDir{dir}, nil
}

// A pinnedDir has an ID that covers the names of its files, and not only their rows.
type pinnedDir struct{ *dataDir }

func (d pinnedDir) ID() uint64 { return inode(d.rows.Digest().Text(d.path)) }
