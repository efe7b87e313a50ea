package rowfmt

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bergfs/bergfs/iceberg"
)

var columns = []iceberg.Field{
	{Name: "id", Type: iceberg.Type{Kind: iceberg.Long}},
	{Name: "a,b", Type: iceberg.Type{Kind: iceberg.String}},
	{Name: "day", Type: iceberg.Type{Kind: iceberg.Date}},
}

func TestFormats(t *testing.T) {
	rows := [][]any{
		{int64(1), "日本語", int32(0)},
		{int64(9007199254740993), "\"x\"\n", nil},
		{nil, "", int32(-1)},
	}
	for name, c := range map[string]struct {
		format       func(io.Writer, []iceberg.Field) *Writer
		empty, whole string
	}{
		"table": {Table, "id  a,b  day\n--  ---  ---\n", `
              id  a,b     day
----------------  ------  ----------
               1  日本語  1970-01-01
9007199254740993  "x"\n   null
            null          1969-12-31
`},
		"csv": {CSV, "id,\"a,b\",day\n", `
id,"a,b",day
1,日本語,1970-01-01
9007199254740993,"""x""
",
,"",1969-12-31
`},
		"jsonl": {JSONLines, "", `
{"id":1,"a,b":"日本語","day":"1970-01-01"}
{"id":9007199254740993,"a,b":"\"x\"\n","day":null}
{"id":null,"a,b":"","day":"1969-12-31"}
`},
	} {
		for want, rows := range map[string][][]any{c.empty: nil, c.whole[1:]: rows} {
			var out strings.Builder
			w := c.format(&out, columns)
			for _, row := range rows {
				if err := w.Write(row); err != nil {
					t.Fatal(err)
				}
			}
			if err := w.Flush(); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, out.String()); diff != "" {
				t.Errorf("%s of %d rows (-want +got):\n%s", name, len(rows), diff)
			}
		}
	}
}

func TestTableStreams(t *testing.T) {
	var out strings.Builder
	w := Table(&out, columns)
	for range 2 * maxHeldRows {
		if err := w.Write([]any{int64(1), "\x1b[2J", nil}); err != nil {
			t.Fatal(err)
		}
	}
	if lines := strings.Count(out.String(), "\n"); lines != 2+2*maxHeldRows || strings.Contains(out.String(), "\x1b") {
		t.Errorf("%d lines before Flush, starting %.80q", lines, out.String())
	}
}

func TestSpreadsheetCSV(t *testing.T) {
	var out strings.Builder
	w := SpreadsheetCSV(&out, []iceberg.Field{
		{Name: "=name", Type: iceberg.Type{Kind: iceberg.String}},
		{Name: "n", Type: iceberg.Type{Kind: iceberg.Double}},
	})
	for _, row := range [][]any{
		{"=1+1", -1.5}, {"-1+1", -1e-30}, {"-7", nil}, {"\t@a", nil}, {"+a,b", nil}, {"a;=b", nil}, {"＝a", nil}, {"", nil},
	} {
		if err := w.Write(row); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	want := "'=name,n\n'=1+1,-1.5\n'-1+1,-1e-30\n-7,\n\"'\t@a\",\n\"'+a,b\",\n\"a;=b\",\n'＝a,\n\"\",\n"
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestJSONLinesCannotDriveTheTerminal(t *testing.T) {
	var out strings.Builder
	w := JSONLines(&out, []iceberg.Field{{Name: "\u009b", Type: iceberg.Type{Kind: iceberg.String}}})
	if err := errors.Join(w.Write([]any{"\x1b\x7f\u202e"}), w.Flush()); err != nil {
		t.Fatal(err)
	}
	if want := `{"\u009b":"\u001b\u007f\u202e"}` + "\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}
