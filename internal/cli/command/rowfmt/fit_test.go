package rowfmt

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rivo/uniseg"

	"github.com/bergfs/bergfs/iceberg"
)

func fitted(t *testing.T, columns []iceberg.Field, style Style, rows ...[]any) string {
	t.Helper()
	var out strings.Builder
	w := StyledTable(&out, columns, style)
	for _, row := range rows {
		if err := w.Write(row); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestATableFitsItsWidth(t *testing.T) {
	got := fitted(t, columns, Style{Width: 40}, []any{int64(9007199254740993), strings.Repeat("日本語", 9), int32(0)})
	want := `              id  a,b
----------------  ----------------------
9007199254740993  日本語日本語日本語日…

Left out 1 of 3 columns: day
Text with … is cut.
Pipe to less -S to see everything.
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	row := []any{int64(1), "a", int32(0)}
	if diff := cmp.Diff(fitted(t, columns, Style{}, row), fitted(t, columns, Style{Width: 19}, row)); diff != "" {
		t.Errorf("a table that just fits has changed:\n%s", diff)
	}
}

func TestALaterRowThatPushesAColumnOutBringsANewHeader(t *testing.T) {
	rows := make([][]any, maxHeldRows, maxHeldRows+1)
	for i := range rows {
		rows[i] = []any{int64(1), "a", int32(0)}
	}
	got := fitted(t, columns, Style{Width: 30}, append(rows, []any{int64(1 << 62), "b", int32(0)})...)
	if want := "id  a,b\n-------------------  ---\n4611686018427387904  b\n\nLeft out 1 of 3"; !strings.Contains(got, want) {
		t.Errorf("it ends in %q", got[len(got)-200:])
	}
}

func TestNoLineIsTooWide(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() (s string) {
		for range random.IntN(1 << random.IntN(7)) {
			s += []string{"a", " ", "語", "e\u0301", "👩‍👩‍👧", "\n", "\xff"}[random.IntN(7)]
		}
		return s
	}
	for range 300 {
		width := 30 + random.IntN(100)
		var fields []iceberg.Field
		var row []any
		for i := range 1 + random.IntN(12) {
			fields, row = append(fields, iceberg.Field{Name: text(), Type: columns[i%2].Type}), append(row, []any{random.Int64(), text()}[i%2])
		}
		name, before, after := (&Fitter{Width: width}).Edit(text(), text(), text(), 0)
		got := fitted(t, fields, Style{Width: width, Mark: "+ "}, row) + name + before + after
		for line := range strings.Lines(got) {
			if uniseg.StringWidth(line) > width {
				t.Fatalf("wider than %d: %q", width, line)
			}
		}
		if !strings.Contains(got, fmt.Sprint(row[0])) {
			t.Fatalf("a number is cut:\n%s", got)
		}
	}
}

func TestACutEditShowsWhereItsValuesDiffer(t *testing.T) {
	same, f := strings.Repeat("x", 100), Fitter{Width: 30}
	_, before, after := f.Edit("note", same+"old"+same, same+"new"+same, 2)
	if before != "…xxoldxxxxx…" || after != "…xxnewxxxxx…" || f.Note() == "" {
		t.Errorf("got %q and %q, with the note %q", before, after, f.Note())
	}
}
