package fusefs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/bergfs/bergfs/internal/base/fault"
)

const (
	device       = "/dev/fuse"
	mountType    = "fuse." + subtype
	sourcePrefix = ""
)

// Available reports whether the calling user can mount. If not, the error
// says what to install or change.
func Available() error {
	const inContainer = "start the container with --device /dev/fuse --cap-add SYS_ADMIN"
	fd, err := unix.Open(device, unix.O_RDWR|unix.O_CLOEXEC, 0)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return fault.Errorf("%w: this user may not open %s", errUnavailable, device).WithRemedy("run `sudo chmod 666 %s`, or %s", device, inContainer)
	case err != nil:
		return fault.Errorf("%w: %s: %v", errUnavailable, device, err).WithRemedy("run `sudo modprobe fuse`, or %s", inContainer)
	}
	_ = unix.Close(fd) // nothing was written
	if canMount() {
		return nil
	}
	if os.Geteuid() == 0 {
		return fault.Errorf("%w: root lacks the privilege to mount here", errUnavailable).WithRemedy("%s", inContainer)
	}
	if set, _ := unix.PrctlRetInt(unix.PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0); set == 1 {
		return fault.Errorf("%w: no_new_privs is set, so fusermount3 cannot gain the privilege to mount", errUnavailable).
			WithRemedy("allow privilege escalation in the container or the unit")
	}
	_, err = fusermount()
	return err
}

// canMount reports whether mount(2) is allowed without a setuid helper.
func canMount() bool {
	var sets [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
	return err == nil && sets[0].Effective&(1<<unix.CAP_SYS_ADMIN) != 0
}

// mayAllowOther reports whether this user may open a mount to others.
func mayAllowOther() bool {
	conf, _ := os.ReadFile("/etc/fuse.conf") // without it, nothing is allowed
	for line := range strings.Lines(string(conf)) {
		if setting, _, _ := strings.Cut(line, "#"); strings.TrimSpace(setting) == "user_allow_other" {
			return true
		}
	}
	return canMount()
}

// fusermount finds the helper in the places where go-fuse looks for it.
func fusermount() (string, error) {
	for _, name := range []string{"fusermount3", "/bin/fusermount3", "fusermount", "/bin/fusermount"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fault.Errorf("%w: fusermount3 is not installed", errUnavailable).
		WithRemedy("run `sudo apt install fuse3` or `sudo dnf install fuse3`")
}

func unmount(dir string, detach bool) error {
	flags, option := unix.UMOUNT_NOFOLLOW, "-u"
	if detach {
		flags, option = flags|unix.MNT_DETACH, "-uz"
	}
	if err := unix.Unmount(dir, flags); !errors.Is(err, unix.EPERM) {
		return err
	}
	helper, err := fusermount()
	if err != nil {
		return err
	}
	cmd := exec.Command(helper, option, "--", dir)
	cmd.Env = []string{"LC_ALL=C"} // its message is the only sign of the cause
	out, err := cmd.CombinedOutput()
	message := strings.TrimSpace(string(out))
	switch {
	case err == nil || message == "":
		return err
	case strings.HasSuffix(message, "resource busy"), strings.HasSuffix(message, "Resource busy"):
		return unix.EBUSY
	}
	return errors.New(message)
}

// beingKilled reports whether a signal is about to end the thread. The kernel
// marks every thread of such a process with SIGKILL, whatever the signal was.
func beingKilled(thread uint32) bool {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", thread))
	if err != nil {
		return false // in another PID namespace: finishing the request is always safe
	}
	for line := range strings.Lines(string(status)) {
		if mask, ok := strings.CutPrefix(line, "SigPnd:"); ok {
			pending, err := strconv.ParseUint(strings.TrimSpace(mask), 16, 64)
			return err == nil && pending&(1<<(unix.SIGKILL-1)) != 0
		}
	}
	return false
}

func registerBacking(conn *fuse.Server, f *os.File) (int32, syscall.Errno) {
	return conn.RegisterBackingFd(&fuse.BackingMap{Fd: int32(f.Fd())})
}

func unregisterBacking(conn *fuse.Server, id int32) syscall.Errno {
	return conn.UnregisterBackingFd(id)
}
