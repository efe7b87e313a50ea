package orc

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/bergfs/bergfs/internal/format/parquet"
	"github.com/bergfs/bergfs/storage"
)

func TestBadFilesAreNamedErrors(t *testing.T) {
	one := func(c testColumn) testFile { return testFile{rows: 1, columns: []testColumn{c}} }
	number := testColumn{kind: kindInt, data: signed(1)}
	with := func(footer, postscript []byte) testFile {
		return testFile{rows: 1, columns: []testColumn{number}, footer: footer, postscript: postscript}
	}
	deep := number
	for range parquet.MaxDepth {
		deep = testColumn{kind: kindStruct, children: []testColumn{deep}}
	}
	decimal := func(data []byte, scale int64) testFile {
		return one(testColumn{kind: kindDecimal, more: message(5, 3), data: data, secondary: signed(scale)})
	}
	const damage, other = true, false
	for _, tc := range []struct {
		file    testFile
		damaged bool
		want    string
	}{
		{with(nil, message(2, 9)), other, "codec number 9 is not supported; have the table's engine rewrite"},
		{with(nil, message(2, 1, 3, 1<<40)), other, "blocks are over the limit"},
		{with(message(10, message(3, message(1, 1))), nil), other, "encrypted column"},
		{one(deep), other, "nests more than"},
		{one(testColumn{kind: kindList, length: unsigned(1 << 40), children: []testColumn{number}}), other, "a row is over the limit"},
		{one(testColumn{kind: kindString, length: unsigned(-1)}), other, "a row is over the limit"},
		{one(testColumn{kind: kindString, entries: 1, length: unsigned(1 << 40)}), other, "dictionaries and compression blocks are over"},
		{one(testColumn{kind: kindInt, attributes: "required=true", present: booleans("0")}), other, "holds a null"},
		{testFile{rows: 1, zone: "Mars/Olympus", columns: []testColumn{{kind: kindTimestamp}}}, other, `time zone, "Mars/Olympus"`},
		{one(testColumn{kind: kindInstant, attributes: "timestamp-unit=NANOS", data: signed(1e10), secondary: unsigned(0)}), other, "does not fit its unit"},

		{with(nil, message(8000, "PAR")), damage, "not an ORC file"},
		{with(nil, message(1, 1<<40)), damage, "not an ORC file"},
		{with(message(6, 2), nil), damage, "counts 2 rows, and its stripes 1"},
		{with(message(3, message(1, 3, 3, -1)), nil), damage, "stripe 2 lies outside"},
		{with([]byte{0xff}, nil), damage, "cannot be decoded"},
		{one(testColumn{kind: kindList, more: message(2, 1)}), damage, "do not form a tree"},
		{one(testColumn{kind: kindInt, attributes: "id=x"}), damage, "field id"},
		{one(testColumn{kind: kindInt}), damage, "ORC stripe 1 of 1: column a: it has fewer values"},
		{one(testColumn{kind: kindInt, data: signed(1, 2)}), damage, "more values"},
		{one(testColumn{kind: kindInt, data: signed(1 << 31)}), damage, "does not fit"},
		{one(testColumn{kind: kindInt, entries: 1}), damage, "cannot have a dictionary"},
		{one(testColumn{kind: kindString, entries: 1 << 40, length: unsigned(1)}), damage, "fewer values"},
		{one(testColumn{kind: kindString, entries: 1, length: unsigned(1)}), damage, "not as long as its entries"},
		{one(testColumn{kind: kindString, entries: 1, length: unsigned(0), data: unsigned(1)}), damage, "outside its dictionary"},
		{one(texts(kindBinary, "binary-type=UUID", "short")), damage, "5 bytes where its type has 16"},
		{one(testColumn{kind: kindInstant, data: signed(0), secondary: unsigned(10<<3 | 7)}), damage, "a second or more"},
		{decimal(varints(100), -1), damage, "more than its type's 3 digits"},
		{decimal(varints(1), 1<<40), damage, "has the scale"},
		{decimal(bytes.Repeat([]byte{0xff}, 30), 0), damage, "more than 128 bits"},
	} {
		_, err := each(t.Context(), tc.file.bytes(), ignore)
		if err == nil || !strings.Contains(err.Error(), tc.want) || errors.Is(err, parquet.ErrDamaged) != tc.damaged {
			t.Errorf("got %v, want %q with damage %t", err, tc.want, tc.damaged)
		}
	}
}

// check reads a file, and returns its rows unless it fails or is long. Every batch must be well formed.
func check(t *testing.T, data []byte) (rows int, err error) {
	calls := 0
	_, err = each(t.Context(), data, func(r *Reader, batches []parquet.Batch) bool {
		n := parquet.Count(batches[0].Rep, 0)
		for i, b := range batches {
			leaf := r.schema.Leaves[i]
			if len(b.Rep) != len(b.Def) || parquet.Count(b.Rep, 0) != n || slices.Max(b.Def) > leaf.MaxDef ||
				slices.Max(b.Rep) > leaf.MaxRep || parquet.Count(b.Def, leaf.MaxDef) != b.Values.Len() {
				t.Fatalf("%s: levels %v and %v for %d values in %d rows", leaf, b.Rep, b.Def, b.Values.Len(), n)
			}
		}
		rows, calls = rows+n, calls+1
		return calls < 20
	})
	return rows, err
}

func TestDamageNeverLosesRows(t *testing.T) {
	for _, c := range []codec{codecNone, codecZlib, codecSnappy, codecLZ4, codecZstd} {
		data, changes := sample(c).bytes(), []byte{1}
		if c == codecNone {
			changes = []byte{1, 0x80, 0xff}
		}
		for i := range data {
			if _, err := check(t, data[:i]); err == nil && i > 0 { // CheckWhole sees to an empty file
				t.Errorf("%s: no error when cut to %d bytes", c, i)
			}
			for _, bits := range changes {
				data[i] ^= bits
				if rows, err := check(t, data); err == nil && rows != 6 {
					t.Errorf("%s: %d rows with byte %d changed", c, rows, i)
				}
				data[i] ^= bits
			}
		}
	}
}

type failingObject struct {
	storage.Object
	reads int // that succeed
}

var errStore = errors.New("the store is down")

func (o *failingObject) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	if o.reads--; o.reads < 0 {
		return 0, errStore
	}
	return o.Object.ReadAt(ctx, p, off)
}

func TestFailedReadIsNotDamage(t *testing.T) {
	data := sample(codecSnappy).bytes()
	for reads := 0; ; reads++ {
		o := &failingObject{storage.Bytes(data), reads}
		r, err := Open(t.Context(), o)
		for err == nil {
			_, err = r.Next(t.Context())
		}
		if o.reads >= 0 {
			return
		} else if !errors.Is(err, errStore) || errors.Is(err, parquet.ErrDamaged) {
			t.Fatalf("after %d reads: %v", reads, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for c := range codecBrotli + 1 {
		f.Add(sample(c).bytes())
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = Summarize(t.Context(), storage.Bytes(data))
		_, _ = check(t, data)
	})
}

// FuzzStreams gets past the footers, to the decoders.
func FuzzStreams(f *testing.F) {
	for k := range kindGeography {
		f.Add(uint8(k), uint8(2), uint8(0), false, booleans("11"), unsigned(1, 1), unsigned(0, 0))
	}
	f.Fuzz(func(t *testing.T, k, rows, entries uint8, v1 bool, present, data, other []byte) {
		c := testColumn{kind: kind(k), v1: v1, entries: int(entries), present: present, data: data,
			length: other, secondary: other, dictionary: present}
		if c.kind == kindList {
			c.children = []testColumn{{kind: kindLong, data: data}}
		}
		file := testFile{rows: int(rows), columns: []testColumn{c}, zone: "Europe/Paris", footer: message(11, 1)}
		if got, err := check(t, file.bytes()); err == nil && got != int(rows) && c.kind != kindList {
			t.Errorf("%d rows, want %d", got, rows)
		}
	})
}
