package splice

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"sync/atomic"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/internal/format/parquet"
)

// A memoryPiece is a rebuilt piece without its padding, and without the headers of its last page,
// which declare that padding. A row that dies elsewhere in the chunk changes the room of every
// piece a little, and this form serves for any room that it fits.
//
//	kept:   | earlier pages |                | blocks of the last page |
//	served: | earlier pages | its two headers | blocks of the last page | padding |
type memoryPiece struct {
	bytes.Buffer
	last frame

	stored bool // in the cache directory
	served atomic.Int64
}

// read fills p from the piece as it is served in size bytes. It fails only if that is too few.
func (c *memoryPiece) read(p []byte, off, size int64) error {
	data, lastAt := c.Bytes(), int64(c.Len())-c.last.Blocks
	head, padding, err := c.last.appendHead(make([]byte, 0, 64), size-lastAt, true)
	if err != nil {
		return err
	}
	take := func(part []byte) {
		skip := min(off, int64(len(part)))
		p, off = p[copy(p, part[skip:]):], off-skip
	}
	take(data[:lastAt])
	take(head)
	take(data[lastAt:])
	skip := min(off, padding)
	p, off = p[fillZeros(p, padding-skip):], off-skip
	take([]byte(lastBlock))
	return nil
}

// readFromMemory reads the piece that is kept under key, after loading or building it if need be.
func (s *Pieces) readFromMemory(ctx context.Context, job pieceJob, key pieceKey, p []byte, off int64) error {
	store := job.files.Cache
	if c, ok := cache.Spare[*memoryPiece](store, key); ok {
		return c.read(p, off, job.key.size)
	}
	c, err := cache.Memo(ctx, store, key, func(ctx context.Context) (c *memoryPiece, _ int64, err error) {
		if c, _ = cache.Spare[*memoryPiece](store, key); c != nil { // It has moved there since the look above.
			return c, int64(c.Cap()), nil
		}
		s.countBuild(job.key)
		if c = job.load(ctx, key); c == nil {
			if c, err = job.buildInMemory(ctx, key); err != nil {
				return nil, 0, err
			}
		}
		return c, int64(c.Cap()), nil
	})
	if err == nil {
		err = c.read(p, off, job.key.size)
	}
	if err == nil && c.served.Add(int64(len(p))) >= job.key.size {
		cache.KeepSpare(store, key, c, int64(c.Cap()), job.backup(key, c))
		cache.Forget(store, key, c)
		s.forgetBuilds(job.key)
	}
	return err
}

func (job pieceJob) buildInMemory(ctx context.Context, key pieceKey) (*memoryPiece, error) {
	ctx, write, release, err := job.start(ctx, job.key.size)
	if err != nil {
		return nil, err
	}
	defer release()
	c := &memoryPiece{Buffer: *bytes.NewBuffer(make([]byte, 0, job.key.size))}
	if key.size == anySize {
		return c, write(ctx, c, buildMode{effort: job.key.effort})
	}
	return c, tryModes(job.key.effort, func(mode buildMode) error {
		c.Reset()
		return write(ctx, c, mode)
	})
}

// backupSecret returns the key that protects the piece in the cache directory, or nil for a
// plain table. Ok is false if the piece does not go there.
func (job pieceJob) backupSecret() (secret []byte, ok bool) {
	if !job.costly {
		return nil, false
	} else if job.entry.Key == nil {
		// Its deletes may be secret all the same, and there is no key that a later mount would have.
		return nil, !job.files.Table.Encrypted()
	}
	k, err := job.entry.Key.Key()
	if err != nil {
		return nil, false
	}
	return k.Secret, len(k.Secret) > 0
}

// backup says how to write a piece to the cache directory: its last frame, and then its bytes.
func (job pieceJob) backup(key pieceKey, c *memoryPiece) *cache.Backup {
	secret, ok := job.backupSecret()
	if !ok || c.stored {
		return nil
	}
	return &cache.Backup{Key: "unpadded/" + key.String(), Secret: secret, Write: func(w io.Writer) error {
		err := binary.Write(w, binary.LittleEndian, c.last)
		if err == nil {
			_, err = w.Write(c.Bytes())
		}
		return err
	}}
}

// load returns the piece from its backup, or nil.
func (job pieceJob) load(ctx context.Context, key pieceKey) *memoryPiece {
	secret, ok := job.backupSecret()
	if !ok {
		return nil
	}
	o, err := job.files.Cache.OpenBackup(ctx, "unpadded/"+key.String(), secret)
	if err != nil {
		return nil
	}
	defer o.Close()
	ctx, release, err := job.files.Start(ctx, cache.Scan, o.Size())
	if err != nil {
		return nil
	}
	defer release()
	c, data := &memoryPiece{stored: true}, make([]byte, o.Size())
	if parquet.ReadFull(ctx, o, data, 0) != nil {
		return nil
	}
	c.Buffer = *bytes.NewBuffer(data)
	if binary.Read(c, binary.LittleEndian, &c.last) != nil {
		return nil
	}
	return c
}
