package mount

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/parallel"
	"github.com/bergfs/bergfs/internal/base/terminal"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/output"
)

// warmWorkers is how many files are read at once. They mostly wait for storage.
const warmWorkers = 8

const warmBufferSize = 1 << 20

// WarmCommand returns `bergfs warm`.
func WarmCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "warm DIR",
		Short: "Fill the cache for a directory in a mount",
		Long: `Read every Parquet file in and below DIR, a directory in a mount, so that later
queries need not wait for storage. A table stands for its current rows, and a
namespace for its tables. The command stops at the first file that fails.

Progress goes to standard error, in the sizes of the served files, which can be
larger than what is fetched. Only as much as the mount's --cache-size is kept.
What is still in memory is not fetched again, so after 'bergfs cache clear',
unmount and mount before you warm.`,
		Example: `  bergfs warm /mnt/lake/db/orders
  bergfs warm /mnt/lake/db/orders/branches/audit
  bergfs warm /mnt/lake/db`,
		Args: command.Positional("DIR"),
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return nil, cobra.ShellCompDirectiveFilterDirs
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, m, err := command.FindMount(args[0])
			if err != nil {
				return err
			}
			if err = warm(cmd, dir); errors.Is(err, syscall.EIO) {
				return fault.Wrap(err).WithRemedy("`bergfs status %s` gives the cause", terminal.Quote(m.Dir))
			}
			return err
		},
	}
}

func warm(cmd *cobra.Command, dir string) error {
	set := warmSet{seen: map[uint64]bool{}}
	if err := set.add(dir); err != nil {
		return err
	}
	if len(set.paths) == 0 {
		return fault.Errorf("%s has no Parquet files", dir).WithRemedy("give a namespace, a table, a branch, a tag or a snapshot")
	}
	bar := output.NewProgress(cmd.ErrOrStderr(), set.bytes, output.Bytes)
	err := parallel.For(cmd.Context(), len(set.paths), warmWorkers, func(ctx context.Context, i int) error {
		return readThrough(ctx, set.paths[i], bar)
	})
	bar.Stop()
	if err == nil {
		output.Linef(cmd.OutOrStdout(), "Read %s (%s)", output.Count(int64(len(set.paths)), "file"), output.Bytes(set.bytes))
	}
	return err
}

// A warmSet is the files to read, each once however many snapshots show it.
type warmSet struct {
	paths []string
	bytes int64
	seen  map[uint64]bool // by inode
}

func (s *warmSet) add(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		inode := info.Sys().(*syscall.Stat_t).Ino
		if strings.HasSuffix(path, ".parquet") && !s.seen[inode] {
			s.seen[inode] = true
			s.paths, s.bytes = append(s.paths, path), s.bytes+info.Size()
		}
		return nil
	}
	if command.IsMountedTable(path) {
		return s.add(filepath.Join(path, "current"))
	}
	children, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, child := range children {
		if strings.HasPrefix(child.Name(), ".") { // guards and the status
			continue
		}
		if err := s.add(filepath.Join(path, child.Name())); err != nil {
			return err
		}
	}
	return nil
}

func readThrough(ctx context.Context, path string, bar *output.Progress) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	buf := make([]byte, min(info.Size()+1, warmBufferSize))
	for ctx.Err() == nil {
		n, err := f.Read(buf)
		bar.Add(int64(n))
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return ctx.Err()
}
