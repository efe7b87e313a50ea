package deletes

import (
	"context"
	"errors"
	"slices"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/resolve/datafile"
	"github.com/bergfs/bergfs/internal/resolve/project"
	"github.com/bergfs/bergfs/internal/resolve/rowfilter"
	"github.com/bergfs/bergfs/internal/resolve/rowmask"
)

// KeysMatch reports whether a key in an equality delete file passes those predicates that test
// the key's columns. If there are none, it says yes without opening the file.
func KeysMatch(ctx context.Context, files datafile.Files, d *iceberg.Entry, filter []iceberg.Predicate) (bool, error) {
	e, err := newKeyColumns(files, d)
	if err != nil {
		return false, err
	}
	var (
		onKey iceberg.Task
		names []iceberg.Field
	)
	for _, p := range filter {
		leaf := p.Path[len(p.Path)-1]
		// The file is read under the column's widest type, which the values must have too.
		if i := slices.Index(e.ids, leaf.ID); i >= 0 && !leaf.Type.WidensTo(e.paths[i][len(e.paths[i])-1].Type) {
			p.Path = e.paths[i]
			onKey.Filter, names = append(onKey.Filter, p), append(names, p.Path[0])
		}
	}
	if len(onKey.Filter) == 0 {
		return true, nil
	}
	f, err := e.Open(ctx, d)
	if err != nil {
		return false, err
	}
	defer f.Object.Close()
	if _, err := e.columns(f, nil); err != nil { // or a missing column would pass for nulls
		return false, err
	}
	mapping := e.Table.NameMapping
	if mapping == nil {
		mapping = project.MapByName(names)
	}
	bound, err := rowfilter.New(onKey, f.Schema, mapping)
	if err != nil {
		return false, err
	}
	mask := rowmask.New(f.Rows)
	if err := bound.Apply(ctx, f, mask); errors.As(err, new(*project.ValueError)) {
		return true, nil // applying the file will tell
	} else if err != nil {
		return false, err
	}
	return mask.Live(0, f.Rows) > 0, nil
}
