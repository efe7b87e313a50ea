// Package state has what bergfs keeps for one user between commands: a private
// directory, and in it the sockets on which mounts and servers answer that user.
package state

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/cli/command/mounttable"
)

// Dirs are the directories for logs, sockets and the demo's tables, best first.
// The last is for users without a writable home, as in many containers.
func Dirs() []string {
	var dirs []string
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		dirs = append(dirs, filepath.Join(dir, "bergfs"))
	} else if home, err := os.UserHomeDir(); err == nil {
		dirs = append(dirs, filepath.Join(home, ".local", "state", "bergfs"))
	}
	return append(dirs, filepath.Join(os.TempDir(), fmt.Sprintf("bergfs-%d", os.Geteuid())))
}

// Dir returns the first of Dirs that this user has or can make.
func Dir() (string, error) {
	var err error
	for _, dir := range Dirs() {
		if err = MakeOwnDir(dir); err == nil {
			return mounttable.Resolve(dir)
		}
	}
	return "", fault.Errorf("no place for the log: %w", err).WithRemedy("set XDG_STATE_HOME to a directory of yours")
}

// MakeOwnDir makes a private directory, or checks that this user owns it and can write there.
func MakeOwnDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if !IsOwn(info) {
		return fmt.Errorf("%s belongs to another user", dir)
	}
	const writable = 2 // W_OK
	if err := syscall.Access(dir, writable); err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	return nil
}

// IsOwn reports whether a file belongs to this user.
func IsOwn(info os.FileInfo) bool {
	st, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(st.Uid) == os.Geteuid()
}
