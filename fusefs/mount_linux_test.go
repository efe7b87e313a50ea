package fusefs

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

const serveEnv = "FUSEFS_TEST_SERVE"

// TestMain doubles as the server, so that no test reads a mount of its own process.
func TestMain(m *testing.M) {
	if scratch := os.Getenv(serveEnv); scratch != "" {
		serve(scratch)
		return
	}
	os.Exit(m.Run())
}

func serve(scratch string) {
	dir := filepath.Join(scratch, "mnt")
	s, err := Mount(context.Background(), dir, fakeTree(filepath.Join(scratch, "local")), Options{
		Source: "a source, with spaces",
		Inodes: testInodes,
		Logger: slog.New(slog.NewTextHandler(os.Stderr, nil)),
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println("ready")
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // ends if the test binary dies
		_ = Detach(dir)
		os.Exit(1)
	}()
	<-s.Done()
}

type testMount struct {
	testing.TB
	scratch, dir string
	server       *exec.Cmd
}

func mount(t testing.TB) *testMount {
	t.Helper()
	scratch, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	m := &testMount{TB: t, scratch: scratch, dir: filepath.Join(scratch, "mnt")}
	must(t, os.Mkdir(m.dir, 0o755))
	must(t, os.WriteFile(filepath.Join(scratch, "local"), content, 0o644))
	log, err := os.Create(filepath.Join(scratch, "log"))
	must(t, err)
	defer log.Close()

	self, err := os.Executable()
	must(t, err)
	m.server = exec.Command(self)
	m.server.Env = append(os.Environ(), serveEnv+"="+scratch)
	m.server.Stderr = log
	_, err = m.server.StdinPipe()
	must(t, err)
	stdout, err := m.server.StdoutPipe()
	must(t, err)
	must(t, m.server.Start())
	t.Cleanup(func() {
		_ = Detach(m.dir) // some tests have unmounted already
		_ = m.server.Process.Kill()
		_ = m.server.Wait()
	})
	if line, _ := bufio.NewReader(stdout).ReadString('\n'); line != "ready\n" {
		t.Fatalf("mount: %s%s", line, m.log())
	}
	return m
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantErrno(t testing.TB, what string, err error, want syscall.Errno) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s: got %v, want %v", what, err, want)
	}
}

func (m *testMount) path(name string) string { return filepath.Join(m.dir, name) }

func (m *testMount) log() string {
	text, err := os.ReadFile(filepath.Join(m.scratch, "log"))
	must(m, err)
	return string(text)
}

func (m *testMount) count(name string) int {
	m.Helper()
	target, err := os.Readlink(m.path("count/" + name))
	must(m, err)
	n, err := strconv.Atoi(target)
	must(m, err)
	return n
}

// await waits for something that the kernel does in the background.
func (m *testMount) await(name string, want int) {
	m.Helper()
	for deadline := time.Now().Add(time.Minute); m.count(name) != want; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.Fatalf("%s is %d, want %d", name, m.count(name), want)
		}
	}
}

func (m *testMount) open(name string) *os.File {
	m.Helper()
	f, err := os.Open(m.path(name))
	must(m, err)
	m.Cleanup(func() { f.Close() })
	return f
}

func (m *testMount) stat(name string) os.FileInfo {
	m.Helper()
	info, err := os.Stat(m.path(name))
	must(m, err)
	return info
}

func (m *testMount) listed() *mountinfo.Info {
	mounts, err := mountinfo.GetMounts(mountinfo.SingleEntryFilter(m.dir))
	must(m, err)
	if len(mounts) == 0 {
		return nil
	}
	return mounts[0]
}

func TestMountTable(t *testing.T) {
	info := mount(t).listed()
	if source, ok := Recognize(info.FSType, info.Source); !ok || source != "a source, with spaces" || info.FSType != "fuse.bergfs" {
		t.Errorf("listed as %s from %q", info.FSType, info.Source)
	}
	if strings.Contains(info.VFSOptions, "allow_other") {
		t.Errorf("other users have access: %s", info.VFSOptions)
	}
	if _, ok := Recognize("fuse.sshfs", info.Source); ok {
		t.Error("recognized another program's mount")
	}
}

func TestChangesAreRefused(t *testing.T) {
	m := mount(t)
	file, fresh := m.path("a/file"), m.path("a/new")
	for what, err := range map[string]error{
		"create":   os.WriteFile(fresh, nil, 0o644),
		"write":    os.WriteFile(file, nil, 0o644),
		"mkdir":    os.Mkdir(fresh, 0o755),
		"remove":   unix.Unlink(file),
		"rmdir":    unix.Rmdir(m.path("a/twice")),
		"rename":   os.Rename(file, fresh),
		"link":     os.Link(file, fresh),
		"symlink":  os.Symlink("file", fresh),
		"chmod":    os.Chmod(file, 0o600),
		"truncate": os.Truncate(file, 0),
		"touch":    os.Chtimes(file, commitTime, commitTime),
		"setxattr": unix.Setxattr(file, "user.x", nil, 0),
		"access":   unix.Access(file, unix.W_OK),
	} {
		wantErrno(t, what, err, unix.EROFS)
	}
}

func TestUnmountEndsTheServer(t *testing.T) {
	m := mount(t)
	f := m.open("a/file")
	if err := Unmount(m.dir); !errors.Is(err, ErrBusy) {
		t.Fatalf("with a file open: got %v, want ErrBusy", err)
	}
	must(t, f.Close())
	must(t, Unmount(m.dir))
	must(t, m.server.Wait())
}

func TestDetachKeepsOpenFiles(t *testing.T) {
	m := mount(t)
	f := m.open("a/file")
	must(t, Detach(m.dir))
	if m.listed() != nil {
		t.Error("still in the mount table")
	}
	wantContent(t, f)
}

func TestUnmountClearsADeadMount(t *testing.T) {
	m := mount(t)
	must(t, m.server.Process.Kill())
	_ = m.server.Wait()
	_, err := os.ReadDir(m.dir)
	wantErrno(t, "list", err, unix.ENOTCONN)
	must(t, Unmount(m.dir))
	if m.listed() != nil {
		t.Error("still in the mount table")
	}
}
