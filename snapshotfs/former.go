package snapshotfs

import (
	"container/list"
	"context"
	"hash/maphash"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bergfs/bergfs/internal/table"
)

const (
	// retention is how long a name still resolves after its ref has left it.
	retention = time.Hour

	// The oldest names of a table are forgotten early beyond either of these:
	// a rewrite every second for the whole hour, or 32 MiB of hashes.
	maxRetiredStates = 4096
	maxRetiredNames  = 4 << 20

	// maxDerived is how many filters and sides of changes a table follows. Unlike
	// its refs, there is no end to them.
	maxDerived = 4096
)

var nameSeed = maphash.MakeSeed()

// formerNames remembers the names that a table's live directories no longer list, so that a
// query which listed a branch before a commit can still open its files.
//
// It keeps no listing. For each state that one has left, it keeps the recipe
// for that listing and a hash of each name that went with the move. An append
// therefore costs nothing, and a name that never existed plans nothing.
type formerNames struct {
	uuid      string       // of the table
	forgotten *recentPaths // takes the directories whose names cannot be kept

	mu      sync.Mutex
	shown   map[string]shownState // by path
	derived list.List             // the paths in shown that are no refs, least recently used first
	retired []retiredState        // oldest first
	names   int                   // in all of retired
	links   map[string]int64      // by path, the snapshots that links led to
}

func newFormerNames(uuid string, forgotten *recentPaths) *formerNames {
	return &formerNames{uuid: uuid, forgotten: forgotten, shown: map[string]shownState{}, links: map[string]int64{}}
}

// A shownState is the state of a live directory that readers saw last.
type shownState struct {
	dir *dataDir
	use *list.Element // in derived; nil for a ref
}

type retiredState struct {
	path  string
	dir   *dataDir
	gone  []uint64 // sorted
	until time.Time
}

// A plannedDir is one state of a live directory, with its files.
type plannedDir struct {
	dir     *dataDir
	listing *table.Listing // nil if it cannot be planned
}

func plan(ctx context.Context, dir *dataDir) plannedDir {
	l, _ := dir.listing(ctx)
	return plannedDir{dir, l}
}

// replacedBy returns the state that showing dir would replace, if any.
func (f *formerNames) replacedBy(ctx context.Context, live *liveDir, dir *dataDir) plannedDir {
	before := f.touch(live.path)
	if before == nil || before.rows.Digest() == dir.rows.Digest() {
		return plannedDir{}
	}
	return plan(ctx, before)
}

// show records that a live directory now shows next, where it is likely to have
// shown old. It fails only if ctx ends.
func (f *formerNames) show(ctx context.Context, live *liveDir, next, old plannedDir) error {
	dir, l := next.dir, next.listing
	if l == nil {
		dir = nil
	}
	for ctx.Err() == nil {
		before := f.touch(live.path)
		if before == dir || before != nil && dir != nil && before.rows.Digest() == dir.rows.Digest() {
			return nil
		}
		var gone []uint64
		if before != nil {
			if old.dir != before {
				old = plan(ctx, before)
			}
			if old.listing != nil {
				gone = namesGone(old.listing, l)
			} else if ctx.Err() == nil {
				f.forgotten.add(live.path)
			}
		}
		if ctx.Err() == nil && f.replace(live, before, dir, gone) {
			return nil
		}
	}
	return ctx.Err()
}

// touch returns what was shown last at a path, or nil, and counts that as a use.
func (f *formerNames) touch(path string) *dataDir {
	f.mu.Lock()
	defer f.mu.Unlock()
	state := f.shown[path]
	if state.use != nil {
		f.derived.MoveToBack(state.use)
	}
	return state.dir
}

// replace moves a directory from one state to the next, unless another caller has.
func (f *formerNames) replace(live *liveDir, before, after *dataDir, gone []uint64) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	state := f.shown[live.path]
	if state.dir != before {
		return false
	}
	if state.dir = after; !live.isRef && state.use == nil {
		state.use = f.derived.PushBack(live.path)
	}
	f.shown[live.path] = state
	if f.derived.Len() > maxDerived {
		idle := f.derived.Remove(f.derived.Front()).(string)
		delete(f.shown, idle)
		f.forgotten.add(idle)
	}
	if len(gone) > 0 {
		f.retired = append(f.retired, retiredState{live.path, before, gone, time.Now().Add(retention)})
		f.names += len(gone)
	}
	f.prune()
	return true
}

func (f *formerNames) prune() {
	n := 0
	for now := time.Now(); n < len(f.retired); n++ {
		left := len(f.retired) - n
		full := left > maxRetiredStates || left > 1 && f.names > maxRetiredNames
		if now.Before(f.retired[n].until) {
			if !full {
				break
			}
			f.forgotten.add(f.retired[n].path)
		}
		f.names -= len(f.retired[n].gone)
	}
	f.retired = slices.Delete(f.retired, 0, n)
}

// find returns the earlier state of a directory that had a name, or nil.
func (f *formerNames) find(path, name string) *dataDir {
	hash := maphash.String(nameSeed, name)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.prune()
	for _, state := range slices.Backward(f.retired) {
		if _, found := slices.BinarySearch(state.gone, hash); found && state.path == path {
			return state.dir
		}
	}
	return nil
}

// anyWithin reports whether earlier names still resolve in a directory, or in
// one below it.
func (f *formerNames) anyWithin(path string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.prune()
	within := func(p string) bool {
		rest, ok := strings.CutPrefix(p, path)
		return ok && (rest == "" || rest[0] == '/')
	}
	for p, state := range f.shown {
		if state.dir != nil && within(p) {
			return true
		}
	}
	return slices.ContainsFunc(f.retired, func(state retiredState) bool { return within(state.path) })
}

// keepRefs forgets what was shown of refs that have been deleted, given the paths of the others.
func (f *formerNames) keepRefs(keep map[string]bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for path, state := range f.shown {
		if state.use == nil && !keep[path] {
			delete(f.shown, path)
			f.forgotten.add(path) // for the case that the ref is made again
		}
	}
}

// relink records where the link at a path leads, and reports whether it led elsewhere before.
func (f *formerNames) relink(path string, snapshotID int64) (moved bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	before, known := f.links[path]
	if !known && len(f.links) >= maxDerived {
		clear(f.links)
	}
	f.links[path] = snapshotID
	return known && before != snapshotID
}

// namesGone hashes the names of before that after, which may be nil, lacks.
func namesGone(before, after *table.Listing) []uint64 {
	var rest []table.File
	if after != nil {
		rest = after.Files
	}
	var gone []uint64
	for _, e := range before.Files {
		for len(rest) > 0 && rest[0].Name < e.Name {
			rest = rest[1:]
		}
		if len(rest) == 0 || rest[0].Name != e.Name {
			gone = append(gone, maphash.String(nameSeed, e.Name))
		}
	}
	slices.Sort(gone)
	return gone
}
