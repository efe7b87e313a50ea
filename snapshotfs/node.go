package snapshotfs

import (
	"context"
	"fmt"
	"io/fs"
	"iter"
	"time"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/table"
	"github.com/bergfs/bergfs/storage"
)

var (
	// ErrNoEntry reports a name that the tree does not have, and nothing else:
	// a lost manifest or data file must not pass for an absent name. For that
	// reason, test for it rather than for [fs.ErrNotExist].
	ErrNoEntry = table.ErrNoEntry

	// ErrNoSnapshot is the ErrNoEntry of a snapshot id. Whatever the directory's
	// TTL, it must not be cached: the next commit may bring that id.
	ErrNoSnapshot = table.ErrNoSnapshot

	// ErrGone is the ErrNoEntry of a data file that may have been listed before its
	// table was replaced. A mount lets stat succeed, so that the reader fails at open.
	ErrGone = fmt.Errorf("%w", ErrNoEntry)

	// ErrBadName reports a looked-up name that is malformed.
	ErrBadName = table.ErrBadName
)

// A Node is a [Dir], a [File] or a [Link]. Nodes are small, need no closing
// and are safe for parallel use.
type Node interface {
	// ID is the inode number: the same in every mount, and never 0. A
	// directory's or a link's comes from its path and what it shows. A file's
	// comes from its content, so one ID never has two contents.
	ID() uint64

	// Stat never fails, because readers such as DuckDB silently leave out a
	// file whose stat does. The failure comes at Open or List instead.
	Stat(ctx context.Context) Attr
}

// Attr is what stat shows of a node.
type Attr struct {
	Mode    fs.FileMode
	Size    int64
	ModTime time.Time

	// Inexact says that Size is a guess, because the real one could not be had
	// or the context ended. Such attributes must not be cached.
	Inexact bool
}

// A Dir is a directory.
type Dir interface {
	Node

	// Lookup finds a child. It reads no data file.
	Lookup(ctx context.Context, name string) (Node, error)

	// List returns every child, sorted by name, or an error; never a part.
	// The caller must not modify the result.
	List(ctx context.Context) ([]Entry, error)

	// TTL is how long a listing, a lookup or a missing name may be trusted.
	TTL() time.Duration
}

// Forever is the TTL of a directory that never changes.
const Forever time.Duration = 1<<63 - 1

// An Entry is one name in a listing.
type Entry struct {
	Name string
	Type fs.FileMode // fs.ModeDir, fs.ModeSymlink, or 0 for a file
	ID   uint64
}

// A File is a regular file.
type File interface {
	Node

	// Open returns the file's bytes, which stay the same until Close whatever
	// is committed meanwhile. The result is a [LocalObject] when it is
	// a local file served as it is. The tree itself records failed opens and
	// reads in its [Status].
	Open(ctx context.Context) (storage.Object, error)
}

// A DataFile is a file in a [DataDir]. Its name never stands for other bytes, so a
// lookup of it may be trusted for [DataFileTTL], whatever its directory's TTL.
type DataFile interface {
	File

	// Admit is the part of Open that asks whether the file may still be read, and
	// it returns the rest. A caller that may have the bytes already can put that off.
	Admit(ctx context.Context) (Opener, error)
}

// An Opener opens a file that has been admitted, even if its table has closed since.
type Opener func(context.Context) (storage.Object, error)

// DataFileTTL is limited because a new lookup may bring newer credentials.
const DataFileTTL = time.Minute

// A Link is a symbolic link.
type Link interface {
	Node

	// Target is a slash-separated path, relative to the link's directory.
	Target() string
}

// A RowReader is a node that holds rows: a [DataDir], or a file in one.
type RowReader interface {
	Node

	// Rows returns the columns and the live rows, as iceberg values.
	Rows(ctx context.Context) (*iceberg.Schema, iter.Seq2[[]any, error], error)
}

// A DataDir is a directory of Parquet files: a branch, a tag, a snapshot, a side
// of changes, or one that is derived from those.
type DataDir interface {
	Dir
	RowReader

	// RowsWithID is like Rows, but each row has one value more than the schema
	// has fields: its row id as an int64, or nil if it has none, as before
	// format version 3.
	RowsWithID(ctx context.Context) (*iceberg.Schema, iter.Seq2[[]any, error], error)

	// Explain says what the directory's filters save. It plans the directory, and
	// reads the footer of each file in it.
	Explain(ctx context.Context) (Explanation, error)
}
