package export

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"github.com/bergfs/bergfs/internal/base/fault"
)

// lock keeps other exports out of a directory, until unlock is called or the process dies.
// It makes the record's directory, and unlock removes that if nothing was recorded.
func lock(dir string) (unlock func(), err error) {
	record := filepath.Join(dir, recordDir)
	if err := os.MkdirAll(record, 0o777); err != nil {
		return nil, withWriteRemedy(err)
	}
	path := filepath.Join(record, "lock") // NFS cannot lock a directory for other machines
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, withWriteRemedy(err)
	}
	err = syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	switch {
	case errors.Is(err, syscall.EWOULDBLOCK), err == nil && !isAt(f, path): // in the latter case, the other has just ended
		err = fault.Errorf("another export is writing to %s", dir).WithRemedy("wait for it to end")
	case err != nil:
		err = fault.Errorf("lock %s: %w", path, err).WithRemedy("export to a filesystem that has locks, or to a single file")
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return func() {
		_ = os.Remove(path) // a lock file that stays does no harm
		_ = f.Close()
		_ = os.Remove(record) // fails unless it is empty
	}, nil
}

func isAt(f *os.File, path string) bool {
	open, openErr := f.Stat()
	named, namedErr := os.Stat(path)
	return openErr == nil && namedErr == nil && os.SameFile(open, named)
}
