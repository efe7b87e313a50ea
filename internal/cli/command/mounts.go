package command

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/bergfs/bergfs/fusefs"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/terminal"
	"github.com/bergfs/bergfs/internal/cli/command/mounttable"
	"github.com/bergfs/bergfs/snapshotfs"
	"github.com/bergfs/bergfs/storage"
)

// Mounts returns our mounts, leaving out bind mounts of their parts.
func Mounts() (mounttable.Table, error) {
	table, err := mounttable.Read()
	return slices.DeleteFunc(table, func(m mounttable.Mount) bool {
		_, ours := fusefs.Recognize(m.Type, m.Source)
		return !ours || len(m.Root) > len("/")
	}), err
}

// FindMount resolves a path as typed, and returns the bergfs mount that holds it.
func FindMount(typed string) (path string, m mounttable.Mount, err error) {
	if path, err = ResolvePath(typed); err != nil {
		return "", m, err
	}
	table, err := mounttable.Read()
	if err != nil {
		return "", m, err
	}
	m, _ = table.Containing(path)
	if _, ok := fusefs.Recognize(m.Type, m.Source); !ok {
		return "", m, fault.Errorf("%s is not a bergfs mount", path).WithRemedy("`bergfs status` lists them")
	}
	return path, m, nil
}

// InMount reports whether an argument is a path in a bergfs mount.
func InMount(typed string) bool {
	_, _, err := FindMount(typed)
	return err == nil && storage.Scheme(typed) == "" // or a URL would pass for a relative path
}

// IsMountedTable reports whether a directory in a mount is a table's.
func IsMountedTable(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, snapshotfs.TableGuard))
	return err == nil
}

// IsDeadMount reports whether an error comes from a mount whose process is gone.
func IsDeadMount(err error) bool {
	return errors.Is(err, syscall.ENOTCONN) || errors.Is(err, syscall.ECONNABORTED) || errors.Is(err, syscall.ENXIO)
}

// PointToRemount adds the remedy to the error of a file in a dead mount.
func PointToRemount(err error) error {
	failed, ok := errors.AsType[*fs.PathError](err)
	if !ok || !IsDeadMount(failed) || fault.HasRemedy(err) {
		return err
	}
	_, m, notOurs := FindMount(failed.Path)
	if notOurs != nil {
		return err
	}
	return fault.Wrap(err).WithRemedy("the mount's process is gone, and `bergfs remount %s` revives it", terminal.Quote(m.Dir))
}

// statusTimeout is how long a mount has to hand over its status, for which it
// needs no storage.
const statusTimeout = 5 * time.Second

// ReadStatus asks the mount at dir for its status. If the mount does not answer,
// the error is [os.ErrDeadlineExceeded].
func ReadStatus(dir string) (*snapshotfs.Status, error) {
	var status snapshotfs.Status
	done := make(chan error, 1)
	// A system call on a stuck mount cannot be cancelled, so this goroutine
	// may last until the command exits.
	go func() {
		data, err := os.ReadFile(filepath.Join(dir, snapshotfs.StatusPath))
		if err == nil {
			err = json.Unmarshal(data, &status)
		}
		done <- err
	}()
	select {
	case err := <-done:
		return &status, err
	case <-time.After(statusTimeout):
		return nil, os.ErrDeadlineExceeded
	}
}
