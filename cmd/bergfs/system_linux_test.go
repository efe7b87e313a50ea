package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"
)

const privateSystemEnv = "BERGFS_TEST_IN_PRIVATE_SYSTEM"

// TestSystem runs the scripts that need root, a second user and mount(8). They
// run each in a private mount namespace, where they may cover the
// system's files with their own, and where bergfs is in /usr/local/bin.
func TestSystem(t *testing.T) {
	if os.Geteuid() != 0 {
		const reason = "only root can act as a second user"
		if os.Getenv("CI") != "" {
			t.Fatal(reason)
		}
		t.Skip(reason)
	}
	if os.Getenv(privateSystemEnv) == "" {
		scripts, _ := filepath.Glob("testdata/system/*.txt") // the pattern is valid
		if len(scripts) == 0 {
			t.Fatal("no scripts")
		}
		for _, script := range scripts {
			cmd := exec.Command("/proc/self/exe", "-test.run=^TestSystem$", "-test.timeout=5m")
			cmd.Env = append(os.Environ(), privateSystemEnv+"="+script)
			cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
			if out, err := cmd.CombinedOutput(); err != nil || !strings.HasPrefix(string(out), "PASS") {
				t.Errorf("%s: %v\n%s", script, err, out)
			}
		}
		return
	}

	syscall.Umask(0o022)
	scratch, err := os.MkdirTemp("", "bergfs-system-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = errors.Join(unix.Unmount(scratch, unix.MNT_DETACH), os.Remove(scratch)) })
	self, err := os.ReadFile("/proc/self/exe")
	for _, step := range []func() error{
		func() error { return err },
		func() error { return unix.Mount("tmpfs", scratch, "tmpfs", 0, "mode=755") },
		func() error { return prepareNamespace(scratch) },
		func() error { return unix.Mount("tmpfs", "/run", "tmpfs", 0, "mode=755") }, // for mount(8)'s records
		func() error { return unix.Mount("tmpfs", "/usr/local/bin", "tmpfs", 0, "mode=755") },
		func() error { return os.WriteFile("/usr/local/bin/bergfs", self, 0o755) },
	} {
		if err := step(); err != nil {
			t.Fatal(err)
		}
	}
	testscript.Run(t, testscript.Params{
		Files:       []string{os.Getenv(privateSystemEnv)},
		WorkdirRoot: scratch,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin")
			return errors.Join(setup(env), os.Chmod(env.Getenv("TMPDIR"), 0o777))
		},
		RequireExplicitExec: true,
		Cmds:                scriptCommands,
	})
}
