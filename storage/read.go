package storage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync/atomic"
)

// Bytes returns an object that holds b, which must not change afterwards.
func Bytes(b []byte) Object { return bytesObject{bytes.NewReader(b)} }

type bytesObject struct{ r *bytes.Reader }

func (o bytesObject) ReadAt(_ context.Context, p []byte, off int64) (int, error) {
	return o.r.ReadAt(p, off)
}

func (o bytesObject) Size() int64  { return o.r.Size() }
func (o bytesObject) Close() error { return nil }

// ReadAll returns the whole of an object, and refuses one of over limit bytes.
func ReadAll(ctx context.Context, s Store, location string, limit int64) ([]byte, error) {
	o, err := s.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	defer o.Close()
	if o.Size() > limit {
		return nil, &fs.PathError{Op: "read", Path: location,
			Err: fmt.Errorf("its %d bytes are over the limit of %d for such a file", o.Size(), limit)}
	}
	if p, ok := o.(Prefetcher); ok {
		p.Prefetch(0, o.Size())
	}
	data := make([]byte, o.Size())
	n, err := o.ReadAt(ctx, data, 0)
	switch {
	case n == len(data):
		return data, nil
	case errors.Is(err, io.EOF):
		return nil, &fs.PathError{Op: "read", Path: location, Err: io.ErrUnexpectedEOF}
	}
	return nil, err
}

// readAhead is how far beyond each read a Reader keeps a Prefetcher busy.
const readAhead = 8 << 20

// Reader adapts o to the interfaces of package io, for a caller that means to
// read on to the end: a [Prefetcher] is told so. Every read uses ctx.
func Reader(ctx context.Context, o Object) *io.SectionReader {
	return io.NewSectionReader(&readerAt{ctx: ctx, o: o}, 0, o.Size())
}

type readerAt struct {
	ctx    context.Context
	o      Object
	hinted atomic.Int64 // the end of what has been prefetched
}

func (r *readerAt) ReadAt(p []byte, off int64) (int, error) {
	if prefetcher, ok := r.o.(Prefetcher); ok {
		// Half a window at a time, so that small reads do not make small requests.
		hinted, end := r.hinted.Load(), off+int64(len(p))
		from, to := max(hinted, off), min(end+readAhead, r.o.Size())
		if hinted < end+readAhead/2 && from < to && r.hinted.CompareAndSwap(hinted, to) {
			prefetcher.Prefetch(from, to-from)
		}
	}
	return r.o.ReadAt(r.ctx, p, off)
}
