package record

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/bergfs/bergfs/internal/cli/command/state"
)

// maxBytes bounds what is read of a record. It is more than a command line can hold.
const maxBytes = 8 << 20

// ErrNone says that this user has no record of a mount.
var ErrNone = errors.New("there is no record of the mount")

func fileName(mountPoint string) string {
	sum := sha256.Sum256([]byte(mountPoint))
	return fmt.Sprintf("mount-%x.json", sum[:6])
}

// Save writes the record. Even if that fails, no earlier mount's is left to pass for it.
func (r *Record) Save() error {
	if err := Remove(r.Dir); err != nil {
		return err
	}
	dir, err := state.Dir()
	if err != nil {
		return err
	}
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, fileName(r.Dir)), data, 0o600); err != nil {
		return errors.Join(err, Remove(r.Dir))
	}
	markLatest(r.Dir, filepath.Join(dir, fileName(r.Dir)))
	return nil
}

// Load returns this user's record of the mount at a resolved path, or [ErrNone].
func Load(mountPoint string) (*Record, error) {
	paths := find(mountPoint)
	if len(paths) == 0 {
		return nil, ErrNone
	}
	if latest, ok := replacedBy(mountPoint, paths[0]); ok {
		return nil, fmt.Errorf("the last mount there had another HOME or XDG_STATE_HOME, and its record is %s", latest)
	}
	f, err := os.OpenFile(paths[0], os.O_RDONLY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var r Record
	decoder := json.NewDecoder(io.LimitReader(f, maxBytes))
	decoder.DisallowUnknownFields() // a flag of a later version may be one that restricts the mount
	if err := decoder.Decode(&r); err != nil || r.Dir != mountPoint || r.Source.Public == "" {
		return nil, fmt.Errorf("the record %s is damaged, or from another version of bergfs", f.Name())
	}
	return &r, nil
}

// Remove removes the record of a mount, if there is one.
func Remove(mountPoint string) error {
	unmarkLatest(mountPoint)
	for _, path := range find(mountPoint) {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Forget removes the record, unless that of a later mount has taken its place.
func (r *Record) Forget() error {
	if saved, err := Load(r.Dir); err != nil || saved.PID != r.PID {
		return nil
	}
	return Remove(r.Dir)
}

// find returns the files that record a mount. One state directory is in /tmp, so
// only those count that nobody else can have written.
func find(mountPoint string) (paths []string) {
	for _, dir := range state.Dirs() {
		path := filepath.Join(dir, fileName(mountPoint))
		parent, parentErr := os.Lstat(dir)
		file, err := os.Lstat(path)
		if parentErr == nil && err == nil && state.IsOwn(parent) && state.IsOwn(file) && file.Mode().IsRegular() {
			paths = append(paths, path)
		}
	}
	return paths
}
