package cache

import (
	"container/list"
	"sync"
)

// itemOverhead is charged for each kept value, for its key and our records.
const itemOverhead = 256

// An lru keeps the most recently used values that fit its limit.
type lru struct {
	mu      sync.Mutex
	limit   int64
	items   map[any]*item
	order   list.List // of *item, most recent first
	bytes   int64     // of the items in order
	charged int64     // for memory that others hold

	// The last value that did not fit. Dropping it at once would have a table
	// with a huge plan planned again for every one of its files.
	oversize *item

	spare spares
}

type item struct {
	key, value any
	size       int64
	element    *list.Element // nil for the oversize item
}

func newLRU(limit int64) *lru { return &lru{limit: limit, items: make(map[any]*item)} }

func (l *lru) get(key any) (any, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	it, ok := l.items[key]
	if !ok {
		return nil, false
	}
	if it.element != nil {
		l.order.MoveToFront(it.element)
	}
	return it.value, true
}

func (l *lru) put(key, value any, size int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.drop(l.items[key]) // An abandoned load can end after its successor.
	it := &item{key: key, value: value, size: max(size, 0)}
	l.items[key] = it
	if room := l.roomExcluding(0); it.size > room-min(l.spare.bytes, room/spareShare)-itemOverhead {
		l.drop(l.oversize)
		l.oversize = it
	} else {
		it.size += itemOverhead
		it.element = l.order.PushFront(it)
		l.bytes += it.size
	}
	l.evict()
}

// shrink gives up n bytes of the limit.
func (l *lru) shrink(n int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.limit = max(l.limit-n, 0)
	l.evict()
}

func (l *lru) charge(n int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.charged += n
	l.evict()
}

// roomExcluding returns the room for items once the charges and n more bytes are set aside. It
// is at least a quarter of the limit, so that something is always kept.
func (l *lru) roomExcluding(n int64) int64 { return max(l.limit-l.charged-n, l.limit/4) }

func (l *lru) evict() {
	room := l.spare.yield(l.roomExcluding(0), l.bytes)
	for l.bytes > room {
		l.drop(l.order.Back().Value.(*item))
	}
	if l.oversize == nil {
		return
	}
	// The newest stays even so, since its caller is about to use it again.
	for room = l.spare.yield(l.roomExcluding(l.oversize.size), l.bytes); l.bytes > room && l.order.Len() > 1; {
		l.drop(l.order.Back().Value.(*item))
	}
}

func (l *lru) drop(it *item) {
	if it == nil {
		return
	}
	delete(l.items, it.key)
	if it == l.oversize {
		l.oversize = nil
		return
	}
	l.order.Remove(it.element)
	l.bytes -= it.size
}

func (l *lru) usage() (bytes int64, count int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	bytes = l.bytes + l.charged + l.spare.bytes
	if l.oversize != nil {
		bytes += l.oversize.size
	}
	return bytes, len(l.items) + len(l.spare.items)
}
