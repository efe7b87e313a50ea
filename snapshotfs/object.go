package snapshotfs

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/bergfs/bergfs/storage"
)

// guessedSize is the size of a file of which nothing is known. Readers skip a
// file of size zero, and would never meet its error.
const guessedSize = 4096

// guess records why the file here has no exact size, and describes it anyway.
func (p nodePath) guess(ctx context.Context, err error, modTime time.Time) Attr {
	_ = p.fail(ctx, err) // Open meets it again, and returns it
	return Attr{Mode: fileMode, Size: guessedSize, ModTime: modTime, Inexact: true}
}

// opened takes the outcome of opening the file here, and sees to it that its
// traffic and failures reach the tree's status.
func (p nodePath) opened(ctx context.Context, o storage.Object, err error) (storage.Object, error) {
	if err != nil {
		return nil, p.fail(ctx, err)
	}
	p.tree.opens.Add(1)
	tracked := trackedObject{o, p}
	if local, ok := o.(storage.LocalObject); ok {
		return trackedLocalObject{tracked, local}, nil
	}
	return tracked, nil
}

type trackedObject struct {
	storage.Object
	at nodePath
}

func (o trackedObject) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	n, err := o.Object.ReadAt(ctx, p, off)
	o.at.tree.reads.Add(1)
	o.at.tree.bytesRead.Add(int64(n))
	if errors.Is(err, io.EOF) {
		if off+int64(n) >= o.Size() {
			return n, io.EOF
		}
		err = errors.New("the file has shrunk since it was opened")
	}
	return n, o.at.fail(ctx, err)
}

type trackedLocalObject struct {
	trackedObject
	local storage.LocalObject
}

func (o trackedLocalObject) File() *os.File { return o.local.File() }

func (o trackedLocalObject) CountRead(n int64) {
	o.at.tree.reads.Add(1)
	o.at.tree.bytesRead.Add(n)
}

// A LocalObject is an open [File] that is a local file served as it is.
type LocalObject interface {
	storage.LocalObject

	// CountRead adds to the tree's [Traffic] n bytes that were taken straight from the file.
	CountRead(n int64)
}
