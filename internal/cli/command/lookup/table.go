package lookup

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/terminal"
	"github.com/bergfs/bergfs/internal/table"
	"github.com/bergfs/bergfs/internal/table/names"
	"github.com/bergfs/bergfs/snapshotfs"
)

// A LoadedTable is one version of the table that the user named.
type LoadedTable struct {
	*table.Version
	Name []string // in the catalog
	Path string   // in the tree
}

// Table loads the present version of a TABLE as typed.
func Table(ctx context.Context, tree *snapshotfs.Tree, typed string) (LoadedTable, error) {
	for _, name := range spellings(typed) {
		if t, err := tableAt(ctx, tree, name); err != nil {
			return LoadedTable{}, err
		} else if t != nil {
			v, err := t.Version(ctx)
			return LoadedTable{v, t.Name, name}, WithPath(name, err)
		}
	}
	return LoadedTable{}, explainNoTable(ctx, tree, typed)
}

// spellings returns the paths that a TABLE may stand for. As a path it wins over
// a dotted name, since names may have dots in them.
func spellings(typed string) []string {
	asPath := CleanPath(typed)
	return slices.Compact([]string{asPath, dottedPath(asPath)})
}

// TableOrNamespace returns the directory of a table or a namespace, typed as a
// TABLE is. It does not load a table that the catalog lists, so it finds a broken one.
func TableOrNamespace(ctx context.Context, tree *snapshotfs.Tree, typed string) (Target, error) {
	for _, name := range spellings(typed) {
		found, err := IsTable(ctx, tree, name)
		if err != nil {
			return Target{}, err
		}
		node, _ := tree.Walk(ctx, name) // any error was just seen to be a missing name
		if _, ok := node.(table.Node); ok && (found || !isUnlistable(ctx, node)) {
			return Target{tree, name, node}, nil
		}
	}
	return Target{}, explainNoTable(ctx, tree, typed)
}

// explainNoTable says why a TABLE names none, and what was probably meant.
func explainNoTable(ctx context.Context, tree *snapshotfs.Tree, typed string) error {
	fits := func(ctx context.Context, name string) bool {
		found, _ := IsTable(ctx, tree, name) // an error leaves the plainer message
		return found
	}
	if fits(ctx, ".") {
		return fault.Errorf("the source is a single table").WithRemedy("leave out %q", typed)
	}
	if CleanPath(typed) == "." {
		return fault.Errorf("the source holds several tables").
			WithRemedy("give one as TABLE, such as db.orders (`bergfs ls` lists them)")
	}
	noTable := fault.Errorf("no table is named %q", typed)
	for _, name := range spellings(typed) {
		if _, err := tree.Walk(ctx, name); isNameError(err) && isNamespace(ctx, tree, existingParent(ctx, tree, name)) {
			return err // it fits several in another letter case
		}
		guess := guessPath(ctx, tree, name)
		if guess == "" {
			continue
		}
		if below := guessBelow(ctx, tree, guess, fits); below != "" && guess == name {
			return fault.Errorf("%s is a namespace", name).WithRemedy("give one of its tables, such as %s", terminal.Quote(below))
		}
		for ; guess != "."; guess = path.Dir(guess) {
			if fits(ctx, guess) {
				return noTable.WithRemedy("%s", DidYouMean(guess))
			}
		}
	}
	return noTable.WithRemedy("give one as NAMESPACE.TABLE or NAMESPACE/TABLE (`bergfs ls` lists them)")
}

func isNamespace(ctx context.Context, tree *snapshotfs.Tree, name string) bool {
	node, _ := tree.Walk(ctx, name)
	dir, ok := node.(snapshotfs.Dir)
	return ok && snapshotfs.KindOf(dir) == snapshotfs.KindNamespace
}

// dottedPath turns a name such as db.orders into its path.
func dottedPath(name string) string {
	parts := strings.Split(name, ".")
	for i, part := range parts {
		parts[i] = names.Escape(part)
	}
	return strings.Join(parts, "/")
}

// tableAt returns the table at a path, or nil.
func tableAt(ctx context.Context, tree *snapshotfs.Tree, name string) (*table.Table, error) {
	node, err := tree.Walk(ctx, name)
	if n, ok := node.(table.Node); ok {
		return n.Table(ctx)
	}
	if errors.Is(err, snapshotfs.ErrNoEntry) || errors.Is(err, snapshotfs.ErrBadName) {
		return nil, nil
	}
	return nil, err
}

// IsTable reports whether a path in the tree is a table's.
func IsTable(ctx context.Context, tree *snapshotfs.Tree, name string) (bool, error) {
	t, err := tableAt(ctx, tree, name)
	return t != nil, err
}
