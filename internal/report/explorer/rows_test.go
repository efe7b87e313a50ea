package explorer

import (
	"slices"
	"testing"

	"github.com/bergfs/bergfs/iceberg"
)

func TestOnlyWhatIsReadMakesACommitTooLarge(t *testing.T) {
	files := func(n int, format iceberg.Format, rows, bytes int64, deletes ...*iceberg.Entry) []iceberg.Task {
		return slices.Repeat([]iceberg.Task{{Data: &iceberg.Entry{Format: format, RecordCount: rows, SizeBytes: bytes}, Deletes: deletes}}, n)
	}
	keys, positions := &iceberg.Entry{Content: iceberg.EqualityDeletes}, &iceberg.Entry{Content: iceberg.PositionDeletes}
	for name, c := range map[string]struct {
		tasks              []iceberg.Task
		comparesRows, want bool
	}{
		"a large append":         {files(100, iceberg.Parquet, maxReadRows, maxReadBytes), false, false},
		"a large append of Avro": {files(2, iceberg.Avro, 1, maxReadBytes), false, true},
		"many files":             {files(maxOpenedFiles+1, iceberg.Parquet, 1, 1), false, true},
		"a rewrite at the limit": {files(1, iceberg.Parquet, maxReadRows, maxReadBytes), true, false},
		"a rewrite of many rows": {files(2, iceberg.Parquet, maxReadRows, 1), true, true},
		"a drop after positions": {files(2, iceberg.Parquet, maxReadRows, 1, positions), false, false},
		"a drop after keys":      {files(2, iceberg.Parquet, maxReadRows, 1, keys), false, true},
	} {
		if got := tooLarge(c.tasks, c.comparesRows); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
