package main

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bergfs/bergfs/fusefs"
	"github.com/bergfs/bergfs/testdata"
)

// TestServiceUnit plays systemd's part for the unit's command: it starts it,
// waits to be notified, starts it again after a crash, and stops it.
func TestServiceUnit(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	work := t.TempDir()
	conf := map[string]string{"SOURCE": filepath.Join(work, "warehouse"), "DIR": filepath.Join(work, "my lake")}
	check(errors.Join(testdata.Unpack(conf["SOURCE"]), os.Mkdir(conf["DIR"], 0o755)))
	t.Cleanup(func() { _ = fusefs.Detach(conf["DIR"]) }) // there is a mount only after a failure

	unit, err := os.ReadFile("../../packaging/bergfs@.service")
	check(err)
	args := strings.Fields(string(regexp.MustCompile(`(?m)^ExecStart=(.*)`).FindSubmatch(unit)[1]))
	for i := range args {
		args[i] = os.Expand(args[i], func(name string) string { return conf[name] })
	}
	address := "@" + filepath.Base(filepath.Dir(work)) // abstract, since a path may be too long
	socket, err := net.ListenPacket("unixgram", address)
	check(err)
	defer socket.Close()

	start := func() *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
		cmd.Env = []string{"NOTIFY_SOCKET=" + address, "HOME=" + work, "AWS_EC2_METADATA_DISABLED=true"}
		cmd.Stderr = t.Output()
		check(errors.Join(cmd.Start(), socket.SetReadDeadline(time.Now().Add(patience))))
		message := make([]byte, 100)
		n, _, err := socket.ReadFrom(message)
		if err != nil || string(message[:n]) != "READY=1\n" {
			t.Fatalf("notified of %q, %v", message[:n], err)
		}
		_, err = os.Stat(filepath.Join(conf["DIR"], "db/orders/current"))
		check(err)
		return cmd
	}

	cmd := start()
	check(cmd.Process.Kill())
	_ = cmd.Wait() // it was killed
	if _, err := os.ReadDir(conf["DIR"]); !errors.Is(err, syscall.ENOTCONN) {
		t.Fatalf("after a crash, a listing gives %v", err)
	}
	cmd = start()
	check(errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()))
	if left, err := os.ReadDir(conf["DIR"]); err != nil || len(left) > 0 {
		t.Errorf("after a stop, a listing gives %v, %v", left, err)
	}
}
