package export

import (
	"bufio"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/bergfs/bergfs/internal/base/fault"
)

// publishFile writes a file under a hidden name, and gives it its own once it is complete.
func publishFile(path string, overwrite bool, write func(io.Writer) error) (size int64, err error) {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return 0, withWriteRemedy(err)
	}
	hidden := filepath.Join(dir, ".incomplete-"+rand.Text())
	defer os.Remove(hidden) //nolint:errcheck // it is gone after a rename
	size, err = createFile(hidden, func(w io.Writer) error {
		if err := copyPermissions(path, hidden); err != nil {
			return withWriteRemedy(err)
		}
		return write(w)
	})
	if err != nil {
		return 0, err
	}
	// Unlike a rename, a link fails if the name has been taken meanwhile. Not every filesystem has links.
	if overwrite || os.Link(hidden, path) != nil {
		if err := checkReplaceable(path, overwrite); err != nil {
			return 0, err
		}
		if err := os.Rename(hidden, path); err != nil {
			return 0, withWriteRemedy(err)
		}
	}
	return size, syncDir(dir)
}

// copyPermissions keeps a private file private when it is replaced.
func copyPermissions(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return os.Chmod(to, info.Mode().Perm())
}

func checkReplaceable(path string, overwrite bool) error {
	switch info, err := os.Lstat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return withWriteRemedy(err)
	case !info.Mode().IsRegular():
		return fault.Errorf("%s is not a regular file", path).WithRemedy("give - as OUT, and redirect the output")
	case !overwrite:
		return fault.Errorf("%s exists", path).WithRemedy("choose another name, or pass --overwrite")
	}
	return nil
}

// createFile writes a new file through to the disk, or a power cut could leave a part of it under its final name.
func createFile(path string, write func(io.Writer) error) (size int64, err error) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return 0, withWriteRemedy(err)
	}
	defer f.Close()
	w := bufio.NewWriterSize(f, 64<<10)
	writeErr := write(w)
	if err := w.Flush(); err != nil { // also that of an earlier write, for which the table is not to blame
		return 0, withWriteRemedy(err)
	}
	if writeErr != nil {
		return 0, writeErr
	}
	size, err = f.Seek(0, io.SeekCurrent)
	return size, withWriteRemedy(errors.Join(err, f.Sync(), f.Close()))
}

// syncDir makes the changes to a directory's entries outlast a power cut.
func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return withWriteRemedy(err)
	}
	defer dir.Close()
	if err := dir.Sync(); !errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, syscall.EINVAL) { // some filesystems cannot
		return withWriteRemedy(err)
	}
	return nil
}

func withWriteRemedy(err error) error {
	if err == nil || fault.HasRemedy(err) {
		return err
	}
	return fault.Wrap(err).WithRemedy("choose a directory that you may write to, and that has room")
}
