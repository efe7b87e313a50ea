package command

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/terminal"
	"github.com/bergfs/bergfs/internal/catalog/source"
	"github.com/bergfs/bergfs/internal/cli/command/mounttable"
	"github.com/bergfs/bergfs/internal/table"
)

// A mountedPath is a path in a mount. It need not exist.
type mountedPath struct {
	mount  mounttable.Mount
	inTree string // from the tree's root, which is "."
}

// findMountedPath reports whether an argument that could be a SOURCE is a path in
// a mount. A catalog's name is none, even in a mount or beside one of that name.
func findMountedPath(typed string) (p mountedPath, ok bool) {
	if source.IsName(typed) {
		return p, false
	}
	if local, ok := source.LocalPath(typed, nil); ok {
		typed = local
	} else if strings.Contains(typed, ":") {
		return p, false
	}
	abs, m, err := FindMount(typed)
	if err != nil {
		return p, false
	}
	p = mountedPath{m, path.Join(".", m.Root, strings.TrimPrefix(abs, m.Dir))}
	if len(m.Root) <= len("/") {
		return p, true
	}
	// A bind mount of a part has no status to read, so it stands for the whole.
	whole, _ := Mounts() // FindMount has just read them
	i := slices.IndexFunc(whole, func(other mounttable.Mount) bool { return other.Device == m.Device })
	if i >= 0 {
		p.mount = whole[i]
	}
	return p, i >= 0
}

func (p mountedPath) join(below string) mountedPath {
	return mountedPath{p.mount, path.Join(p.inTree, below)}
}

func (p mountedPath) String() string { return filepath.Join(p.mount.Dir, p.inTree) }

func (p mountedPath) exists() bool {
	_, err := os.Stat(p.String())
	return err == nil
}

// table returns the table that p is, or is in, and the names that lead from there to p.
func (p mountedPath) table() (_ mountedPath, below []string, ok bool) {
	dir := mountedPath{p.mount, "."}
	if p.inTree != "." {
		below = strings.Split(p.inTree, "/")
	}
	for !IsMountedTable(dir.String()) {
		if len(below) == 0 {
			return p, nil, false
		}
		dir, below = dir.join(below[0]), below[1:]
	}
	return dir, below, true
}

// revisionBelow returns the revision or the range that a path below a table stands
// for, which is "" for the table as a whole, and the filters that follow it.
func (p mountedPath) revisionBelow(below []string) (revision string, filters []string, err error) {
	depth := min(len(below), 2)
	switch {
	case depth > 0 && below[0] == table.Current:
		revision, depth = table.Main.Name, 1 // a ref may be named current
	case depth < 2:
	case below[0] == "branches", below[0] == "tags":
		revision = table.Ref{Name: below[1]}.Revision()
	case below[0] == "snapshots" && below[1] == "0":
		revision = "00" // as 0 is no snapshot
	case below[0] == "snapshots", below[0] == "changes":
		revision = below[1]
	case below[0] == "as-of":
		revision = "@" + below[1]
	}
	// An errno cannot say that a snapshot has expired, so a name that only a revision can have is
	// left to the command. That also knows the short forms, such as yesterday.
	isRevision := depth == 2 && (below[0] == "snapshots" || below[0] == "as-of" || below[0] == "changes" && strings.Contains(revision, table.RangeSeparator))
	named := p.join(path.Join(below[:depth]...))
	if _, err := os.Stat(named.String()); err != nil && !isRevision {
		return "", nil, fault.Wrap(errors.Unwrap(err)).In(named.String()).
			WithRemedy("`ls %s` shows what there is", terminal.Quote(filepath.Dir(named.String())))
	}
	if revision == "" {
		return "", nil, nil
	}
	for i := depth; i < len(below); i++ {
		switch name := below[i]; {
		case slices.Contains([]string{"where", "packed", "with-lineage", "added", "removed"}, name):
		case below[i-1] == "where":
			filters = append(filters, name)
		default:
			return "", nil, fault.Errorf("%s is not a directory of rows", p.join(path.Join(below...))).
				WithRemedy("give %s", terminal.Quote(p.join(path.Join(below[:i]...)).String()))
		}
	}
	return revision, filters, nil
}
