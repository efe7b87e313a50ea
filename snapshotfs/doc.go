// Package snapshotfs presents Iceberg tables as a read-only tree of plain
// Parquet files, with every delete and schema change applied.
//
//	<namespace>/…/<table>/
//	├── current/*.parquet            the same as branches/main
//	├── branches/<name>/*.parquet
//	├── tags/<name>/*.parquet
//	├── snapshots/<id>/*.parquet
//	├── as-of/<time> -> ../snapshots/<id>
//	├── changes/<from>..<to>/        added/, removed/ and summary.json
//	├── metadata/                    JSON views
//	└── explorer.html                a page that shows all of it
//	.bergfs/status.json
//
// Some names are answered, and not listed. In a data directory,
// where/<column>.<op>.<value> holds just the rows that match, and packed has
// the small files joined. In a branch, a tag or a snapshot, with-lineage adds the
// columns of row lineage. A revision such as main~1 or @2024-03-01 is a link in
// snapshots, and may be an end of a pair in changes.
//
// [Tree.FS] offers the tree as an [io/fs.FS]. Below that are [Node] values,
// whose methods take a context; a kernel adapter is written against those. A
// [DataDir] also gives its rows as values, with no Parquet in between.
//
// # What changes
//
// Namespaces, tables, branches and tags are live. Their nodes hold only a
// name, and ask the catalog when they are used and its last answer is older
// than [Options.Refresh]. Nothing polls. If the catalog fails, its last answer
// is served and [Status] calls it stale. If it refuses a table, with an error
// that matches [io/fs.ErrPermission], nothing in that table can be listed or
// opened. Filters and changes are live if they name a ref or a time. A
// snapshot id that the last answer lacks is asked for at once, and is absent
// only if the catalog says so.
//
// Snapshot directories and all files are immutable. A data file's name and
// inode number come from a hash of all that shapes its bytes, so snapshots
// that share a file share its name, and a reader that is part way through a
// branch cannot be handed a file of another commit under a name that it holds.
//
// # What things cost
//
// Listing a namespace loads no table, and stat of a snapshot directory reads no
// manifest. Listing a data directory, or looking a name up in one, plans it
// once and keeps the sorted result in the cache. Nodes are made on demand and
// keep no plan alive, since a kernel may hold a million of them.
//
// # Failure
//
// Readers take a failed stat for an absent file and a listing cut short for a
// whole one. So Stat cannot fail, List returns everything or nothing, and only
// a name that the tree does not have is [ErrNoEntry]. Since an errno has no
// room for a message, every other failure is also kept in [Status], and so is
// the reason why a filter, a time or a pair of snapshots was refused.
//
// Programs that read a mount also pass over a directory that fails. For their
// sake a kernel adapter shows [Placeholders] and [StandIn] nodes in its place.
package snapshotfs
