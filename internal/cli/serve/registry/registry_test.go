package registry

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bergfs/bergfs/internal/cli/command/state"
	"github.com/bergfs/bergfs/snapshotfs"
)

func TestListsOnlyRunningServers(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	t.Setenv("XDG_STATE_HOME", filepath.Join(os.TempDir(), strings.Repeat("too long for a socket", 6)))
	remove, err := Add("http://127.0.0.1:1", func() snapshotfs.Status { return snapshotfs.Status{Source: "prod"} })
	if err != nil {
		t.Fatal(err)
	}
	var running []string
	for _, dir := range state.Dirs() { // only Linux can use the first
		found, _ := filepath.Glob(filepath.Join(dir, "*.sock"))
		running = append(running, found...)
	}
	if len(running) != 1 {
		t.Fatalf("the sockets are %q", running)
	}
	killed := strings.TrimSuffix(running[0], ".sock") + "0.sock"
	t.Chdir(filepath.Dir(killed))
	l, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Base(killed)})
	if err != nil {
		t.Fatal(err)
	}
	l.SetUnlinkOnClose(false)
	l.Close()

	if got := List(); len(got) != 1 || got[0].Err != nil || got[0].URL != "http://127.0.0.1:1" || got[0].Status.Source != "prod" {
		t.Errorf("listed %+v", got)
	}
	remove()
	if left, err := os.ReadDir(filepath.Dir(killed)); err != nil || len(left) > 0 {
		t.Errorf("left %v, %v", left, err)
	}
}
