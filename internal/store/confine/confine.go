// Package confine keeps reads inside a list of prefixes.
package confine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/option"
	"github.com/bergfs/bergfs/internal/store/local"
	"github.com/bergfs/bergfs/storage"
)

// maxPath is the longest path that Linux opens.
const maxPath = 4096

// ErrOutside is matched by the error for a location that [Store] refuses.
var ErrOutside = error(outsideError{})

// An outsideError spells its option late, since the command renames options after
// packages are initialised.
type outsideError struct{}

func (outsideError) Error() string {
	return fmt.Sprintf("the location is outside every %s prefix", option.Confine)
}

// Store returns a store that refuses every location outside the prefixes.
// With no prefixes, it returns s. A relative prefix holds nothing.
//
// Prefixes match as in [storage.Rel]. A local path is judged by where its symbolic links
// and .. lead. Some servers resolve .. in a key and others do not, so any other
// location must be inside in both readings.
func Store(s storage.Store, prefixes ...string) storage.Store {
	if len(prefixes) == 0 {
		return s
	}
	c := &confined{store: s}
	for _, prefix := range prefixes {
		if dir, ok := storage.LocalPath(prefix); !ok {
			c.remote = append(c.remote, prefix)
		} else if filepath.IsAbs(dir) {
			c.local = append(c.local, local.RealPath(dir))
		}
	}
	return c
}

type confined struct {
	store         storage.Store
	local, remote []string
}

func (c *confined) Open(ctx context.Context, location string) (storage.Object, error) {
	dir, rest, err := c.check(location)
	if err != nil {
		return nil, local.PathError("open", location, err)
	}
	o, err := c.store.Open(ctx, location)
	if file, ok := o.(storage.LocalObject); ok && dir != "" && rest != "" {
		// A link may have taken the place of a directory since the check.
		if err := isInside(file.File(), dir, rest); err != nil {
			return nil, errors.Join(local.PathError("open", location, err), o.Close())
		}
	}
	return o, err
}

func (c *confined) List(ctx context.Context, location string) ([]storage.Entry, error) {
	if _, _, err := c.check(location); err != nil {
		return nil, local.PathError("list", location, err)
	}
	return c.store.List(ctx, location)
}

// check refuses a location that is outside. For a local one it returns the
// prefix that holds it, and the path from there.
func (c *confined) check(location string) (dir, rest string, err error) {
	name, isLocal := storage.LocalPath(location)
	switch {
	case !isLocal && slices.ContainsFunc(c.remote, func(prefix string) bool { return Holds(prefix, location) }):
		return "", "", nil
	case isLocal && !filepath.IsAbs(name):
		return "", "", fault.Wrap(local.ErrRelative).WithRemedy("say where it is with %s", option.Relocate)
	case isLocal && len(name) > maxPath:
		return "", "", syscall.ENAMETOOLONG
	case isLocal:
		name = local.RealPath(name)
		for _, dir := range c.local {
			if rest, ok := storage.Rel(dir, name); ok {
				return dir, rest, nil
			}
		}
	}
	return "", "", fault.Wrap(ErrOutside).WithRemedy("if you trust it, add a prefix for it")
}

// Holds reports whether a location is at or below a prefix, going by their names alone.
func Holds(prefix, location string) bool {
	rest, ok := storage.Rel(prefix, location)
	first, _, _ := strings.Cut(path.Clean(rest), "/")
	// Azure reads a backslash as a slash.
	firstInAzure, _, _ := strings.Cut(path.Clean("./"+strings.ReplaceAll(rest, `\`, "/")), "/")
	return ok && first != ".." && firstInAzure != ".."
}

// isInside checks that f is the file at name in dir, by a way that stays in dir.
func isInside(f *os.File, dir, name string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	want, err := root.Stat(name)
	if err != nil {
		return err
	}
	got, err := f.Stat()
	if err == nil && !os.SameFile(got, want) {
		return fault.Errorf("the file was replaced while it was opened").WithRemedy("try again")
	}
	return err
}
