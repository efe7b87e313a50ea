// Package catalog defines how tables are found by name.
//
// A catalog maps a name, which is the levels of a namespace followed by the
// table's own name, to that table's current metadata. Each kind of catalog is a
// subpackage, and package source picks one from what a user typed. No catalog
// is ever written to.
//
// Nothing is pushed or polled. To follow a table, call [Catalog.Load] again with
// the state that you have: that is cheap, and returns the same pointer if there
// has been no commit. The examples are in packages source and hadoop.
package catalog

import (
	"context"
	"errors"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/storage"
)

// ErrNotFound is matched by the error for a name that a catalog does not have.
// A table whose files are lost or damaged gives some other error.
var ErrNotFound = errors.New("no such namespace or table")

// A Catalog lists and loads tables. It is safe for parallel use.
type Catalog interface {
	// List returns what a namespace holds directly, and loads no table. The
	// empty namespace is the root.
	List(ctx context.Context, namespace []string) (Listing, error)

	// Load returns a table's current state. Known is nil or the result of an
	// earlier Load of that name, and is itself returned if nothing has changed.
	//
	// A source that is a single table answers to the empty name; any other
	// catalog gives ErrNotFound for it.
	Load(ctx context.Context, name []string, known *Table) (*Table, error)

	Close() error
}

// Storage is how a catalog reaches the files of its tables.
type Storage struct {
	// Store reads what can change: listings, version hints and metadata files.
	Store storage.Store

	// Immutable reads manifests, data files and delete files, and so may cache
	// them. If it is nil, Store does.
	Immutable storage.Store

	// Moves are the user's, for the locations that catalogs and tables record.
	Moves []storage.Move

	// Keys opens encrypted tables. It may be nil.
	Keys iceberg.KeyService
}

// A Listing holds the names in a namespace, sorted. A name may be in both lists.
type Listing struct {
	Namespaces, Tables []string

	// Warnings say what the catalog has kept out of the lists.
	Warnings []string
}

// A Table is one state of a table, and must not be modified. Its Store already
// follows the table if it has been moved.
type Table struct {
	*iceberg.Table

	// Warnings say what had to be guessed to find this state.
	Warnings []string

	// Revision is what the catalog needs to tell that the table has not
	// changed, such as a checksum. It means nothing to anyone else.
	Revision any
}
