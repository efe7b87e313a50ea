package splice

import (
	"context"
	"fmt"
	"io"

	"github.com/bergfs/bergfs/internal/format/parquet"
	"github.com/bergfs/bergfs/storage"
)

// A diskPiece is a rebuilt piece in the cache directory.
type diskPiece struct {
	storage.Object
	readers int
	served  int64
}

func (s *Pieces) readFromDisk(ctx context.Context, job pieceJob, p []byte, off int64) error {
	c, err := s.acquireFromDisk(ctx, job)
	if err != nil {
		return err
	}
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		c.readers--
		if c.served += int64(len(p)); c.served >= job.key.size && c.readers == 0 && s.onDisk[job.key] == c {
			delete(s.onDisk, job.key)
			_ = c.Close() // only read
		}
	}()
	return parquet.ReadFull(ctx, c, p, off)
}

func (s *Pieces) acquireFromDisk(ctx context.Context, job pieceJob) (*diskPiece, error) {
	var opened storage.Object
	for {
		s.mu.Lock()
		c := s.onDisk[job.key]
		if c == nil && opened != nil {
			c, opened = &diskPiece{Object: opened}, nil
			if s.onDisk == nil {
				s.onDisk = map[pieceKey]*diskPiece{}
			}
			s.onDisk[job.key] = c
		}
		if c != nil {
			c.readers++
		}
		s.mu.Unlock()
		if opened != nil { // another reader was quicker
			_ = opened.Close()
		}
		if c != nil {
			return c, nil
		}
		err := tryModes(job.key.effort, func(mode buildMode) (err error) {
			opened, err = job.buildOnDisk(ctx, mode)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
}

func (job pieceJob) buildOnDisk(ctx context.Context, mode buildMode) (storage.Object, error) {
	key := fmt.Sprintf("piece/%s/%d/%t", job.key, mode.effort, mode.fallback)
	return job.files.CachedFile(ctx, job.entry, key, func(ctx context.Context, w io.Writer) error {
		ctx, write, release, err := job.start(ctx, 0)
		if err != nil {
			return err
		}
		defer release()
		return write(ctx, w, mode)
	})
}
