package s3server

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/bergfs/bergfs/snapshotfs"
)

const (
	maxStates  = 128 // each may keep a version of its table's metadata in memory
	maxMarkers = 16384

	dataExtension = ".parquet"

	listAgain = "list again from the start"
)

// A cursor is where a page begins.
type cursor struct {
	after     string             // the last key of the page before
	state     snapshotfs.DataDir // that the key was listed from, if it is a data file's
	continues bool               // it is known that there was a page before
}

// cursors remembers which state of a data directory each unfinished listing was in.
//
// A token of version 2 names the state. In version 1 a client may send just the last
// key as its marker, so the state is looked up by that, and a page is cut short to
// end in a key that is the marker of no other state.
type cursors struct {
	mu      sync.Mutex
	states  recent[uint64, snapshotfs.DataDir] // by ID
	markers recent[string, uint64]             // the ID of the state, or ambiguous
}

// No node has either of these IDs.
const (
	noState   = 0
	ambiguous = 1
)

// issueToken returns the token of the page that follows last:
//
//	| ID of the state (8, BE) | key |, in base64
func (c *cursors) issueToken(last item) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return base64.RawURLEncoding.EncodeToString(append(binary.BigEndian.AppendUint64(nil, c.keep(last.state)), last.key...))
}

func parseToken(token string) (stateID uint64, after string, ok bool) {
	b, err := base64.RawURLEncoding.DecodeString(token)
	if err != nil || len(b) <= 8 {
		return 0, "", false
	}
	return binary.BigEndian.Uint64(b), string(b[8:]), true
}

// issueMarker returns as many of items as end in a key that can be their marker.
// Commits can use up every key of a page. The marker then names the state, as in
// "a.parquet~1f", and a client that sends the bare key is refused.
func (c *cursors) issueMarker(items []item) (page []item, marker string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, it := range slices.Backward(items) {
		if it.state == nil {
			return items[:i+1], it.key
		}
		if id, taken := c.markers.get(it.key); !taken || id == it.state.ID() {
			c.markers.put(it.key, c.keep(it.state), maxMarkers)
			return items[:i+1], it.key
		}
	}
	last := items[len(items)-1]
	c.markers.put(last.key, ambiguous, maxMarkers)
	return items, last.key + "~" + strconv.FormatUint(c.keep(last.state), 16)
}

// parseMarker reports whether a marker names its state. If not, it is only a key.
func parseMarker(marker string) (stateID uint64, after string, ok bool) {
	suffix, ok := strings.CutPrefix(path.Ext(marker), dataExtension+"~")
	stateID, err := strconv.ParseUint(suffix, 16, 64)
	if !ok || err != nil {
		return 0, marker, false
	}
	return stateID, strings.TrimSuffix(marker, "~"+suffix), true
}

func (c *cursors) keep(state snapshotfs.DataDir) (id uint64) {
	if state == nil {
		return noState
	}
	c.states.put(state.ID(), state, maxStates)
	return state.ID()
}

// resume returns where the page that q asks for begins.
func (s *Server) resume(ctx context.Context, q listRequest) (cursor, error) {
	c := &s.cursors
	id, after, known := parseMarker(q.after)
	switch {
	case q.token != "":
		if id, after, known = parseToken(q.token); !known || !q.couldList(after) {
			return cursor{}, invalidArgument.because("the continuation token is not from this listing", listAgain)
		}
		if id == noState {
			return cursor{after, nil, true}, nil
		}
	case q.v2 || path.Ext(after) != dataExtension || !q.couldList(after):
		return cursor{after: q.after}, nil
	}
	c.mu.Lock()
	if !known {
		id, known = c.markers.get(after)
	}
	state, _ := c.states.get(id)
	c.mu.Unlock()
	if state != nil {
		return cursor{after, state, true}, nil
	}

	// The state has been forgotten, but the directory may still be in it.
	at, _ := path.Split(after)
	dir, err := s.findDir(ctx, at)
	data, isData := dir.(snapshotfs.DataDir)
	if isData {
		state, err = snapshotfs.Pin(ctx, data)
	}
	switch {
	case err != nil && !errors.Is(err, snapshotfs.ErrNoEntry):
		return cursor{}, err
	case err == nil && !isData && !known:
		return cursor{after: after}, nil
	case state != nil && state.ID() == id:
		return cursor{after, state, true}, nil
	}
	return cursor{}, listingChanged.because(at+": the snapshot of the page before is not known", listAgain+", with ListObjectsV2 if the client has it")
}

// couldList reports whether a key can be in the listing that q asks for.
func (q listRequest) couldList(key string) bool {
	rest, ok := strings.CutPrefix(key, q.prefix)
	return ok && (q.delimiter == "" || !strings.Contains(strings.TrimSuffix(rest, "/"), "/"))
}
