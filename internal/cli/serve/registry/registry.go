// Package registry lets `bergfs status` find the servers that a user runs on this
// machine, as the mount table lets it find mounts.
//
// Each server listens on a Unix socket in the user's state directory, and answers
// a connection with its [Entry] as JSON. That takes no key, so none is on disk.
package registry

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/cli/command/state"
	"github.com/bergfs/bergfs/snapshotfs"
)

// An Entry is what is known of one server.
type Entry struct {
	URL    string
	Status *snapshotfs.Status

	PID string `json:"-"` // from the socket's name, so known of a silent server too
	Err error  `json:"-"` // why URL and Status are missing
}

// Add lists this process as the server at url, until remove is called.
func Add(url string, status func() snapshotfs.Status) (remove func(), err error) {
	remove, err = state.Server.Answer(func(w io.Writer) error {
		return json.NewEncoder(w).Encode(Entry{URL: url, Status: new(status())})
	})
	if err != nil {
		return nil, fault.Errorf("`bergfs status` will not list this server: %w", err).
			WithRemedy("set XDG_STATE_HOME to a local directory of yours")
	}
	return remove, nil
}

// List asks every server for its entry, and clears what killed ones have left.
func List() []Entry {
	sockets := state.Server.Sockets()
	entries := make([]Entry, len(sockets))
	var wg sync.WaitGroup
	for i, s := range sockets {
		e := &entries[i]
		e.PID = strconv.Itoa(s.PID)
		wg.Go(func() { e.Err = s.Ask(func(r io.Reader) error { return json.NewDecoder(r).Decode(e) }) })
	}
	wg.Wait()
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return errors.Is(e.Err, os.ErrNotExist) })
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.URL, b.URL) })
	return entries
}
