package table

import (
	"testing"

	"github.com/bergfs/bergfs/iceberg"
)

func TestAWideTableIsReadAFileAtATime(t *testing.T) {
	for columns, want := range map[int]int{0: maxFilesAtOnce, 16: maxFilesAtOnce, 200: 2, 5000: 1} {
		nested := []iceberg.Field{{Type: iceberg.Type{Kind: iceberg.Struct, Fields: make([]iceberg.Field, columns)}}}
		if got := filesAtOnce(nested, 64); got != want {
			t.Errorf("%d columns: got %d files, want %d", columns, got, want)
		}
	}
}
