// Package bergfs opens Apache Iceberg tables as a read-only tree of plain
// Parquet files, with every delete and schema change applied.
//
//	lake, err := bergfs.Open(ctx, "prod", bergfs.Options{})
//	if err != nil {
//		return err
//	}
//	defer lake.Close()
//	files, err := fs.ReadDir(lake.FS(ctx), "db/orders/current")
//
// Package [snapshotfs] describes the tree, and package
// [github.com/bergfs/bergfs/fusefs] mounts it.
package bergfs

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"time"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/catalog"
	"github.com/bergfs/bergfs/internal/catalog/source"
	"github.com/bergfs/bergfs/internal/store"
	"github.com/bergfs/bergfs/snapshotfs"
	"github.com/bergfs/bergfs/storage"
)

// DefaultRefresh is how long an answer from the catalog is trusted, unless
// [Options.Refresh] says otherwise.
const DefaultRefresh = 5 * time.Second

// Options are the flags of the command. The zero value is the command's defaults.
type Options struct {
	// Properties are catalog and storage settings, under PyIceberg's names. They
	// win over those of a configured catalog.
	Properties map[string]string

	// Moves redirect the locations that catalogs and tables record.
	Moves []storage.Move

	// Confine, unless it is empty, lists the only prefixes under which the files
	// of tables are read, after any move.
	Confine []string

	CacheDir    string // default: bergfs in the user's cache directory
	CacheBytes  int64  // the most disk space for it; default: 10 GiB
	MemoryBytes int64  // default: 1 GiB

	// ReadOnlyCache uses what the cache directory holds, and adds nothing to it.
	ReadOnlyCache bool

	// Refresh is how long an answer from the catalog is trusted. Zero stands for
	// [DefaultRefresh], and with a negative value every access asks again.
	Refresh time.Duration

	Layout snapshotfs.Layout

	// PlainTypes serves variants as JSON text, and geometries and geographies
	// as unannotated WKB, for readers that refuse those types.
	PlainTypes bool

	// Logger gets each distinct error and warning once, and at the debug level
	// each question to the catalog. It may be nil.
	Logger *slog.Logger

	// Name stands for the source in the tree's status. The default is the source without its secrets.
	Name string

	// MetricsURL is shown in the tree's status, for a program that serves metrics.
	MetricsURL string
}

// A Lake is the tables of one source, as a tree. It is safe for parallel use.
type Lake struct {
	catalog *Catalog
	tree    *snapshotfs.Tree
}

// Open opens a source, which is one of:
//
//	prod                           a catalog in PyIceberg's configuration
//	./warehouse, s3://lake/tables  a directory of namespaces and tables, in any store
//	./t                            one table, following its commits
//	./t/metadata/v7.metadata.json  one table, pinned to that file
//	./catalog.db, postgresql://…   a SQL catalog; also mysql://… and sqlite:///…
//	https://…                      a REST catalog
//	thrift://…                     a Hive Metastore
//	glue://                        AWS Glue
//
// The context covers only this call. The caller closes the lake.
func Open(ctx context.Context, src string, opts Options) (*Lake, error) {
	c, err := OpenCatalog(ctx, src, opts)
	if err != nil {
		return nil, err
	}
	tree, err := snapshotfs.New(ctx, c, snapshotfs.Options{
		Cache:      c.cache,
		Layout:     opts.Layout,
		PlainTypes: opts.PlainTypes,
		Refresh:    max(0, cmp.Or(opts.Refresh, DefaultRefresh)),
		Logger:     opts.Logger,
		Source:     cmp.Or(opts.Name, source.Public(src, opts.Properties)),
		Version:    Version(),
		MetricsURL: opts.MetricsURL,
	})
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return &Lake{c, tree}, nil
}

// FS returns the tree as a file system, all of whose operations run under ctx.
// [snapshotfs.Tree.FS] has the details.
func (l *Lake) FS(ctx context.Context) fs.FS { return l.tree.FS(ctx) }

// Tree returns the tree's nodes and its status. It is closed with the lake.
func (l *Lake) Tree() *snapshotfs.Tree { return l.tree }

// Cache returns the lake's memory budget and cache directory. It is closed with the lake.
func (l *Lake) Cache() *cache.Cache { return l.catalog.cache }

// Close stops the lake's background work and drops its connections. Files that
// are open must still be closed.
func (l *Lake) Close() error { return errors.Join(l.tree.Close(), l.catalog.Close()) }

// A Catalog is the lower half of a [Lake]: a catalog with its stores and its cache.
type Catalog struct {
	catalog.Catalog
	stores *store.Set
	cache  *cache.Cache
}

// OpenCatalog is [Open] for a program that wants metadata and manifests, and no tree.
func OpenCatalog(ctx context.Context, src string, opts Options) (*Catalog, error) {
	c, err := cache.New(cache.Options{Dir: opts.CacheDir, DiskBytes: opts.CacheBytes, MemoryBytes: opts.MemoryBytes, NoStore: opts.ReadOnlyCache})
	if err != nil {
		return nil, err
	}
	found, err := source.Find(src, store.Options{Properties: opts.Properties, Moves: opts.Moves, Confine: opts.Confine, Cache: c})
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	stores := store.New(found.Stores)
	opened, err := found.Open(ctx, stores)
	if err != nil {
		return nil, errors.Join(err, stores.Close(), c.Close())
	}
	if opts.Logger != nil {
		opened = loggedCatalog{opened, opts.Logger}
	}
	return &Catalog{opened, stores, c}, nil
}

// Cache returns the memory budget and the cache directory. It is closed with the catalog.
func (c *Catalog) Cache() *cache.Cache { return c.cache }

// Close drops the catalog's connections, and closes its cache.
func (c *Catalog) Close() error {
	return errors.Join(c.Catalog.Close(), c.stores.Close(), c.cache.Close())
}
