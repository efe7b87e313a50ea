package export

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// setWith returns files of a table, each of which holds its own name.
func setWith(table string, stems ...string) fileSet {
	files := fileSet{table: table, write: func(_ context.Context, name string, w io.Writer) error {
		_, err := io.WriteString(w, name)
		return err
	}}
	for _, stem := range stems {
		files.names = append(files.names, stem+".parquet")
	}
	return files
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func syncTo(t *testing.T, dir string, files fileSet) (outcome, error) {
	return directory{path: dir, sync: true, progress: io.Discard}.update(t.Context(), files)
}

func mustSync(t *testing.T, dir string, files fileSet) outcome {
	t.Helper()
	done, err := syncTo(t, dir, files)
	must(t, err)
	return done
}

// visible returns what the pattern *.parquet finds, and checks that each file is whole.
func visible(t *testing.T, dir string) (names []string) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(dir, "*.parquet"))
	for _, path := range paths {
		name := filepath.Base(path)
		if text, _ := os.ReadFile(path); string(text) != name && (name != markerName || string(text) != markerText) {
			t.Errorf("%s holds %q", path, text)
		}
		names = append(names, name)
	}
	return names
}

// statesDuring runs an export, and returns a copy of what a kill would leave before each step.
func statesDuring(t *testing.T, dir string, files fileSet) (states []string) {
	root := t.TempDir()
	d := directory{path: dir, sync: true, progress: io.Discard, beforeStep: func() {
		states = append(states, filepath.Join(root, fmt.Sprint(len(states))))
		must(t, os.CopyFS(states[len(states)-1], os.DirFS(dir)))
	}}
	_, err := d.update(t.Context(), files)
	must(t, err)
	return states
}

func TestAKillAtAnyStepLeavesNoMixAndTheNextRunRecovers(t *testing.T) {
	second, third := setWith("t", "b", "c", "d"), setWith("t", "a", "d", "e")
	for name, first := range map[string]fileSet{"first export": setWith("t"), "sync": setWith("t", "a", "b", "z")} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			mustSync(t, dir, first)
			must(t, os.WriteFile(filepath.Join(dir, "notes.txt"), nil, 0o666))
			marked := 0
			for i, state := range statesDuring(t, dir, second) {
				switch names := visible(t, state); {
				case slices.Contains(names, markerName):
					marked++
				case !slices.Equal(names, first.names) && !slices.Equal(names, second.names):
					t.Errorf("step %d: a reader gets %v", i, names)
				}
				staged, _ := os.ReadDir(directory{path: state}.staged(""))
				if guard, _ := os.ReadFile(directory{path: state}.guard()); len(staged) > 0 && len(guard) == 0 {
					t.Errorf("step %d: staged files have no guard", i)
				}

				next := []fileSet{second, third}[i%2] // the table may have moved on
				mustSync(t, state, next)
				record, _ := os.ReadDir(filepath.Join(state, recordDir))
				if names := visible(t, state); !slices.Equal(names, next.names) || len(record) != len(names) {
					t.Errorf("step %d: the next run leaves %v, with the record %v", i, names, record)
				}
				_, err := os.Stat(filepath.Join(state, "notes.txt"))
				must(t, err)
			}
			if marked < 4 {
				t.Errorf("only %d steps had the marker", marked)
			}
		})
	}
}

func TestAFirstExportThatWasKilledNeedsNoSync(t *testing.T) {
	files := setWith("t", "a", "b")
	for i, state := range statesDuring(t, t.TempDir(), files) {
		if slices.Equal(visible(t, state), files.names) {
			continue
		}
		_, err := directory{path: state, progress: io.Discard}.update(t.Context(), files)
		if names := visible(t, state); err != nil || !slices.Equal(names, files.names) {
			t.Errorf("step %d: got %v, %v", i, names, err)
		}
	}
}

func TestAFirstExportDoesNotReadAsAnEmptyTable(t *testing.T) {
	files, failure := setWith("t", "a"), errors.New("no bytes")
	files.write = func(context.Context, string, io.Writer) error { return failure }

	empty := t.TempDir()
	if _, err := syncTo(t, empty, files); !errors.Is(err, failure) || !slices.Equal(visible(t, empty), []string{markerName}) {
		t.Errorf("in an empty directory: got %v, with %v", err, visible(t, empty))
	}

	parent := t.TempDir()
	d := directory{path: filepath.Join(parent, "new"), progress: io.Discard}
	d.beforeStep = func() {
		if _, err := os.Stat(d.path); err == nil && !slices.Equal(visible(t, d.path), []string{markerName}) {
			t.Errorf("a kill would leave a reader %v", visible(t, d.path))
		}
	}
	_, err := d.update(t.Context(), files)
	if left, _ := os.ReadDir(parent); !errors.Is(err, failure) || len(left) > 0 {
		t.Errorf("in a new directory: got %v, with %v", err, left)
	}
}

func TestSyncWritesOnlyNewFilesAndRemovesOnlyItsOwn(t *testing.T) {
	dir := t.TempDir()
	mustSync(t, dir, setWith("t", "a", "b"))
	must(t, os.WriteFile(filepath.Join(dir, "mine.parquet"), []byte("mine.parquet"), 0o666))
	done := mustSync(t, dir, setWith("t", "b", "c"))
	if names := visible(t, dir); done.written != 1 || done.removed != 1 || len(done.foreign) != 1 ||
		!slices.Equal(names, []string{"b.parquet", "c.parquet", "mine.parquet"}) {
		t.Errorf("got %+v, and %v", done, names)
	}
	// The name of a file that it has removed is no longer its own.
	must(t, os.WriteFile(filepath.Join(dir, "a.parquet"), []byte("a.parquet"), 0o666))
	if done := mustSync(t, dir, setWith("t", "b", "c")); done.written != 0 || done.removed != 0 {
		t.Errorf("got %+v", done)
	}
}

func TestSyncRefuses(t *testing.T) {
	for want, spoil := range map[string]func(dir string) error{
		"no record":   func(dir string) error { return os.RemoveAll(filepath.Join(dir, recordDir)) },
		"has changed": func(dir string) error { return os.Truncate(filepath.Join(dir, "a.parquet"), 1) },
		"in the way":  func(dir string) error { return os.WriteFile(filepath.Join(dir, "b.parquet"), nil, 0o666) },
		"another table": func(dir string) error {
			must(t, os.RemoveAll(dir))
			_, err := syncTo(t, dir, setWith("other", "a"))
			return err
		},
		"another export": func(dir string) error {
			unlock, err := lock(dir)
			t.Cleanup(unlock)
			return err
		},
	} {
		dir := t.TempDir()
		mustSync(t, dir, setWith("t", "a"))
		must(t, spoil(dir))
		_, err := syncTo(t, dir, setWith("t", "b"))
		if _, gone := os.Stat(filepath.Join(dir, "a.parquet")); gone != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q; got %v, and %v", want, err, gone)
		}
	}
}

func TestAFailedSyncLeavesTheEarlierExport(t *testing.T) {
	dir, files, failure := t.TempDir(), setWith("t", "b"), errors.New("no bytes")
	mustSync(t, dir, setWith("t", "a"))
	files.write = func(context.Context, string, io.Writer) error { return failure }
	_, err := syncTo(t, dir, files)
	record, _ := os.ReadDir(filepath.Join(dir, recordDir))
	if names := visible(t, dir); !errors.Is(err, failure) || !slices.Equal(names, []string{"a.parquet"}) || len(record) != 1 {
		t.Errorf("got %v, with %v and the record %v", err, names, record)
	}
}

func TestAFileThatAppearsMeanwhileIsNotReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.csv")
	_, err := publishFile(path, false, func(io.Writer) error { return os.WriteFile(path, []byte("mine"), 0o666) })
	entries, _ := os.ReadDir(filepath.Dir(path))
	if text, _ := os.ReadFile(path); err == nil || string(text) != "mine" || len(entries) != 1 {
		t.Errorf("got %v, with %q among %v", err, text, entries)
	}
}
