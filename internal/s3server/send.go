package s3server

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"sync"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/snapshotfs"
	"github.com/bergfs/bergfs/storage"
)

const (
	bufferSize   = 256 << 10
	sendfileSize = 4 << 20 // how much the kernel is given under one deadline
	minSendfile  = 32 << 10
)

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// send writes an answer with its bytes from o, which nobody else is using. It
// begins only when it has the first of them, so that most failures get a message.
func send(ctx context.Context, w http.ResponseWriter, a *answer, o storage.Object) (err error) {
	begun := false
	defer func() {
		if begun {
			err = cutShort(err)
		}
	}()
	defer fault.Recover(&err)

	offset, end := a.offset, a.offset+a.length
	if local, ok := o.(snapshotfs.LocalObject); ok && a.length >= minSendfile {
		a.begin(w)
		begun = true
		// If that stops early, the loop below finds out which side failed, and the tree records its own.
		offset += sendfile(w, local, offset, a.length)
	}
	if offset == end {
		return nil
	}
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	for offset < end {
		part := buffer[:min(end-offset, bufferSize)]
		if n, err := o.ReadAt(ctx, part, offset); n < len(part) {
			return cmp.Or(err, io.ErrUnexpectedEOF)
		}
		if !begun {
			a.begin(w)
			begun = true
		}
		allowWrite(w)
		if _, err := w.Write(part); err != nil {
			return err
		}
		offset += int64(len(part))
	}
	return nil
}

// sendfile copies from a local file, which net/http leaves to the kernel unless
// it has to encrypt. It returns how many bytes it sent.
func sendfile(w http.ResponseWriter, o snapshotfs.LocalObject, offset, length int64) (sent int64) {
	if _, err := o.File().Seek(offset, io.SeekStart); err != nil {
		return 0
	}
	for sent < length {
		allowWrite(w)
		n, err := io.CopyN(w, o.File(), min(length-sent, sendfileSize))
		o.CountRead(n)
		if sent += n; err != nil {
			break
		}
	}
	return sent
}
