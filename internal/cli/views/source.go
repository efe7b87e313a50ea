package views

import (
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/serve/client"
	"github.com/bergfs/bergfs/internal/s3server"
	"github.com/bergfs/bergfs/snapshotfs"
	"github.com/bergfs/bergfs/storage"
)

// A tree is a mount or a server, as DuckDB will see it. Paths are as in [io/fs].
type tree interface {
	List(ctx context.Context, dir string) (dirs, files []string, err error)
	ReadEnd(ctx context.Context, file string, n int64) ([]byte, error)
}

// A source is what the user named.
type source struct {
	tree
	root   string   // as DuckDB spells it
	start  string   // the directory whose tables are wanted
	server *url.URL // nil for a mount
}

func open(ctx context.Context, typed string) (source, error) {
	if storage.Scheme(typed) == "" {
		return openMount(typed)
	}
	server, dir, err := client.ParseURL(typed)
	if err != nil {
		return source{}, err
	}
	c, err := client.New(server)
	if err != nil {
		return source{}, err
	}
	_, err = c.Status(ctx) // so that a wrong key or address does not pass for a broken table
	return source{c, "s3://" + s3server.Bucket, dir, server}, err
}

func openMount(typed string) (source, error) {
	dir, m, err := command.FindMount(typed)
	if err != nil {
		return source{}, err
	}
	if strings.Contains(m.Dir, `\`) || !utf8.ValidString(m.Dir) {
		return source{}, fault.Errorf("DuckDB cannot spell the mount point %s", m.Dir).
			WithRemedy("mount at a path that is UTF-8 and has no backslash")
	}
	if _, err := os.Stat(dir); err != nil {
		return source{}, err
	}
	start, err := filepath.Rel(m.Dir, dir)
	return source{tree: mountTree(m.Dir), root: m.Dir, start: start}, err
}

// A mountTree is a mount point.
type mountTree string

func (m mountTree) List(_ context.Context, dir string) (dirs, files []string, err error) {
	entries, err := os.ReadDir(filepath.Join(string(m), dir))
	if err == nil && slices.ContainsFunc(entries, func(e os.DirEntry) bool { return snapshotfs.IsPlaceholder(e.Name()) }) {
		err = errors.New("it cannot be listed")
	}
	if err != nil {
		return nil, nil, m.explain(dir, err)
	}
	for _, e := range entries {
		if e.IsDir() {
			dirs = append(dirs, e.Name())
		} else {
			files = append(files, e.Name())
		}
	}
	return dirs, files, nil
}

func (m mountTree) ReadEnd(_ context.Context, file string, n int64) ([]byte, error) {
	f, err := os.Open(filepath.Join(string(m), file))
	if err != nil {
		return nil, m.explain(file, err)
	}
	defer f.Close()
	end := make([]byte, n)
	info, err := f.Stat()
	if err == nil {
		_, err = f.ReadAt(end, info.Size()-n)
	}
	if err != nil {
		return nil, m.explain(file, err)
	}
	return end, nil
}

// explain replaces an error number by the latest cause that the mount has recorded
// for a path, or for a directory above it.
func (m mountTree) explain(name string, err error) error {
	name = strings.Replace(name, dataDir, recordedDataDir, 1)
	if status, statusErr := command.ReadStatus(string(m)); statusErr == nil {
		for _, p := range status.Errors {
			if p.Path == "." || strings.HasPrefix(name+"/", p.Path+"/") {
				return errors.New(p.Message)
			}
		}
	}
	return fault.Wrap(err).WithRemedy("`bergfs status` has the cause")
}
