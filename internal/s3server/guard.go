package s3server

import (
	"context"
	"time"

	"github.com/bergfs/bergfs/internal/base/digest"
	"github.com/bergfs/bergfs/snapshotfs"
	"github.com/bergfs/bergfs/storage"
)

const (
	changesGuardName = "!read-added-or-removed-of-a-pair.parquet"
	changesGuardText = `This directory compares many states of a table, so reading it whole would mix new rows with old ones.
Read added/ or removed/ of one pair, or use a pattern such as changes/*/added/*.parquet.
`
)

// changesGuard is the first key of a recursive listing of changes. A reader that takes
// every key fails at it and quotes its name. The tree's own guards will not do,
// since pyarrow passes over names that begin with a dot.
type changesGuard struct{}

var _ snapshotfs.File = changesGuard{}

func (changesGuard) ID() uint64 { return digest.Of(changesGuardText).Uint64() }

func (changesGuard) Stat(context.Context) snapshotfs.Attr {
	return snapshotfs.Attr{Size: int64(len(changesGuardText)), ModTime: time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)}
}

func (changesGuard) Open(context.Context) (storage.Object, error) {
	return storage.Bytes([]byte(changesGuardText)), nil
}
