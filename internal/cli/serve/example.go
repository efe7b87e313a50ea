package serve

import (
	"context"
	"path"
	"strings"
	"time"

	"github.com/bergfs/bergfs/snapshotfs"
)

// An example only improves the welcome, so it may not cost much.
const (
	exampleTimeout = 2 * time.Second
	exampleVisits  = 16 // directories
)

// exampleData returns the current rows of the first table that is quick to find,
// or else the pattern of such a path.
func exampleData(ctx context.Context, tree *snapshotfs.Tree) string {
	ctx, cancel := context.WithTimeout(ctx, exampleTimeout)
	defer cancel()
	pending := []string{"."}
	for visits := 0; visits < exampleVisits && len(pending) > 0 && ctx.Err() == nil; visits++ {
		name := pending[0]
		pending = pending[1:]
		node, _ := tree.Walk(ctx, name) // the tree's status has any failure, and the next directory may do
		dir, ok := node.(snapshotfs.Dir)
		if !ok {
			continue
		}
		entries, err := dir.List(ctx)
		if err == nil && snapshotfs.KindOf(dir) == snapshotfs.KindTable {
			return path.Join(name, snapshotfs.Current)
		}
		var below []string
		for _, e := range entries {
			if e.Type.IsDir() && !strings.HasPrefix(e.Name, ".") {
				below = append(below, path.Join(name, e.Name))
			}
		}
		pending = append(below, pending...)
	}
	return "NAMESPACE/TABLE/" + snapshotfs.Current
}
