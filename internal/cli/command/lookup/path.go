// Package lookup finds what a TABLE or PATH argument names. The tree parses every
// path; this package adds dotted names such as db.orders, the command line's short
// revisions, and errors that suggest what was probably meant.
package lookup

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/terminal"
	"github.com/bergfs/bergfs/internal/table"
	"github.com/bergfs/bergfs/snapshotfs"
)

// A Target is the node that a command's SOURCE and PATH name.
type Target struct {
	Tree *snapshotfs.Tree
	Path string
	Node snapshotfs.Node
}

// Path returns the target of a PATH as typed.
func Path(ctx context.Context, tree *snapshotfs.Tree, typed string) (Target, error) {
	name := expandDottedName(ctx, tree, CleanPath(typed))
	node, err := tree.Walk(ctx, name)
	if isNameError(err) {
		if name, err = expandRevision(ctx, tree, name); err != nil {
			return Target{}, err
		}
		node, err = tree.Walk(ctx, name)
	}
	if !isBareNotFound(err) {
		return Target{tree, name, node}, err
	}
	if guess := guessPath(ctx, tree, name); guess != "" {
		return Target{}, fault.Wrap(err).WithRemedy("%s", DidYouMean(guess))
	}
	return Target{}, fault.Wrap(err).
		WithRemedy("`bergfs ls %s %s` shows what there is", terminal.Quote(tree.Status().Source), terminal.Quote(existingParent(ctx, tree, name)))
}

// expandDottedName turns db.orders/current into db/orders/current, unless the tree
// has an entry that is named db.orders.
func expandDottedName(ctx context.Context, tree *snapshotfs.Tree, name string) string {
	first, rest, _ := strings.Cut(name, "/")
	namespace, _, dotted := strings.Cut(first, ".")
	if !dotted || namespace == "" {
		return name
	}
	if node, err := tree.Walk(ctx, first); !isBareNotFound(err) && !isUnlistable(ctx, node) {
		return name
	}
	if _, err := tree.Walk(ctx, dottedPath(namespace)); err != nil && !isNameError(err) {
		return name
	}
	return path.Join(dottedPath(first), rest)
}

// isUnlistable reports whether the catalog refuses to list a directory. That it
// was found then proves nothing, since such a catalog refuses made-up names too.
func isUnlistable(ctx context.Context, node snapshotfs.Node) bool {
	dir, ok := node.(snapshotfs.Dir)
	if !ok {
		return false
	}
	_, err := dir.List(ctx)
	return errors.Is(err, fs.ErrPermission)
}

// isBareNotFound reports a missing name for which the tree gives no cause and remedy of its own.
func isBareNotFound(err error) bool {
	return errors.Is(err, snapshotfs.ErrNoEntry) && !fault.HasRemedy(err)
}

// isNameError reports a name that the tree rejects with a cause of its own.
func isNameError(err error) bool { return errors.As(err, new(*table.NameError)) }

// CleanPath cleans a PATH as typed. The root is ".".
func CleanPath(typed string) string {
	return path.Clean(strings.TrimPrefix(path.Clean("/"+typed), "/"))
}

func existingParent(ctx context.Context, tree *snapshotfs.Tree, name string) string {
	for name = path.Dir(name); name != "."; name = path.Dir(name) {
		if _, err := tree.Walk(ctx, name); err == nil {
			break
		}
	}
	return name
}

// WithPath makes a path in the tree the object of an error, which may be nil.
// The root is left unnamed, since "." would tell the user nothing.
func WithPath(name string, err error) error {
	if err == nil || name == "." {
		return err
	}
	return fault.Wrap(err).In(name)
}
