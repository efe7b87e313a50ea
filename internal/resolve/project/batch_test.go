package project

import (
	"testing"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/format/parquet"
)

func TestLongValuesMakeShortBatches(t *testing.T) {
	target, err := NewTarget([]iceberg.Field{{ID: 1, Name: "v", Required: true, Type: iceberg.Type{Kind: iceberg.Binary}}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	const rows = 100
	entry := make([]byte, batchBytes/4) // of a dictionary, which every row points to
	decoded := &parquet.Batch{Rep: make([]uint8, rows), Def: make([]uint8, rows)}
	for range rows {
		decoded.Values.Append(entry)
	}
	cursors := []cursor{{Reader: &Reader{column: &Column{Leaf: target.Schema.Leaves[0]}}, batch: decoded, entries: rows}}
	total := 0
	target.groupBatches(t.Context(), cursors, rows, func(b *Batch, err error) bool {
		if err != nil {
			t.Fatal(err)
		}
		if total += b.Rows; b.Size() > 2*batchBytes || b.Leaves[0].Values.Len() != b.Rows {
			t.Errorf("a batch of %d rows has %d values in %d bytes", b.Rows, b.Leaves[0].Values.Len(), b.Size())
		}
		return true
	})
	if total != rows {
		t.Errorf("got %d rows", total)
	}
}

func TestTheLeavesOfAMapMustAgree(t *testing.T) {
	long := iceberg.Type{Kind: iceberg.Long}
	entry := []iceberg.Field{{ID: 2, Name: "key", Required: true, Type: long}, {ID: 3, Name: "value", Type: long}}
	target, err := NewTarget([]iceberg.Field{{ID: 1, Name: "m", Type: iceberg.Type{Kind: iceberg.Map, Fields: entry}}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	keys := parquet.Batch{Rep: []uint8{0, 1, 0}, Def: []uint8{2, 2, 0}} // two entries, and then a null map
	for name, c := range map[string]struct {
		values parquet.Batch
		sound  bool
	}{
		"a null value":   {parquet.Batch{Rep: []uint8{0, 1, 0}, Def: []uint8{3, 2, 0}}, true},
		"an entry short": {parquet.Batch{Rep: []uint8{0, 0}, Def: []uint8{3, 0}}, false},
		"empty for null": {parquet.Batch{Rep: []uint8{0, 1, 0}, Def: []uint8{3, 3, 1}}, false},
	} {
		b := target.newBatch()
		b.Leaves[0], b.Leaves[1] = keys, c.values
		if err := b.CheckNesting(); (err == nil) != c.sound {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
