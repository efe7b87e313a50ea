package export

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// hiddenSibling returns an unused name beside the directory.
func (d directory) hiddenSibling() string {
	return filepath.Join(filepath.Dir(filepath.Clean(d.path)), ".incomplete-"+rand.Text())
}

// create makes the directory if there is none. It appears with the marker in it, so that
// it never reads as an empty table.
func (d directory) create() (created bool, err error) {
	if _, err := os.Lstat(d.path); !errors.Is(err, fs.ErrNotExist) {
		return false, nil // whatever is wrong with it will show when it is locked
	}
	hidden := d.hiddenSibling()
	defer os.RemoveAll(hidden) //nolint:errcheck // it is gone after a rename
	err = d.run(func() error { return os.MkdirAll(hidden, 0o777) }, writeMarker(filepath.Join(hidden, markerName)),
		flush(hidden), move(hidden, d.path))
	if errors.Is(err, fs.ErrExist) {
		return false, nil // another export was quicker
	}
	return err == nil, err
}

// removeIfOnlyMarked undoes create, unless anything else has been put in the directory.
func (d directory) removeIfOnlyMarked() error {
	entries, err := os.ReadDir(d.path)
	if err != nil || len(entries) != 1 || entries[0].Name() != markerName {
		return err
	}
	hidden := d.hiddenSibling()
	return d.run(move(d.path, hidden), remove(filepath.Join(hidden, markerName)), remove(hidden))
}
