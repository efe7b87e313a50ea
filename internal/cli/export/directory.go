package export

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/parallel"
	"github.com/bergfs/bergfs/internal/cli/command/output"
)

// The marker is named like Parquet and is not, so a reader of its directory fails and quotes
// the name. It is there whenever the directory has only a part of an export, or parts of two.
const (
	markerName = "INCOMPLETE-run-bergfs-export-again.parquet"
	markerText = "An export to this directory is running, or was cut short. Run it again.\n"
)

// A fileSet is what a directory is to hold. A name always stands for the same bytes.
type fileSet struct {
	table string // what tells it from other tables
	names []string
	write func(ctx context.Context, name string, w io.Writer) error
}

// A directory gets an export in two phases. New files are first staged out of
// sight, which takes the time. They are then swapped for the old ones, under the marker.
type directory struct {
	path     string
	sync     bool // an earlier export may be there
	progress io.Writer

	// beforeStep, if set, is called before each change on disk.
	beforeStep func()
}

type outcome struct {
	written, removed int
	bytes            int64
	foreign          []string // Parquet files that no export wrote
}

// A step is one change on disk. The process may die between any two.
type step func() error

func (d directory) run(steps ...step) error {
	for _, s := range steps {
		if d.beforeStep != nil {
			d.beforeStep()
		}
		if err := s(); err != nil {
			return err
		}
	}
	return nil
}

func (d directory) at(names ...string) string {
	return filepath.Join(d.path, filepath.Join(names...))
}

// staged is where a file waits. Its name has no suffix, which keeps it out of patterns.
func (d directory) staged(name string) string { return d.at(recordDir, "staged", name) }

// guard makes a reader fail that searches the directory at any depth, and would count the staged files.
func (d directory) guard() string { return d.at(recordDir, "INCOMPLETE") }

func (d directory) update(ctx context.Context, files fileSet) (done outcome, err error) {
	// Looking before the lock leaves no trace in a directory that is refused.
	if _, err := os.Lstat(d.at(recordDir)); err != nil {
		if _, err := d.inspect(files); err != nil {
			return done, err
		}
	}
	created, err := d.create()
	if err != nil {
		return done, withWriteRemedy(err)
	}
	defer func() {
		if created && err != nil {
			err = errors.Join(err, withWriteRemedy(d.removeIfOnlyMarked()))
		}
	}()
	unlock, err := lock(d.path)
	if err != nil {
		return done, err
	}
	defer unlock()
	found, err := d.inspect(files)
	if err != nil {
		return done, err
	}
	missing := slices.DeleteFunc(slices.Clone(files.names), func(name string) bool { _, ok := found.own[name]; return ok })
	var old []string
	wanted := setOf(files.names)
	for name := range found.own {
		if !wanted[name] {
			old = append(old, name)
		}
	}
	if err := d.clearStaging(); err != nil {
		return done, withWriteRemedy(err)
	}
	var claims []claim
	if len(missing) > 0 || len(old) > 0 || found.incomplete {
		defer func() { err = errors.Join(err, withWriteRemedy(d.clearStaging())) }()
		if claims, err = d.stage(ctx, files, missing, len(found.own) == 0); err != nil {
			return done, err
		}
		if err := d.run(d.swap(missing, claims, old)...); err != nil {
			return done, fault.Wrap(err).WithRemedy("once that is mended, run the export to %s again", d.path)
		}
	}
	done = outcome{written: len(missing), removed: len(old), foreign: found.foreignParquet()}
	for _, c := range claims {
		done.bytes += c.size
	}
	for _, name := range files.names {
		claims = append(claims, found.own[name])
	}
	return done, withWriteRemedy(d.run(d.dropClaims(found.claims, setOf(claims))...))
}

func setOf[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

// inspect reads the directory, and fails unless the export may go there.
func (d directory) inspect(files fileSet) (contents, error) {
	c, err := readContents(d.path, files.table)
	if err != nil {
		return c, err
	}
	foreign := c.foreignParquet()
	switch mayUpdate := d.sync || c.incomplete; {
	case !mayUpdate && len(c.own) > 0:
		return c, fault.Errorf("%s is not empty (it holds an earlier export)", d.path).
			WithRemedy("pass --sync to bring that up to date, or choose an empty or a new directory")
	case !mayUpdate && len(c.foreign) > 0:
		return c, fault.Errorf("%s is not empty (it holds %s)", d.path, c.foreign[0]).WithRemedy("choose an empty or a new directory")
	case len(c.own) == 0 && len(foreign) > 0:
		// They may be an export that kept no record. Removing them could lose data, and keeping them would double rows.
		return c, fault.Errorf("%s holds Parquet files, such as %s, and no record that an export wrote them", d.path, foreign[0]).
			WithRemedy("remove them if they are an old export, or choose a new directory")
	}
	taken := setOf(foreign)
	for _, name := range files.names {
		if taken[name] {
			return c, fault.Errorf("%s is in the way, and no export wrote it", d.at(name)).WithRemedy("move it away or remove it, and run the export again")
		}
	}
	return c, nil
}

func writeMarker(path string) step {
	return func() error {
		_, err := createFile(path, func(w io.Writer) error {
			_, err := io.WriteString(w, markerText)
			return err
		})
		return err
	}
}

// mark returns the steps that put the marker in place. It is moved there whole, since Polars passes over an empty file.
func (d directory) mark() []step {
	return []step{writeMarker(d.staged("marker")), move(d.staged("marker"), d.at(markerName)), flush(d.path)}
}

// stage writes the named files out of sight. A first export has the marker meanwhile, and
// after a failure, since pyarrow takes a directory without files for an empty table.
func (d directory) stage(ctx context.Context, files fileSet, names []string, first bool) ([]claim, error) {
	steps := []step{writeMarker(d.guard()), func() error { return os.Mkdir(d.staged(""), 0o777) }}
	if first {
		steps = append(steps, d.mark()...)
	}
	if err := d.run(steps...); err != nil {
		return nil, withWriteRemedy(err)
	}
	bar := output.NewProgress(d.progress, int64(len(names)), func(n int64) string { return output.Count(n, "file") })
	defer bar.Stop()
	claims := make([]claim, len(names))
	workers := 2 * parallel.Processors() // half of them may be waiting for storage
	err := parallel.For(ctx, len(names), workers, func(ctx context.Context, i int) error {
		size, err := createFile(d.staged(strconv.Itoa(i)), func(w io.Writer) error { return files.write(ctx, names[i], w) })
		claims[i] = claim{shortHash(files.table), shortHash(names[i]), size}
		bar.Add(1)
		return err
	})
	if err != nil {
		return nil, err
	}
	return claims, ctx.Err()
}

// swap returns the steps that put the staged files in place of the old. A file is
// claimed before it appears, so the next run knows it wherever this one stops.
func (d directory) swap(staged []string, claims []claim, old []string) (steps []step) {
	for _, c := range claims {
		steps = append(steps, func() error { return os.WriteFile(d.at(recordDir, c.fileName()), nil, 0o666) })
	}
	steps = append(append(steps, flush(d.at(recordDir))), d.mark()...)
	for i, name := range staged {
		steps = append(steps, move(d.staged(strconv.Itoa(i)), d.at(name)))
	}
	for _, name := range old {
		steps = append(steps, remove(d.at(name)))
	}
	return append(steps, flush(d.path), remove(d.at(markerName)), flush(d.path))
}

// dropClaims returns the steps that forget files which are gone.
func (d directory) dropClaims(claims map[string][]claim, keep map[claim]bool) (steps []step) {
	for _, list := range claims {
		for _, c := range list {
			if !keep[c] {
				steps = append(steps, remove(d.at(recordDir, c.fileName())))
			}
		}
	}
	return steps
}

func (d directory) clearStaging() error {
	return d.run(func() error { return os.RemoveAll(d.staged("")) }, remove(d.guard()))
}

func flush(dir string) step { return func() error { return syncDir(dir) } }

func move(from, to string) step { return func() error { return os.Rename(from, to) } }

func remove(path string) step {
	return func() error {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
}
