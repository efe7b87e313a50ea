package browse

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/lookup"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/snapshotfs"
)

// LsCommand returns `bergfs ls`.
func LsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ls SOURCE [PATH]",
		Short: "List a directory of the tree",
		Long: `List a directory of the tree that a mount would show. With -l, a file that cannot
be read has the size ?. With -R, a directory that fails is reported, the rest is
listed, and the exit code is 1.

--explain counts the manifests, files and row groups that the path's where/
filters skip, and their stored bytes. Each level starts with what the one above
left. It reads the footer of every file that remains.

` + command.PathHelp,
		Example: `  bergfs ls ./warehouse
  bergfs ls -l ./warehouse db/orders/current
  bergfs ls -R ./warehouse/db/orders metadata
  bergfs ls --explain ./warehouse db/orders/current/where/region.eq.eu`,
	}
	var l lister
	cmd.Flags().BoolVarP(&l.long, "long", "l", false, "show mode, size in bytes, time in UTC, and link targets")
	cmd.Flags().BoolVarP(&l.recursive, "recursive", "R", false, "list everything below, one path a line")
	cmd.Flags().BoolVarP(&l.all, "all", "a", false, "include names that start with a dot")
	cmd.Flags().BoolVarP(&l.human, "human-readable", "h", false, "with -l, show sizes such as 1.5 MiB")
	cmd.Flags().Bool("help", false, "help for ls") // or cobra would want -h for it
	explaining := cmd.Flags().Bool("explain", false, "in place of names, show what the path's filters skip at each level")
	return takesPath(cmd, func(t lookup.Target) error {
		if *explaining {
			return explain(cmd.Context(), cmd.OutOrStdout(), t)
		}
		return l.run(cmd, t)
	})
}

// List prints the names in a target, as ls does without flags.
func List(cmd *cobra.Command, t lookup.Target) error { return new(lister).run(cmd, t) }

// A lister prints listings. Like ls(1), it reports a directory that fails and
// goes on with its neighbours.
type lister struct {
	long, human, recursive, all bool

	out    *bufio.Writer
	errOut io.Writer
	failed bool
}

func (l *lister) run(cmd *cobra.Command, t lookup.Target) error {
	l.out, l.errOut = bufio.NewWriter(cmd.OutOrStdout()), cmd.ErrOrStderr()
	if dir, ok := t.Node.(snapshotfs.Dir); ok {
		l.list(cmd.Context(), dir, t.Path, "")
	} else {
		l.print(cmd.Context(), t.Node, t.Path)
	}
	if err := l.out.Flush(); err != nil || !l.failed {
		return err
	}
	return command.ErrReported
}

// list prints the directory at base/below, with names relative to base.
func (l *lister) list(ctx context.Context, dir snapshotfs.Dir, base, below string) {
	entries, err := dir.List(ctx)
	if err != nil {
		l.fail(path.Join(base, below), err)
		return
	}
	for _, e := range entries {
		if strings.HasPrefix(e.Name, ".") && !l.all {
			continue
		}
		name := path.Join(below, e.Name)
		descend := l.recursive && e.Type == fs.ModeDir
		var node snapshotfs.Node
		if l.long || descend {
			if node, err = dir.Lookup(ctx, e.Name); err != nil {
				l.fail(path.Join(base, name), err)
				continue
			}
		}
		l.print(ctx, node, name)
		if child, ok := node.(snapshotfs.Dir); ok && descend {
			l.list(ctx, child, base, name)
		}
	}
}

func (l *lister) print(ctx context.Context, node snapshotfs.Node, name string) {
	if !l.long {
		output.Linef(l.out, "%s", name)
		return
	}
	attr := node.Stat(ctx)
	mode, size := attr.Mode.String(), strconv.FormatInt(attr.Size, 10)
	if l.human {
		size = output.Bytes(attr.Size)
	}
	if attr.Inexact {
		size = "?"
	}
	if link, ok := node.(snapshotfs.Link); ok {
		mode, name = "l"+mode[1:], fmt.Sprintf("%s -> %s", name, link.Target())
	}
	output.Linef(l.out, "%s %11s %s %s", mode, size, attr.ModTime.UTC().Format(time.DateTime), name)
}

func (l *lister) fail(name string, err error) {
	l.failed = true
	_ = l.out.Flush() // keeps the two streams in order; run reports its error
	output.Notef(l.errOut, "%v", lookup.WithPath(name, err))
}
