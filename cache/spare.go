package cache

import (
	"container/list"
	"context"
	"io"
	"sync"
	"time"

	"github.com/bergfs/bergfs/internal/format/crypt"
	"github.com/bergfs/bergfs/storage"
)

const (
	// Spare values are sure of 1/spareShare of the room for kept values. Without
	// that they would get none once old values have filled it.
	spareShare = 8
	// saveAfter is how long no spare value must have come before any is written.
	saveAfter = time.Second
	// waitForSave is how long a value that is yet to be written keeps its place against newer ones.
	waitForSave = time.Minute
	// saveAtClose is how long Close goes on writing.
	saveAtClose = time.Second
	// One round of writing fills at most 1/saveShare of the directory, so that it cannot sweep out all else.
	saveShare = 4
)

// A Backup is the copy of a spare value in the cache directory.
type Backup struct {
	Key    string
	Secret []byte // if not nil, the copy is encrypted as by [Cache.SealedFile]
	Write  func(io.Writer) error
}

// KeepSpare keeps a value that may never be asked for again, in the room that the
// values of [Memo] leave. Spare values push those out only to get an eighth of it.
//
// A backup, if there is one, is written once spare values have stopped coming, or at Close,
// so that no reader waits for it. It is not written if the value has been dropped by then.
func KeepSpare[K comparable, V any](c *Cache, key K, v V, size int64, backup *Backup) {
	l := c.values
	l.mu.Lock()
	defer l.mu.Unlock()
	l.spare.put(&spareItem{key: memoKey[K, V]{key}, value: v, size: size + itemOverhead, backup: backup, arrived: time.Now()})
	l.evict()
	if s := &l.spare; backup != nil && !s.closed {
		if s.timer == nil {
			var ctx context.Context
			ctx, s.stopTimed = context.WithCancel(context.Background())
			s.timer = time.AfterFunc(saveAfter, func() { c.saveSpares(ctx) })
		}
		s.timer.Reset(saveAfter)
	}
}

// Spare returns what [KeepSpare] keeps in memory for key.
func Spare[V any, K comparable](c *Cache, key K) (v V, ok bool) {
	l := c.values
	l.mu.Lock()
	defer l.mu.Unlock()
	it := l.spare.items[memoKey[K, V]{key}]
	if it == nil {
		return v, false
	}
	l.spare.order.MoveToFront(it.element)
	return it.value.(V), true
}

// OpenBackup opens what was written for a [Backup] with this key and secret.
// Any error is a miss, also one that comes from reading the object.
func (c *Cache) OpenBackup(ctx context.Context, key string, secret []byte) (storage.Object, error) {
	if secret == nil {
		return c.openStored(key)
	}
	seal := crypt.NewSeal(secret, key)
	o, err := c.openStored("sealed/" + seal.Name)
	if err != nil {
		return nil, err
	}
	return seal.Open(ctx, o)
}

// spares are the values of [KeepSpare]. They belong to an lru, whose lock guards them.
type spares struct {
	items   map[any]*spareItem
	order   list.List // of *spareItem, most recent first
	unsaved list.List // of those with a backup to write
	bytes   int64

	arrivals  int // of values with a backup
	timer     *time.Timer
	stopTimed context.CancelFunc // ends the rounds that the timer starts
	closed    bool
	saving    sync.Mutex // held for a round of writing; not under the lru's lock
}

type spareItem struct {
	key, value       any
	size             int64
	backup           *Backup
	arrived          time.Time
	element, unsaved *list.Element
}

func (s *spares) put(it *spareItem) {
	if s.items == nil {
		s.items = map[any]*spareItem{}
	}
	if s.items[it.key] != nil {
		return
	}
	s.items[it.key], it.element = it, s.order.PushFront(it)
	s.bytes += it.size
	if it.backup != nil {
		it.unsaved = s.unsaved.PushFront(it)
		s.arrivals++
	}
}

// yield drops spare values until the others, which take so many bytes, fit the room beside
// them, or until they are down to their share. It returns the room that is left for the others.
func (s *spares) yield(room, others int64) int64 {
	for s.bytes > max(room-others, room/spareShare) {
		it := s.order.Remove(s.victim()).(*spareItem)
		if it.unsaved != nil {
			s.unsaved.Remove(it.unsaved)
		}
		delete(s.items, it.key)
		s.bytes -= it.size
	}
	return room - s.bytes
}

// victim returns the value to drop: the least recently used, unless that is about to be written.
// Then it is the most recent, or else a scan that is a little too large would drop each value
// just before the next scan needs it.
func (s *spares) victim() *list.Element {
	if oldest := s.order.Back().Value.(*spareItem); oldest.unsaved != nil && time.Since(oldest.arrived) < waitForSave {
		return s.order.Front()
	}
	return s.order.Back()
}

// saveSpares writes backups, the newest first. It stops when another value arrives, which means that a reader is at work.
func (c *Cache) saveSpares(ctx context.Context) {
	l, s := c.values, &c.values.spare
	s.saving.Lock()
	defer s.saving.Unlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	for arrivals, written := s.arrivals, int64(0); s.unsaved.Len() > 0 && s.arrivals == arrivals && ctx.Err() == nil; {
		it := s.unsaved.Remove(s.unsaved.Front()).(*spareItem)
		it.unsaved = nil
		if written += it.size; !c.disk.accepts(written * saveShare) {
			continue
		}
		l.mu.Unlock()
		err := c.save(ctx, it.backup)
		l.mu.Lock()
		if err != nil { // A full or broken directory costs only time.
			return
		}
	}
}

func (c *Cache) save(ctx context.Context, b *Backup) (err error) {
	var o storage.Object
	write := func(_ context.Context, w io.Writer) error { return b.Write(w) }
	if b.Secret == nil {
		o, err = c.File(ctx, b.Key, write)
	} else {
		o, err = c.SealedFile(ctx, b.Secret, b.Key, write)
	}
	if err != nil {
		return err
	}
	return o.Close()
}

// closeSpares writes the last backups.
func (c *Cache) closeSpares() {
	l := c.values
	l.mu.Lock()
	l.spare.closed = true
	if l.spare.timer != nil {
		l.spare.timer.Stop()
		l.spare.stopTimed()
	}
	l.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), saveAtClose)
	defer cancel()
	c.saveSpares(ctx)
}
