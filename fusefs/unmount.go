package fusefs

import (
	"errors"
	"fmt"
	"syscall"
	"time"
)

// ErrBusy means that a process has a file or its working directory in the mount.
var ErrBusy = errors.New("the mount is in use")

// busyGrace is how long Unmount keeps trying: a read-ahead can hold the mount
// for a moment after the last file was closed.
const busyGrace = 500 * time.Millisecond

// Unmount removes the FUSE mount at dir, whichever process serves it, and also
// if that process has died. The error matches [ErrBusy] if it is in use.
func Unmount(dir string) error {
	err := unmount(dir, false)
	for wait := busyGrace / 64; errors.Is(err, syscall.EBUSY) && wait < busyGrace; wait *= 2 {
		time.Sleep(wait)
		err = unmount(dir, false)
	}
	return unmountError(dir, err)
}

// Detach removes the FUSE mount at dir even if it is in use. On Linux, files
// that are open stay readable for as long as the server runs.
func Detach(dir string) error {
	return unmountError(dir, unmount(dir, true))
}

func unmountError(dir string, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, syscall.EBUSY) {
		err = ErrBusy
	}
	return fmt.Errorf("unmount %s: %w", dir, err)
}
