package s3server

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/bergfs/bergfs/snapshotfs"
)

// find returns the node at a path with no slash at either end. Unlike in the tree,
// ".", ".." and "//" mean nothing in a key, so that a file has no further names.
func (s *Server) find(ctx context.Context, name string) (snapshotfs.Node, error) {
	if !fs.ValidPath(name) || name == "." {
		return nil, fmt.Errorf("%s: %w", name, snapshotfs.ErrNoEntry)
	}
	return s.tree.Walk(ctx, name)
}

// findDir returns the directory of a prefix that is empty or ends with a slash.
func (s *Server) findDir(ctx context.Context, prefix string) (snapshotfs.Dir, error) {
	if prefix == "" {
		return s.tree.Root(), nil
	}
	n, err := s.find(ctx, strings.TrimSuffix(prefix, "/"))
	if err != nil {
		return nil, err
	}
	if dir, ok := n.(snapshotfs.Dir); ok {
		return dir, nil
	}
	return nil, fmt.Errorf("%s: %w", prefix, snapshotfs.ErrNoEntry)
}

// findFile returns the file that has a key.
func (s *Server) findFile(ctx context.Context, key string) (snapshotfs.File, error) {
	if prefix, name := path.Split(key); name == changesGuardName {
		if dir, err := s.findDir(ctx, prefix); err == nil && snapshotfs.KindOf(dir) == snapshotfs.KindChanges {
			return changesGuard{}, nil
		}
	}
	n, err := s.find(ctx, key)
	if err != nil {
		return nil, err
	}
	if file, ok := n.(snapshotfs.File); ok {
		return file, nil
	}
	return nil, noSuchKey.because(key+" is a directory", "read the keys that begin with "+key+"/")
}

// etag has the form that S3 gives an upload in parts, so that no client takes it for an MD5 to verify.
func etag(n snapshotfs.Node) string { return fmt.Sprintf(`"%016x-1"`, n.ID()) }

// exactAttr is Stat, but fails where that guesses.
func exactAttr(ctx context.Context, file snapshotfs.File) (snapshotfs.Attr, error) {
	attr := file.Stat(ctx)
	if !attr.Inexact {
		return attr, nil
	}
	o, err := file.Open(ctx) // meets the same failure, and tells it
	if err != nil {
		return attr, err
	}
	defer o.Close()
	attr.Size, attr.Inexact = o.Size(), false
	return attr, nil
}
