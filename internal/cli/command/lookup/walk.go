package lookup

import (
	"context"
	"errors"
	"path"
	"strings"

	"github.com/bergfs/bergfs/catalog"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/table"
	"github.com/bergfs/bergfs/snapshotfs"
)

// maxNamespaceDepth ends the walk of a catalog whose namespaces hold themselves.
const maxNamespaceDepth = 32

// A Walker visits the tables in and below a namespace, without loading them.
type Walker struct {
	// Table gets each table and its path. Its error ends the walk.
	Table func(at string, t *table.Table) error

	// Unlisted gets each namespace that cannot be listed. If that is the root, the walk fails instead.
	Unlisted func(at string, err error)

	// Missing gets the error for a listed table that was dropped meanwhile, or is no Iceberg table.
	Missing func(error)
}

// Walk visits the tables of a namespace, and then those of its namespaces.
func (w Walker) Walk(ctx context.Context, namespace Target) error {
	at, dir := namespace.Path, namespace.Node.(snapshotfs.Dir)
	if strings.Count(at, "/") >= maxNamespaceDepth {
		return fault.Errorf("namespaces nest over %d deep at %s", maxNamespaceDepth, at).WithRemedy("give a TABLE")
	}
	entries, err := dir.List(ctx)
	if err != nil && at == "." {
		return err
	} else if err != nil {
		w.Unlisted(at, err)
		return ctx.Err()
	}
	var namespaces []Target
	for _, e := range entries {
		node, err := dir.Lookup(ctx, e.Name)
		child := Target{namespace.Tree, path.Join(at, e.Name), node}
		if t := child.Table(ctx); t != nil {
			err = w.Table(child.Path, t)
		} else if _, ok := node.(table.Node); ok { // and not the status directory
			namespaces = append(namespaces, child)
		}
		if errors.Is(err, catalog.ErrNotFound) {
			w.Missing(err)
		} else if err != nil {
			return err
		}
	}
	for _, inner := range namespaces {
		if err := w.Walk(ctx, inner); err != nil {
			return err
		}
	}
	return nil
}

// Table returns the table that the target is, or nil.
func (t Target) Table(ctx context.Context) (found *table.Table) {
	if n, ok := t.Node.(table.Node); ok {
		found, _ = n.Table(ctx) // only a namespace fails here, and then listing it fails too
	}
	return found
}
