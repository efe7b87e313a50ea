package command

// SourceHelp ends the help of a command that takes a SOURCE.
const SourceHelp = `SOURCE is one of:
  prod                      a catalog in .pyiceberg.yaml or PYICEBERG_CATALOG__*
  ./warehouse, s3://b/w     a warehouse or table directory, or a *.metadata.json
                            file; also gs://, abfss://, oss:// and hdfs://
  https://HOST/PATH         a REST catalog
  postgresql://, mysql://   a SQL catalog; also a SQLite file or sqlite:///PATH
  thrift://HOST:PORT        a Hive Metastore
  glue://                   AWS Glue`

// MountHelp is a paragraph for a command that takes paths in mounts.
const MountHelp = `A path in a mount of yours can stand for SOURCE and what follows it, and so can
the working directory. It is read with the mount's source, flags and credentials.

`

// TableHelp ends the help of a command that takes a SOURCE and a TABLE.
const TableHelp = `TABLE is a table's path in the tree (db/orders) or its name in the catalog
(db.orders). Leave it out when SOURCE is a single table.

` + MountHelp + SourceHelp

// PathHelp ends the help of a command that takes a SOURCE and a PATH.
const PathHelp = `PATH is a path in the tree, as it would be below the mount point. It may start
with a dotted name (db.orders). When SOURCE is a single table, the tree's root is
that table.

` + MountHelp + SourceHelp
