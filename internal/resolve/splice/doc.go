// Package splice serves a Parquet file with rows left out and columns changed,
// without writing it: its size comes from the source's footer alone, and the
// footer and each column chunk are built when they are first read.
//
// That works because every offset is fixed in advance. Each chunk gets a slot
// that it is sure to fit:
//
//	| PAR1 | slot: group 0, column 0 | slot: group 0, column 1 | … | zeros | footer | length | PAR1 |
//
//	a copied chunk: [ the source's bytes ][ zeros, outside the chunk ]
//	any other:      [ dictionary, and the pages that use it ][ piece ] … [ piece ][ zeros ]
//
// A chunk is copied if its row group keeps every row and its values and levels
// need no change. Any other is cut into pieces of a few pages. A piece that loses no
// row may be copied too. The rest are rebuilt: decompressed, rid of dead rows and
// of the dictionary entries that only they used, and framed as Zstandard, with
// real compression only where there is no room without it. The footer is written
// before any piece is built, so each has to come out at exactly the size that it
// was given. Its last frame is padded with empty blocks until it does.
//
// Sizes are settled in three steps, each from what is known by then:
//
//   - [NewPlan] sizes the slots from the source's footer, whichever rows go (room.go).
//   - file.declare sizes a chunk from the mask and the page index, for the footer.
//   - file.layOut shares that size among pieces by their pages' headers (pieces.go).
//
// A read goes from file.ReadAt to readFooter or readSlot, and from there to
// readCopied or Pieces.read; chunkJob.run rebuilds one piece.
package splice
