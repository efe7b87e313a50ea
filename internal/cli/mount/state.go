package mount

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/bergfs/bergfs/internal/cli/command/state"
	"github.com/bergfs/bergfs/internal/cli/mount/daemon"
)

// logName follows from the mount point alone, so that the log of a mount
// can still be found after its process has died.
func logName(mountPoint string) string {
	sum := sha256.Sum256([]byte(mountPoint))
	return fmt.Sprintf("mount-%x.log", sum[:6])
}

func openLog(mountPoint string) (*daemon.Log, error) {
	dir, err := state.Dir()
	if err != nil {
		return nil, err
	}
	return daemon.OpenLog(filepath.Join(dir, logName(mountPoint)))
}

// findLog returns the log of a mount, or "" if this user has none for it.
func findLog(mountPoint string) string {
	for _, dir := range state.Dirs() {
		path := filepath.Join(dir, logName(mountPoint))
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}
