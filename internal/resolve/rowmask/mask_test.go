package rowmask

import (
	"bytes"
	"slices"
	"testing"
)

func indices(spans []Span) (all []int) {
	for _, s := range spans {
		for i := s.Start; i < s.End; i++ {
			all = append(all, i)
		}
	}
	return all
}

func TestNilMaskKeepsEverything(t *testing.T) {
	var m Mask
	want := []Span{{0, 3}}
	if flat, nested := m.Cursor(70).Flat(3), m.Cursor(70).Nested([]uint8{1, 0, 1}); !slices.Equal(flat, want) || !slices.Equal(nested, want) {
		t.Errorf("Flat = %v, Nested = %v", flat, nested)
	}
	if m.Dead(70) || m.Live(70, 3) != 3 {
		t.Error("a row is dead")
	}
}

// FuzzCursor compares spans with a decision for each entry. A row is a byte:
// bit 0 kills it, bit 1 gives it values, and bits 2 and 3 count its further entries.
func FuzzCursor(f *testing.F) {
	f.Add([]byte{0, 1, 14, 15, 15, 2, 7, 6}, uint8(0), uint8(2))
	f.Add(slices.Concat(bytes.Repeat([]byte{6}, 64), bytes.Repeat([]byte{7}, 130), bytes.Repeat([]byte{2, 3, 12}, 62)), uint8(63), uint8(99))
	f.Fuzz(func(t *testing.T, rows []byte, skipped, batch uint8) {
		first, size := min(int(skipped), len(rows)), int(batch)+1
		m := New(int64(len(rows)))
		for i, row := range rows {
			if row&1 == 1 {
				m.Kill(int64(i))
			}
		}
		rows = rows[first:]
		var entries []byte // bits 0 and 1 as for a row; bit 2 is the repetition level
		for _, row := range rows {
			entries = append(append(entries, row&3), bytes.Repeat([]byte{row&3 | 4}, int(row>>2&3))...)
		}
		flat, nested, live := m.Cursor(int64(first)), m.Cursor(int64(first)), 0
		for part := range slices.Chunk(rows, size) {
			spans := flat.Flat(len(part))
			checkSpans(t, part, spans)
			live += Total(spans)
		}
		if got := m.Live(int64(first), int64(len(rows))); got != int64(live) {
			t.Errorf("Live = %d, want %d", got, live)
		}
		for part := range slices.Chunk(entries, size) {
			var rep []uint8
			for _, e := range part {
				rep = append(rep, e>>2)
			}
			checkSpans(t, part, nested.Nested(rep))
		}
	})
}

func checkSpans(t *testing.T, entries []byte, spans []Span) {
	t.Helper()
	var def []uint8
	var kept, keptValues []int
	values := 0
	for i, e := range entries {
		def = append(def, e>>1&1)
		if e&1 == 0 {
			kept = append(kept, i)
		}
		if e&3 == 2 {
			keptValues = append(keptValues, values)
		}
		values += int(def[i])
	}
	if got := indices(spans); !slices.Equal(got, kept) {
		t.Errorf("entries %v, want %v", got, kept)
	}
	if got := indices(Values(nil, spans, def, 1)); !slices.Equal(got, keptValues) {
		t.Errorf("values %v, want %v", got, keptValues)
	}
}

func TestAHashGoesByItsOwnRowsAlone(t *testing.T) {
	const rows, first, n = 40_000, 70, 39_000
	m := New(rows)
	if m.Hash(first, n) != Mask(nil).Hash(first, n) {
		t.Error("a mask without dead rows differs from nil")
	}
	seen := map[[16]byte]bool{m.Hash(first, n): true}
	for row := range int64(rows) {
		if row > 200 && row < 39_000 && row%61 != 0 {
			continue
		}
		m.Kill(row)
		sum := m.Hash(first, n)
		if inside := first <= row && row < first+n; seen[sum] == inside {
			t.Fatalf("row %d: inside is %t, and so is an unchanged hash", row, inside)
		}
		seen[sum] = true
	}
}
