package s3server

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/bergfs/bergfs/snapshotfs"
	"github.com/bergfs/bergfs/storage"
)

const (
	maxIdleFiles = 64
	fileIdleTime = 2 * time.Second
)

// openFiles keeps data files open between requests, since a reader sends one for
// each range. Each is lent to one request at a time, because sendfile moves its offset.
type openFiles struct {
	mu     sync.Mutex
	idle   []*openFile // longest idle first
	closed bool
}

type openFile struct {
	storage.Object
	key    string
	id     uint64
	until  time.Time // after which it is not lent again
	expiry *time.Timer
}

// open returns the bytes of file, to be given back with release.
func (p *openFiles) open(ctx context.Context, key string, file snapshotfs.File) (*openFile, error) {
	f, open := &openFile{key: key, id: file.ID()}, snapshotfs.Opener(file.Open)
	var err error
	if data, ok := file.(snapshotfs.DataFile); ok {
		if open, err = data.Admit(ctx); err != nil {
			return nil, err
		}
		now := time.Now()
		if idle := p.take(func(o *openFile) bool { return o.id == f.id && o.key == key && now.Before(o.until) }); idle != nil {
			return idle, nil
		}
		f.until = now.Add(snapshotfs.DataFileTTL)
	}
	f.Object, err = open(ctx)
	return f, err
}

// take removes the latest idle file that matches and returns it, or nil.
func (p *openFiles) take(matches func(*openFile) bool) *openFile {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, f := range slices.Backward(p.idle) {
		if matches(f) {
			f.expiry.Stop()
			p.idle = slices.Delete(p.idle, i, i+1)
			return f
		}
	}
	return nil
}

// release ends a request's use of f. A file that has failed is not kept.
func (p *openFiles) release(f *openFile, sound bool) {
	var oldest *openFile
	p.mu.Lock()
	keep := sound && !p.closed && time.Now().Before(f.until)
	if keep {
		f.expiry = time.AfterFunc(fileIdleTime, func() { p.discard(f) })
		if p.idle = append(p.idle, f); len(p.idle) > maxIdleFiles {
			oldest = p.idle[0]
		}
	}
	p.mu.Unlock()
	if !keep {
		_ = f.Close()
	} else if oldest != nil {
		p.discard(oldest)
	}
}

// discard closes f if it is idle.
func (p *openFiles) discard(f *openFile) {
	if p.take(func(o *openFile) bool { return o == f }) != nil {
		_ = f.Close()
	}
}

func (p *openFiles) close() {
	p.mu.Lock()
	p.closed = true
	idle := slices.Clone(p.idle)
	p.mu.Unlock()
	for _, f := range idle {
		p.discard(f)
	}
}
