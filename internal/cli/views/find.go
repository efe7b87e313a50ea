package views

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/parallel"
	"github.com/bergfs/bergfs/snapshotfs"
)

const (
	// dataDir is what a view reads, below its table. A status records its failures under the other name.
	dataDir         = snapshotfs.Current + "/packed"
	recordedDataDir = "branches/main/packed"

	tablesAtOnce = 8
	maxDepth     = 32 // of namespaces, since a faulty catalog can nest them without end

	parquetTrailerBytes = 8 // the footer's length, and the magic number
)

// A table is a directory that gets a view. One that could not be listed may really be a namespace.
type table struct {
	path string
	err  error // why it cannot be read
}

// An inventory is what a walk has found, sorted by path.
type inventory struct {
	namespaces []string
	tables     []table
}

// find returns what lies at and below start, or the table that start is a part of.
func find(ctx context.Context, t tree, start string) (inventory, error) {
	var found inventory
	start, err := enclosingTable(ctx, t, start)
	if err != nil {
		return found, err
	}
	for level, depth := []string{start}, 0; len(level) > 0; depth++ {
		if depth > maxDepth {
			return found, fault.Errorf("%s: namespaces nest more than %d deep", level[0], maxDepth).WithRemedy("name one namespace")
		}
		visits := make([]visit, len(level))
		if err := parallel.For(ctx, len(level), tablesAtOnce, func(ctx context.Context, i int) error {
			visits[i] = visitDir(ctx, t, level[i])
			return nil
		}); err != nil {
			return found, err
		}
		var next []string
		for i, v := range visits {
			switch dir := level[i]; {
			case dir == "." && !v.isTable && v.err != nil: // there is no rest to go on with
				return found, v.err
			case v.isTable || v.err != nil:
				found.tables = append(found.tables, table{dir, v.err})
			case dir != ".":
				found.namespaces = append(found.namespaces, dir)
			}
			next = append(next, v.children...)
		}
		level = next
	}
	slices.Sort(found.namespaces)
	slices.SortFunc(found.tables, func(a, b table) int { return strings.Compare(a.path, b.path) })
	return found, nil
}

// enclosingTable returns the table that dir lies in, or else dir.
func enclosingTable(ctx context.Context, t tree, dir string) (string, error) {
	if dir == "." {
		return dir, nil
	}
	at := "."
	for name := range strings.SplitSeq(dir, "/") {
		// A login may be able to read a table, but not to list what is above it.
		if _, files, _ := t.List(ctx, at); slices.Contains(files, snapshotfs.TableGuard) {
			return at, nil
		}
		at = path.Join(at, name)
	}
	if dirs, files, err := t.List(ctx, dir); err == nil && len(dirs)+len(files) == 0 {
		// S3 lists a name that does not exist as an empty directory.
		if siblings, _, _ := t.List(ctx, path.Dir(dir)); !slices.Contains(siblings, path.Base(dir)) {
			return "", fault.Errorf("there is no namespace or table %s", dir).WithRemedy("leave the path out to get them all")
		}
	}
	return dir, nil
}

// A visit is what one directory has turned out to be.
type visit struct {
	isTable  bool
	children []string
	err      error
}

func visitDir(ctx context.Context, t tree, dir string) visit {
	dirs, files, err := t.List(ctx, dir)
	if err != nil {
		return visit{err: err}
	}
	if slices.Contains(files, snapshotfs.TableGuard) {
		return visit{isTable: true, err: checkReadable(ctx, t, path.Join(dir, dataDir))}
	}
	var v visit
	for _, name := range dirs {
		if !strings.HasPrefix(name, ".") { // no table's or namespace's name does
			v.children = append(v.children, path.Join(dir, name))
		}
	}
	return v
}

// checkReadable does what DuckDB does to create a view, where a failure would stop
// the whole script: it lists the files, and reads the end of the first.
func checkReadable(ctx context.Context, t tree, dir string) error {
	_, files, err := t.List(ctx, dir)
	if err != nil {
		return err
	}
	if len(files) == 0 { // even an empty table has a file
		return errors.New("it has no " + dataDir)
	}
	first := path.Join(dir, slices.Min(files))
	end, err := t.ReadEnd(ctx, first, parquetTrailerBytes)
	if err == nil && !strings.HasSuffix(string(end), "PAR1") {
		return fmt.Errorf("%s is not Parquet", first)
	}
	return err
}
