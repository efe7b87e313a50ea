package snapshotfs

import (
	"context"
	"io/fs"
	"math"
	"time"

	"github.com/bergfs/bergfs/internal/base/digest"
	"github.com/bergfs/bergfs/internal/table"
)

const (
	// The owner's write bit is for copies: cp -r and tar keep it, and without it
	// nothing in a copy can be removed. A mount is read-only whatever its modes.
	dirMode  = fs.ModeDir | 0o755
	fileMode = fs.FileMode(0o444)
	linkMode = fs.ModeSymlink | 0o777
)

// sharedTime is the mtime of files that snapshots share. One inode has one
// mtime, and no real time would do: the commit that added a file expires, or
// is picked onto another branch. It is late enough for zip and tar.
var sharedTime = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// A nodePath says where a node is, and nearly every node embeds one. Its own ID,
// Stat and TTL suit a directory in a table that follows the table's commits.
type nodePath struct {
	tree  *Tree
	path  string    // from the root, which is "."
	table *tableDir // that the path is in, or nil
}

func (p nodePath) child(name string) nodePath {
	if p.path != "." {
		name = p.path + "/" + name
	}
	p.path = name
	return p
}

func (p nodePath) ID() uint64         { return inode(digest.Of(p.path)) }
func (p nodePath) TTL() time.Duration { return p.table.live.TTL() }

// Stat gives the time of mounting, since any other would cost a load.
func (p nodePath) Stat(context.Context) Attr { return Attr{Mode: dirMode, ModTime: p.tree.started} }

// dirEntry lists a child directory whose ID is that of its path.
func (p nodePath) dirEntry(name string) Entry {
	return Entry{Name: name, Type: fs.ModeDir, ID: p.child(name).ID()}
}

// version returns the state of the table that the path is in.
func (p nodePath) version(ctx context.Context) (*table.Version, error) {
	return p.table.live.Version(ctx)
}

// checkAccess fails once the catalog has refused or dropped the table. Nodes that
// never change must call it too: they can outlive the right to read them.
func (p nodePath) checkAccess(ctx context.Context) error {
	_, err := p.version(ctx)
	return err
}

func inode(d digest.Digest) uint64 { return inodeOfHash(d.Uint64()) }

// inodeOfHash keeps a hash clear of the numbers that stand for no inode, for the
// root and for an unknown one.
func inodeOfHash(hash uint64) uint64 { return min(max(hash, 2), math.MaxUint64-1) }
