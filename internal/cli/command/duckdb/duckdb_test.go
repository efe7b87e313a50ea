package duckdb

import "testing"

func TestQuoting(t *testing.T) {
	for got, want := range map[string]string{
		String("it's é"):           `'it''s é'`,
		String("a\n.shell ls"):     `'a' || chr(10) || '.shell ls'`,
		Identifier("a\"; --\n"):    `"a""; --\n"`,
		ParquetFiles("/m[1]/*/a?"): `'/m[[]1]/[*]/a[?]/*.parquet'`,
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
