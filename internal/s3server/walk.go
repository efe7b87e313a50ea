package s3server

import (
	"context"
	"errors"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/snapshotfs"
)

// maxProbeKeys is the most keys that clients ask for to learn whether a directory exists.
const maxProbeKeys = 2

// errPageFull ends a walk that has found a key beyond its page.
var errPageFull = errors.New("the page is full")

// An item is one key of a listing, or a common prefix.
type item struct {
	key   string
	file  snapshotfs.File    // nil for a common prefix
	state snapshotfs.DataDir // the pinned directory of a data file
}

// A walk collects one page of a listing, in the order of its keys.
type walk struct {
	server    *Server
	recursive bool
	after     string // keys up to this one are left out
	limit     int
	probing   bool // it only asks whether there is any key
	guarded   bool // a guard precedes the rest, so they need not be one dataset
	items     []item
}

// page returns the items that follow a cursor, and whether there are more.
func (s *Server) page(ctx context.Context, q listRequest, from cursor) (items []item, truncated bool, err error) {
	if q.maxKeys == 0 {
		return nil, false, nil
	}
	w := &walk{server: s, recursive: q.delimiter == "", after: from.after, limit: q.maxKeys, probing: q.maxKeys <= maxProbeKeys && from.after == ""}
	switch err := w.run(ctx, q.prefix, from); {
	case errors.Is(err, errPageFull):
		return w.items, true, nil
	case err != nil:
		return nil, false, err
	}
	return w.items, false, nil
}

func (w *walk) run(ctx context.Context, prefix string, from cursor) error {
	base, partial := path.Split(prefix)
	if begun := from.state; begun != nil {
		// The directory in which the last page ended is finished first, in the state that it had then.
		at, _ := path.Split(w.after)
		if at == base {
			return listingFailure(w.visit(ctx, begun, at, partial))
		}
		if err := w.visit(ctx, begun, at, ""); err != nil {
			return listingFailure(err)
		}
		w.after = at + afterEveryName
	}
	dir, err := w.server.findDir(ctx, base)
	if err == nil {
		err = w.visit(ctx, dir, base, partial)
	}
	if errors.Is(err, snapshotfs.ErrNoEntry) && !from.continues {
		return nil // in S3, a prefix that leads nowhere has no keys
	}
	return listingFailure(err)
}

// afterEveryName sorts after all text, since UTF-8 has no such byte.
const afterEveryName = "\xff"

// visit adds what is below dir, whose keys begin with at, taking the names that begin with partial.
func (w *walk) visit(ctx context.Context, dir snapshotfs.Dir, at, partial string) error {
	var state snapshotfs.DataDir
	if data, ok := dir.(snapshotfs.DataDir); ok {
		var err error
		if state, err = snapshotfs.Pin(ctx, data); err != nil {
			return named(at, err)
		}
		dir = state
	}
	entries, err := dir.List(ctx)
	if err != nil {
		return named(at, err)
	}
	names := keyNames(entries, partial)
	if w.recursive {
		if names, err = w.narrow(snapshotfs.KindOf(dir), at, partial, names); err != nil {
			return err
		}
	}
	// A directory that sorts before the cursor may still have keys after it.
	first := sort.Search(len(names), func(i int) bool {
		key := at + names[i]
		return key > w.after || w.recursive && strings.HasSuffix(key, "/") && key+afterEveryName > w.after
	})
	for _, name := range names[first:] {
		if err := w.visitChild(ctx, dir, item{key: at + name, state: state}, name); err != nil {
			return listingFailure(err)
		}
	}
	return nil
}

func (w *walk) visitChild(ctx context.Context, dir snapshotfs.Dir, it item, name string) error {
	name, isDir := strings.CutSuffix(name, "/")
	if isDir && !w.recursive {
		return w.add(it)
	}
	n, err := dir.Lookup(ctx, name)
	if _, isLink := n.(snapshotfs.Link); isLink {
		n, err = w.server.findDir(ctx, it.key)
	}
	if err != nil {
		return named(it.key, err)
	}
	switch n := n.(type) {
	case snapshotfs.Dir:
		return w.visit(ctx, n, it.key, "")
	case snapshotfs.File:
		it.file = n
	}
	return w.add(it)
}

func (w *walk) add(it item) error {
	if len(w.items) >= w.limit {
		return errPageFull
	}
	w.items = append(w.items, it)
	return nil
}

// keyNames returns the names that begin with partial, as they appear in keys and in
// that order: a directory has its slash, which sorts "a/" after "a.b". Every link
// leads to a directory.
func keyNames(entries []snapshotfs.Entry, partial string) []string {
	var names []string
	for _, e := range entries {
		switch {
		case !strings.HasPrefix(e.Name, partial):
		case e.Type.IsRegular():
			names = append(names, e.Name)
		default:
			names = append(names, e.Name+"/")
		}
	}
	slices.Sort(names)
	return names
}

// narrow keeps a recursive listing from being taken for one dataset when it is not.
// It returns those of a directory's names that the walk is to take.
func (w *walk) narrow(kind snapshotfs.Kind, at, partial string, names []string) ([]string, error) {
	switch whole := partial == ""; {
	case w.guarded:
	case kind == snapshotfs.KindNamespace && whole:
		return slices.DeleteFunc(names, func(name string) bool { return at+name == path.Dir(snapshotfs.StatusPath)+"/" }), nil
	case kind == snapshotfs.KindTable && whole:
		return []string{snapshotfs.Current + "/"}, nil
	case kind == snapshotfs.KindChanges && whole:
		w.guarded = true
		if guard := (item{key: at + changesGuardName, file: changesGuard{}}); guard.key > w.after {
			return names, w.add(guard)
		}
	case kind == snapshotfs.KindOther, kind == snapshotfs.KindNamespace:
	case len(names) == 0, len(names) == 1 && !whole:
	case w.probing:
		w.limit = 1 // so that it never has two states, and the next page is refused
	default:
		return nil, notOneDataset(kind, at, partial, names)
	}
	return names, nil
}

func notOneDataset(kind snapshotfs.Kind, at, partial string, names []string) error {
	cause, example := "it can hold several states of one table, so reading it whole would count rows many times", names[len(names)-1]
	if kind == snapshotfs.KindPair {
		cause, example = "it holds both the added and the removed rows, so reading it whole would mix them", "added/"
	}
	return invalidRequest.wrap(fault.Errorf("%s", cause).In(at+partial).WithRemedy("read one directory, such as %s, or list with the delimiter /", at+example))
}

// listingFailure keeps what has gone in the middle of a listing from passing for an empty prefix.
func listingFailure(err error) error {
	if errors.Is(err, snapshotfs.ErrNoEntry) {
		return listingChanged.because("part of the listing has gone since it began: "+err.Error(), listAgain)
	}
	return err
}
