package state

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	socketTimeout  = 5 * time.Second // an answer needs no storage
	maxAnswerBytes = 16 << 20
	socketSuffix   = ".sock"
)

// A Kind is a kind of process that answers its own user on a Unix socket. The
// answer is never on disk, so it may hold secrets.
type Kind string

// The kinds of process.
const (
	Mount  Kind = "mount"
	Server Kind = "serve"
)

// prefix names this machine, since a home directory may be shared with others,
// whose sockets would look dead from here.
func (k Kind) prefix() string {
	host, _ := os.Hostname() // without one, all machines look alike
	sum := sha256.Sum256([]byte(host))
	return fmt.Sprintf("%s-%x-", k, sum[:3])
}

// Answer calls write for each connection to this process's socket, until stop is called.
func (k Kind) Answer(write func(io.Writer) error) (stop func(), err error) {
	for _, s := range k.Sockets() {
		if s.PID == os.Getpid() || errors.Is(syscall.Kill(s.PID, 0), syscall.ESRCH) {
			_ = s.Ask(func(io.Reader) error { return nil }) // which clears what a killed process has left
		}
	}
	var l net.Listener
	// The first directory may be one that cannot hold a socket.
	for _, dir := range Dirs() {
		if l, err = k.listen(dir); err == nil {
			break
		}
	}
	if err != nil {
		return nil, err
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
			_ = conn.SetDeadline(time.Now().Add(socketTimeout))
			_ = write(conn)
			conn.Close()
		}
	})
	return func() {
		l.Close()
		wg.Wait()
	}, nil
}

func (k Kind) listen(dir string) (net.Listener, error) {
	if err := MakeOwnDir(dir); err != nil {
		return nil, err
	}
	// The directory keeps others out. A socket has the umask's mode when it is
	// made, and some systems ignore that mode.
	if err := os.Chmod(dir, 0o700); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, fmt.Sprint(k.prefix(), os.Getpid(), socketSuffix))
	address, release := shortAddress(path)
	defer release()
	inner, err := net.ListenUnix("unix", &net.UnixAddr{Name: address})
	if err != nil {
		return nil, err
	}
	inner.SetUnlinkOnClose(false) // the address may name another file by then
	l := listener{inner, path}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// A listener removes its socket when it is closed.
type listener struct {
	net.Listener
	path string
}

func (l listener) Close() error { return errors.Join(os.Remove(l.path), l.Listener.Close()) }

// shortAddress returns a name for a socket that holds until release is called. On
// Linux, a path that is too long for an address is reached through its open directory.
func shortAddress(path string) (address string, release func()) {
	if runtime.GOOS == "linux" && len(path) >= len(syscall.RawSockaddrUnix{}.Path) {
		if dir, err := os.Open(filepath.Dir(path)); err == nil {
			return fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), filepath.Base(path)), func() { dir.Close() }
		}
	}
	return path, func() {}
}

// A Socket is where one process answers.
type Socket struct {
	PID  int
	path string
}

// Sockets returns this user's sockets of a kind. Some may have been left by killed processes.
func (k Kind) Sockets() []Socket {
	var sockets []Socket
	prefix := k.prefix()
	for _, dir := range Dirs() {
		if info, err := os.Lstat(dir); err != nil || !IsOwn(info) {
			continue
		}
		files, _ := os.ReadDir(dir) // no process can have used a directory that fails
		for _, f := range files {
			rest, ours := strings.CutPrefix(f.Name(), prefix)
			pid, notPID := strconv.Atoi(strings.TrimSuffix(rest, socketSuffix))
			if info, err := f.Info(); ours && notPID == nil && err == nil && IsOwn(info) {
				sockets = append(sockets, Socket{pid, filepath.Join(dir, f.Name())})
			}
		}
	}
	return sockets
}

// Ask calls read with the process's answer. If the process is gone, it removes
// the socket, and the error is [os.ErrNotExist].
func (s Socket) Ask(read func(io.Reader) error) error {
	address, release := shortAddress(s.path)
	defer release()
	conn, err := net.DialTimeout("unix", address, socketTimeout)
	if errors.Is(err, syscall.ECONNREFUSED) {
		_ = os.Remove(s.path) // or the next caller tries again
		return os.ErrNotExist
	} else if err != nil {
		return err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(socketTimeout)) // fails only once closed
	return read(io.LimitReader(conn, maxAnswerBytes))
}
