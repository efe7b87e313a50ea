// Package s3server presents a [snapshotfs.Tree] as one read-only S3 bucket, for
// readers that cannot have a mount. It knows nothing of Iceberg.
//
// # Keys
//
// A key is the path of a file in the tree, and links act as their targets. As in
// S3, a directory is no object: asking for "current" or "current/" gives
// NoSuchKey, after which clients list it. Names that the tree does not list, such
// as where and packed, work in a key and before the last slash of a prefix.
//
// # Listings
//
// With the delimiter "/", a listing shows one directory. Without it, S3 shows
// all that is below, and readers take that for one dataset. So the walk depends
// on the directory's [snapshotfs.Kind]:
//
//   - Of a table it takes only current.
//   - It refuses several states of a table, and both sides of a pair. A request for
//     a key or two only asks whether the directory exists, and gets one key.
//   - It takes all of changes, for patterns such as changes/*/added/*.parquet,
//     after a file that is not Parquet and stops a reader that takes every key.
//
// A walk pins each data directory that it enters, and the next page goes on in
// the pinned state. If that is no longer known, the page fails.
//
// # Failure
//
// Clients retry a 5xx for up to minutes, take a 404 for an absent key, and blame
// the user's keys for a 403. The tree has already retried what may pass, so its
// failures are 424 Failed Dependency. An answer to HEAD has no room for a message.
// HEAD therefore calls a malformed name absent, and the listing with which the
// client follows up says why. Once a body has begun, a failure breaks the connection.
// One client ignores a listing's error, and gets an answer that it cannot decode instead.
//
// # Access
//
// Every S3 request needs Signature Version 4, since other users and web pages
// can reach loopback too. A browser cannot sign, so it gets the index and the
// explorers below a random path. A cookie would not do: browsers send it to
// every port of the host.
package s3server
