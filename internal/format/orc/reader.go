// Package orc reads an ORC file as the batches of a Parquet file with the same rows.
//
//	| ORC | stripe | stripe | … | statistics | footer | postscript | its length (1) |
//
//	a stripe: | index streams | data streams | stripe footer |
//
// Each column has a few streams in each stripe, and all of them are read side by
// side, a compressed chunk at a time. Only a dictionary is held whole. Before a
// batch is decoded its lengths are looked at, and it gets as many rows as fit.
//
// ORC has no checksums. Damage shows as a value that cannot be, or as a stream
// that does not end where its stripe does.
package orc

import (
	"context"
	"fmt"
	"io"

	"github.com/bergfs/bergfs/internal/format/parquet"
	"github.com/bergfs/bergfs/storage"
)

// Limits, beside those of package parquet, which hold here too.
const (
	maxStripes    = 1_000_000
	maxChunkBytes = 16 << 20  // decompressed
	maxHeldBytes  = 1 << 30   // a stripe's dictionaries, and a chunk of each of its streams
	maxRowBytes   = 256 << 20 // decoded
)

const (
	batchRows  = 8192
	batchBytes = 4 << 20
)

// A Reader yields the rows of a file in order.
type Reader struct {
	source
	*footer
	root    *column
	columns []*column // those that are read, in order of ORC's column id
	ids     int       // how many columns there are, read or not
	schema  *parquet.Schema

	started int // stripes
	left    int // rows of the current stripe
	fitted  int // rows to try for the next batch: lowered when a batch is too large, then raised again
	zeros   []uint8
	batches []parquet.Batch
}

// Open reads the tail of a file. The object must outlast the Reader.
func Open(ctx context.Context, o storage.Object) (*Reader, error) {
	r, err := readTail(ctx, o)
	if err != nil {
		return nil, err
	}
	if r.chooseUnits(); r.err != nil {
		return nil, r.err
	}
	r.fitted, r.zeros, r.batches = batchRows, make([]uint8, batchRows), make([]parquet.Batch, len(r.schema.Leaves))
	return r, nil
}

// readTail returns a Reader that has its footer and its schema, and has read no stripe.
func readTail(ctx context.Context, o storage.Object) (*Reader, error) {
	r := &Reader{source: source{ctx: ctx, object: o}}
	if r.footer = r.readFooter(); r.err != nil {
		return nil, r.err
	}
	return r, r.buildSchema()
}

// CheckWhole refuses a file of zero bytes unless the manifest declares it empty too. Any other
// truncated file lacks its footer, and fails to open.
func (r *Reader) CheckWhole(rows, size int64) error {
	if r.object.Size() == 0 && (rows != 0 || size != 0) {
		return errNotORC
	}
	return nil
}

// Schema returns the Parquet form of the file's types.
func (r *Reader) Schema() *parquet.Schema { return r.schema }

// Next returns a batch for each leaf, all of the same rows, or io.EOF after the
// last row. The batches share their levels, and last until the next call.
func (r *Reader) Next(ctx context.Context) ([]parquet.Batch, error) {
	if r.ctx = ctx; ctx.Err() != nil {
		return nil, ctx.Err()
	}
	for r.left == 0 && r.err == nil {
		if r.started == len(r.stripes) {
			return nil, io.EOF
		}
		r.startStripe()
	}
	if n := r.batchRows(); r.err == nil {
		r.root.read(levels{rep: r.zeros[:n], def: r.zeros[:n], live: n}, r.batches)
		if r.left -= n; r.left == 0 {
			r.endStripe()
		}
	}
	if r.err != nil {
		return nil, r.inStripe(r.started)
	}
	return r.batches, nil
}

func (r *Reader) inStripe(number int) error {
	return fmt.Errorf("ORC stripe %d of %d: %w", number, len(r.stripes), r.err)
}

// batchRows returns how many of the following rows make a batch.
func (r *Reader) batchRows() int {
	r.fitted = min(batchRows, r.fitted+r.fitted/8+1)
	n := min(r.left, r.fitted)
	for ; n > 1 && r.err == nil; n /= 2 {
		if r.root.subtractCost(n, n, batchBytes) >= 0 {
			return n
		}
		r.fitted = n / 2
	}
	if r.err == nil && r.root.subtractCost(1, 1, maxRowBytes) < 0 {
		r.fail(fmt.Errorf("a row is over the limit of %d MiB", maxRowBytes>>20))
	}
	return 1
}

func (r *Reader) startStripe() {
	r.started++
	s := r.readStripe(r.stripes[r.started-1])
	if r.left = int(s.rows); r.left == 0 {
		return
	}
	for _, c := range r.columns {
		if r.err == nil {
			c.start(s)
		}
	}
}

// endStripe makes sure that no values are left over, as they would be if a
// count or a length had been damaged.
func (r *Reader) endStripe() {
	for _, c := range r.columns {
		if !c.data.done() || !c.ints.done() || !c.secondary.done() {
			c.data.damaged("it has more values than the stripe has rows")
		}
	}
}
