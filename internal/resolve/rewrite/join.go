package rewrite

import (
	"io"
	"iter"

	arrow "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/bergfs/bergfs/internal/format/parquet"
	"github.com/bergfs/bergfs/internal/resolve/project"
)

// A joined row group is in memory until it ends, at either of these sizes. They are
// large enough to compress well, and leave a reader groups to skip and to share out.
const (
	joinedGroupBytes      = 32 << 20
	joinedGroupPlainBytes = 96 << 20
)

// joinedDictionaryBytes is shared among the columns. All their dictionaries are
// built at once, in hash tables that take about ten times the size of the entries.
const joinedDictionaryBytes = 16 << 20

// Join writes batches, from any number of files, as one Parquet file, and releases them.
// After an error the file has no footer, so no reader accepts it.
func Join(w io.Writer, schema *parquet.Schema, batches iter.Seq2[*project.Batch, error]) error {
	dictionaryBytes := min(arrow.DefaultDictionaryPageSizeLimit, joinedDictionaryBytes/int64(len(schema.Leaves)))
	return writeFile(w, schema, func(out *file.Writer) error {
		groups := groupWriter{out: out, maxBytes: joinedGroupBytes, maxPlainBytes: joinedGroupPlainBytes}
		for b, err := range batches {
			if err == nil {
				err = b.CheckNesting()
			}
			if err == nil {
				err = groups.write(b.Leaves, b.Size())
			}
			if err != nil {
				return err
			}
			b.Release()
		}
		if groups.group == nil {
			return nil
		}
		return groups.group.Close()
	}, arrow.WithDictionaryPageSizeLimit(dictionaryBytes))
}
