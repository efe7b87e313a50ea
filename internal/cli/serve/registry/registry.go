// Package registry lets `bergfs status` find the servers that a user runs on this
// machine, as the mount table lets it find mounts.
//
// Each server listens on a Unix socket in the user's state directory, and answers
// a connection with its [Entry] as JSON. That takes no key, so none is on disk.
package registry

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/cli/service"
	"github.com/bergfs/bergfs/snapshotfs"
)

const (
	timeout       = 5 * time.Second // a status needs no storage
	maxEntryBytes = 16 << 20
	socketSuffix  = ".sock"
)

// An Entry is what is known of one server.
type Entry struct {
	URL    string
	Status *snapshotfs.Status

	PID string `json:"-"` // from the socket's name, so known of a silent server too
	Err error  `json:"-"` // why URL and Status are missing
}

// socketPrefix names this machine, since a home directory may be shared with
// others, whose sockets would look dead from here.
func socketPrefix() string {
	host, _ := os.Hostname() // without one, all machines look alike
	sum := sha256.Sum256([]byte(host))
	return fmt.Sprintf("serve-%x-", sum[:3])
}

// Add lists this process as the server at url, until remove is called.
func Add(url string, status func() snapshotfs.Status) (remove func(), err error) {
	var l net.Listener
	// The path of the first directory may be too long for a socket.
	for _, dir := range service.StateDirs() {
		if l, err = listen(dir); err == nil {
			break
		}
	}
	if err != nil {
		return nil, fault.Errorf("`bergfs status` will not list this server: %w", err).
			WithRemedy("set XDG_STATE_HOME to a local directory of yours")
	}
	var wg sync.WaitGroup
	wg.Go(func() {
		for {
			conn, err := l.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil { // as when descriptors have run out
				time.Sleep(time.Second)
				continue
			}
			// A failure here is the asker's to report.
			_ = conn.SetDeadline(time.Now().Add(timeout))
			_ = json.NewEncoder(conn).Encode(Entry{URL: url, Status: new(status())})
			conn.Close()
		}
	})
	return func() {
		l.Close()
		wg.Wait()
	}, nil
}

func listen(dir string) (net.Listener, error) {
	if err := service.MakeOwnDir(dir); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, fmt.Sprint(socketPrefix(), os.Getpid(), socketSuffix))
	_ = os.Remove(path) // left by a killed server that had this process id
	l, err := net.Listen("unix", path)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// List asks every server for its entry, and clears what killed ones have left.
func List() []Entry {
	var paths []string
	prefix := socketPrefix()
	for _, dir := range service.StateDirs() {
		if info, err := os.Lstat(dir); err != nil || !service.IsOwn(info) {
			continue
		}
		files, _ := os.ReadDir(dir) // no server can have used a directory that fails
		for _, f := range files {
			if strings.HasPrefix(f.Name(), prefix) {
				paths = append(paths, filepath.Join(dir, f.Name()))
			}
		}
	}
	entries := make([]Entry, len(paths))
	var wg sync.WaitGroup
	for i, path := range paths {
		e := &entries[i]
		e.PID = strings.TrimSuffix(strings.TrimPrefix(filepath.Base(path), prefix), socketSuffix)
		wg.Go(func() { e.Err = ask(path, e) })
	}
	wg.Wait()
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return errors.Is(e.Err, os.ErrNotExist) })
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.URL, b.URL) })
	return entries
}

// ask fails with [os.ErrNotExist] if the server is gone.
func ask(path string, e *Entry) error {
	conn, err := net.DialTimeout("unix", path, timeout)
	if errors.Is(err, syscall.ECONNREFUSED) {
		_ = os.Remove(path) // or the next listing tries again
		return os.ErrNotExist
	} else if err != nil {
		return err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(timeout)) // fails only once closed
	return json.NewDecoder(io.LimitReader(conn, maxEntryBytes)).Decode(e)
}
