package cache

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"

	"github.com/bergfs/bergfs/storage"
)

// openStored is [Cache.File] for an entry that the caller cannot build. A miss writes
// nothing, and a read that meets damage removes the entry and fails.
func (c *Cache) openStored(key string) (storage.Object, error) {
	sum := sha256.Sum256([]byte(key))
	e, err := c.disk.open(hex.EncodeToString(sum[:]))
	if err != nil {
		return nil, err
	}
	c.fileHits.Add(1)
	return &object{cache: c, build: func(context.Context, io.Writer) error { return errDamaged }, size: e.size, entry: e}, nil
}
