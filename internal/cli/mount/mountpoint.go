package mount

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/bergfs/bergfs/fusefs"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/terminal"
	"github.com/bergfs/bergfs/internal/catalog/source"
	"github.com/bergfs/bergfs/internal/cli/command/mounttable"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/internal/cli/command/state"
)

// claimMountPoint vets the mount point before any slow work, and keeps other
// bergfs commands from mounting there until release is called.
func (job *mountJob) claimMountPoint(notices io.Writer) (release func(), err error) {
	if err := job.checkOverlap(); err != nil {
		return nil, err
	}
	if err := job.checkNotMounted(notices); err != nil {
		return nil, err
	}
	if job.MakeDir {
		if err := job.makeDir(job.Dir); err != nil {
			return nil, fault.Errorf("cannot create the mount point: %w", err).WithRemedy("choose a place that you may write to")
		}
	}
	dir, err := os.OpenFile(job.Dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fault.Errorf("mount point %s does not exist", job.Dir).WithRemedy("create it with `mkdir -p %s`, or add the option X-mount.mkdir", terminal.Quote(job.Dir))
	case errors.Is(err, syscall.ENOTDIR):
		return nil, fault.Errorf("mount point %s is not a directory", job.Dir).
			WithRemedy("the order is `bergfs mount SOURCE DIR`, with an empty DIR")
	case err != nil:
		return nil, fault.Errorf("mount point: %w", err).WithRemedy("choose an empty directory of your own")
	}
	release = func() { dir.Close() }
	// Where directories cannot be locked, as on NFS, go on without.
	_ = syscall.Flock(int(dir.Fd()), syscall.LOCK_EX)
	if err = job.checkNotMounted(notices); err == nil { // again: we may have waited
		err = job.checkUsable(dir)
	}
	if err != nil {
		release()
		return nil, err
	}
	if strings.Contains(job.Dir, "=") {
		output.Notef(notices, "warning: DuckDB takes a key=value directory in %s for a column, even over a real one; mount at a path without =", job.Dir)
	}
	return release, nil
}

// makeDir is [os.MkdirAll] that notes what it has made. It leaves it to the caller
// to complain of anything that is in the way.
func (job *mountJob) makeDir(dir string) error {
	if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := job.makeDir(filepath.Dir(dir)); err != nil {
		return err
	}
	err := os.Mkdir(dir, 0o777)
	if errors.Is(err, fs.ErrExist) { // another command was quicker
		return nil
	} else if err == nil {
		job.Made = append(job.Made, dir)
	}
	return err
}

// tidyAfter removes the directories that were made for a mount, if it has failed.
func (job mountJob) tidyAfter(err error) {
	if err == nil {
		return
	}
	for _, dir := range slices.Backward(job.Made) {
		_ = syscall.Rmdir(dir) // one that has come into use stays
	}
}

// checkOverlap refuses a mount that would hide, or read, its own files.
func (job mountJob) checkOverlap() error {
	type usedPath struct{ what, path string }
	used := []usedPath{{"log directory", state.Dirs()[0]}}
	if dir := job.Settings.CacheDir; dir != "" {
		used = append(used, usedPath{"cache directory", dir})
	} else if dir, err := os.UserCacheDir(); err == nil {
		used = append(used, usedPath{"cache directory", filepath.Join(dir, "bergfs")})
	}
	for _, m := range job.Settings.Moves {
		if filepath.IsAbs(m.To) {
			used = append(used, usedPath{"--relocate target", m.To})
		}
	}
	if path, ok := source.LocalPath(job.Settings.Source, job.Settings.Properties); ok {
		used = append(used, usedPath{"source", path})
	}
	for _, p := range used {
		path, err := mounttable.Resolve(p.path)
		switch {
		case err != nil:
			return err
		case mounttable.Within(path, job.Dir):
			return fault.Errorf("the %s %s is under the mount point %s, where the mount would hide it", p.what, path, job.Dir).
				WithRemedy("mount somewhere else")
		case p.what == "source" && mounttable.Within(job.Dir, path):
			return fault.Errorf("mount point %s is inside the source %s, so the mount would contain itself", job.Dir, path).
				WithRemedy("mount somewhere else")
		}
	}
	return nil
}

// checkNotMounted refuses to cover a FUSE mount, and clears a dead one of ours.
// Other mounts, such as a container's volume or an autofs entry, are fine.
func (job mountJob) checkNotMounted(notices io.Writer) error {
	dir := job.Dir
	m, err := mountAt(dir)
	if err != nil || !m.IsFUSE() {
		return err
	}
	src, ours := fusefs.Recognize(m.Type, m.Source)
	if !ours {
		return fault.Errorf("%s is already mounted, by another program (%s)", dir, m.Type).WithRemedy("unmount it, or choose another directory")
	}
	if inspect(m).State != stateDead {
		return fault.Errorf("%s is already mounted, from %s", dir, src).
			WithRemedy("run `bergfs unmount %s` first, or choose another directory", terminal.Quote(dir))
	}
	if err := fusefs.Detach(dir); err != nil {
		return fmt.Errorf("clear a dead mount: %w", err)
	}
	if !job.Revives {
		output.Notef(notices, "cleared a dead mount of %s at %s", src, dir)
	}
	return nil
}

func (job mountJob) checkUsable(dir *os.File) error {
	names, err := dir.Readdirnames(1)
	if len(names) > 0 {
		return fault.Errorf("mount point %s is not empty (it holds %s)", dir.Name(), names[0]).
			WithRemedy("the order is `bergfs mount SOURCE DIR`, with an empty DIR")
	}
	if !errors.Is(err, io.EOF) {
		return fmt.Errorf("mount point: %w", err)
	}
	if err := fusefs.Available(); err != nil {
		return pointToServe(err, job.Settings.PublicSource())
	}
	// fusermount3 insists on this.
	if errors.Is(unix.Access(dir.Name(), unix.W_OK), fs.ErrPermission) {
		return fault.Errorf("you may not write to the mount point %s", dir.Name()).WithRemedy("choose an empty directory of your own")
	}
	return nil
}

// pointToServe adds the way around a refusal to mount, which may be the only one
// for a user who cannot change the machine or the container.
func pointToServe(err error, source string) error {
	return fault.Wrap(err).WithRemedy("`bergfs serve %s` shows the same tables without FUSE", terminal.Quote(source))
}

// mountAt returns the topmost mount at dir, or the zero Mount.
func mountAt(dir string) (mounttable.Mount, error) {
	table, err := mounttable.Read()
	m, _ := table.At(dir)
	return m, err
}
