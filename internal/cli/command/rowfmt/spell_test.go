package rowfmt

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/format/parquet"
	"github.com/bergfs/bergfs/internal/resolve/project"
)

func TestStoredValuesAreSpelledAsBoxedOnes(t *testing.T) {
	types := []iceberg.Type{
		{Kind: iceberg.Decimal, Precision: 9}, {Kind: iceberg.Decimal, Precision: 18, Scale: 18},
		{Kind: iceberg.Decimal, Precision: 20, Scale: 2}, {Kind: iceberg.Decimal, Precision: 38, Scale: 30},
		{Kind: iceberg.Fixed, Length: 3},
	}
	for _, kind := range []iceberg.Kind{
		iceberg.Boolean, iceberg.Int, iceberg.Long, iceberg.Float, iceberg.Double, iceberg.Date, iceberg.Time, iceberg.Timestamp,
		iceberg.TimestampTZ, iceberg.TimestampNS, iceberg.TimestampTZNS, iceberg.String, iceberg.UUID, iceberg.Binary,
	} {
		types = append(types, iceberg.Type{Kind: kind})
	}
	rng := rand.New(rand.NewPCG(1, 2))
	numbers := []int64{0, math.MinInt64, math.MaxInt64, firstDay - 1, firstDay, lastDay, lastDay + 1, 0x7ff << 52, 0xff << 23, -1e6, 1500}
	for range 2000 {
		numbers = append(numbers, int64(rng.Uint64())>>rng.IntN(64))
	}
	for _, typ := range types {
		target, err := project.NewTarget([]iceberg.Field{{ID: 1, Name: "v", Type: typ}}, nil)
		if err != nil {
			t.Fatal(err)
		}
		leaf := target.Schema.Leaves[0]
		values := parquet.Values{Width: leaf.Width()}
		for _, n := range numbers {
			stored := make([]byte, 16)
			for i := range stored {
				stored[i] = byte(n >> (8 * i))
			}
			if leaf.Width() > 0 {
				stored = stored[:leaf.Width()]
			}
			if leaf.Physical == parquet.FixedLenByteArray && n%2 == 0 {
				slices.Reverse(stored) // a small decimal, where the others are large
			}
			values.Append(stored)
		}
		spell := newSpeller(typ, leaf)
		for i := range numbers {
			v := project.Decode(&leaf.Element, &values, i)
			if got, want := string(spell(nil, &values, i)), iceberg.FormatValue(typ, v); got != want {
				t.Fatalf("%v: got %q, want %q", typ, got, want)
			}
			r := batchRow{columns: []batchColumn{{typ: typ, leaf: leaf, speller: spell, next: i, entries: &parquet.Batch{Def: []uint8{1}, Values: values}}}}
			if got, want := string(r.appendJSON(nil, 0)), string(iceberg.AppendJSON(nil, typ, v)); got != want {
				t.Fatalf("%v: got the JSON %s, want %s", typ, got, want)
			}
		}
	}
}
