// Package explorer is explorer.html, a page that shows the insides of a table,
// and the data that it shows.
//
// The page is the same for every table, so its size costs nothing to know. It
// asks for data in parts, by name:
//
//	table                          refs and snapshots
//	evolution                      when schemas and specs changed, and how
//	schema.<id>                    the columns of one schema
//	snapshot.<id>                  its manifests, what its commit did, and its health
//	files.<id>.<manifest>.<page>   a hundred entries of the snapshot's nth manifest
//	find.<id>.<page>.<search>      a hundred of its files that a search, in base64, finds
//	changes.<id>                   the counts and a sample of the rows that its commit changed
//	changes-by.<id>.<field id>     the same, paired into updates by that column
//
// A page opened as a file may not fetch its neighbours, but it may run them. So
// in a mount each part is a script, metadata/explorer/<name>.js, while
// [Table.WriteBundle] puts the page and as many parts as fit into one file.
// Only the parts of changes read rows, and a bundle has none of those.
//
// Only the table part grows with the table. The others summarise, and carry the
// true count beside every list that they cut. A part that cannot be made
// carries the reason, since a browser tells a page nothing about a failed read.
//
// Ids, values and bounds are strings, because JavaScript rounds large numbers.
// Text from a table is never an object's key, and the page sets it only as the
// content of text nodes.
package explorer
