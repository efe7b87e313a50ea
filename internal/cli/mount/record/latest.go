package record

import (
	"os"
	"path/filepath"

	"github.com/bergfs/bergfs/internal/cli/command/state"
)

// A mount cannot remove the record that an earlier one left under another XDG_STATE_HOME, and
// that record may allow more. So a link in the last state directory, which depends on neither
// that variable nor HOME, leads to the latest record. Mounts work without the link.

// latestLink reports false unless the link's directory is there, and is this user's.
func latestLink(mountPoint string) (path string, ok bool) {
	dirs := state.Dirs()
	dir := dirs[len(dirs)-1]
	info, err := os.Lstat(dir)
	return filepath.Join(dir, fileName(mountPoint)+".latest"), err == nil && state.IsOwn(info)
}

func markLatest(mountPoint, record string) {
	if link, _ := latestLink(mountPoint); state.MakeOwnDir(filepath.Dir(link)) == nil {
		_ = os.Symlink(record, link)
	}
}

func unmarkLatest(mountPoint string) {
	if link, ok := latestLink(mountPoint); ok {
		_ = os.Remove(link)
	}
}

// replacedBy returns the record of a later mount than that of the given record, if there is one.
func replacedBy(mountPoint, record string) (latest string, ok bool) {
	link, ok := latestLink(mountPoint)
	latest, err := os.Readlink(link)
	if !ok || err != nil {
		return "", false
	}
	resolved, _ := filepath.EvalSymlinks(record) // as Save has done
	return latest, latest != resolved
}
