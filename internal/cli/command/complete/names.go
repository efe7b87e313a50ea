package complete

import (
	"context"
	"io/fs"
	"path"
	"strings"

	"github.com/bergfs/bergfs/internal/cli/command/lookup"
	"github.com/bergfs/bergfs/internal/table"
	"github.com/bergfs/bergfs/snapshotfs"
)

// Paths completes a PATH that starts at base. Directories end in a slash.
func Paths(ctx context.Context, tree *snapshotfs.Tree, base, typed string) (words []string) {
	parent, begun := path.Split(typed)
	dir, entries := list(ctx, tree, path.Join(base, parent), begun)
	if path.Base(dir) == "changes" && len(entries) == 0 { // it lists only the pairs of single commits
		if t, err := lookup.Table(ctx, tree, path.Dir(dir)); err == nil {
			for _, pair := range revisions(t, begun, table.RangeSeparator, nil) {
				if !IsUnfinished(pair) {
					pair += "/"
				}
				words = append(words, parent+pair)
			}
		}
	}
	for _, e := range entries {
		if e.Type&(fs.ModeDir|fs.ModeSymlink) != 0 { // every link leads to a directory
			e.Name += "/"
		}
		words = append(words, parent+e.Name)
	}
	if base == "." && parent == "" && strings.Index(typed, ".") > 0 {
		words = append(words, dottedNames(ctx, tree, typed)...)
	}
	return offer(words, typed)
}

// Tables completes a TABLE in the namespace at base: as db.orders, unless a slash
// has been typed. A namespace ends in its separator.
func Tables(ctx context.Context, tree *snapshotfs.Tree, base, typed string) (words []string) {
	parent, begun := path.Split(typed)
	dotted := base == "." && parent == ""
	if dotted {
		words = dottedNames(ctx, tree, typed)
	}
	dir, entries := listNamespace(ctx, tree, path.Join(base, parent), begun)
	for _, e := range entries {
		if !dotted || !hasDottedForm(e.Name) {
			words = append(words, parent+e.Name+separatorAfter(ctx, tree, path.Join(dir, e.Name), "/"))
		}
	}
	return offer(words, typed)
}

// dottedNames completes the last part of a name such as db.orders.
func dottedNames(ctx context.Context, tree *snapshotfs.Tree, typed string) (words []string) {
	cut := strings.LastIndex(typed, ".") + 1
	parent, begun := typed[:cut], typed[cut:]
	dir, entries := listNamespace(ctx, tree, strings.ReplaceAll(parent, ".", "/"), begun)
	for _, e := range entries {
		if hasDottedForm(e.Name) {
			words = append(words, parent+e.Name+separatorAfter(ctx, tree, path.Join(dir, e.Name), "."))
		}
	}
	return words
}

// hasDottedForm reports whether a name in the tree is the same as a part of a dotted name.
func hasDottedForm(name string) bool { return !strings.ContainsAny(name, ".%") }

func separatorAfter(ctx context.Context, tree *snapshotfs.Tree, name, separator string) string {
	if isTable, _ := lookup.IsTable(ctx, tree, name); isTable {
		return ""
	}
	return separator
}

// listNamespace is list for the tables and namespaces in a namespace.
func listNamespace(ctx context.Context, tree *snapshotfs.Tree, typedDir, begun string) (dir string, entries []snapshotfs.Entry) {
	dir, all := list(ctx, tree, typedDir, begun)
	for above := dir; ; above = path.Dir(above) {
		if isTable, _ := lookup.IsTable(ctx, tree, above); isTable {
			return dir, nil
		} else if above == "." {
			break
		}
	}
	for _, e := range all {
		if e.Type&fs.ModeDir != 0 && !strings.HasPrefix(e.Name, ".") {
			entries = append(entries, e)
		}
	}
	return dir, entries
}

// list returns the path of a directory as typed, and its entries that start with
// begun. As in a shell, hidden ones need their dot.
func list(ctx context.Context, tree *snapshotfs.Tree, typedDir, begun string) (dir string, entries []snapshotfs.Entry) {
	target, err := lookup.Path(ctx, tree, typedDir)
	node, ok := target.Node.(snapshotfs.Dir)
	if err != nil || !ok {
		return ".", nil
	}
	all, _ := node.List(ctx)
	for _, e := range all {
		if strings.HasPrefix(e.Name, begun) && (begun != "" || !strings.HasPrefix(e.Name, ".")) {
			entries = append(entries, e)
		}
	}
	return target.Path, entries
}
