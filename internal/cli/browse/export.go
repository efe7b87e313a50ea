package browse

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/parallel"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/lookup"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/snapshotfs"
	"github.com/bergfs/bergfs/storage"
)

// ExportCommand returns `bergfs export`.
func ExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export SOURCE PATH DIR",
		Short: "Copy a table, branch, tag or snapshot as compact Parquet",
		Long: `Write the live rows of a branch, a tag, a snapshot, a where/ directory or a side
of changes/ to DIR, as ordinary compressed Parquet files. A table stands for its
current rows. DIR is created, or must be empty. The files get their names only
when all are complete. The rows of an encrypted table are written as plaintext.

` + command.PathHelp,
		Example: `  bergfs export ./warehouse db/orders ./orders
  bergfs export ./warehouse/db/orders branches/audit ./audit
  bergfs export ./warehouse db/orders/changes/launch..main/removed ./recovered
  bergfs export ./warehouse/db/orders . ./orders`,
		Args: command.Positional("SOURCE", "PATH", "DIR"),
	}
	flags := command.AddSourceFlags(cmd)
	flags.Values.Layout, flags.Values.NoStore = snapshotfs.Compact, true
	flags.AddPlainTypes()
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) == 2 {
			return nil, cobra.ShellCompDirectiveFilterDirs
		}
		return command.CompleteTreePath(flags)(cmd, args, typed)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		to, err := command.ResolvePath(args[2])
		if err != nil {
			return err
		}
		if err := checkVacant(to); err != nil {
			return err
		}
		return withTarget(cmd, flags, args, func(t lookup.Target) error { return export(cmd, t, to) })
	}
	return cmd
}

func checkVacant(dir string) error {
	children, err := os.ReadDir(dir)
	switch {
	case len(children) > 0:
		return fault.Errorf("%s is not empty (it holds %s)", dir, children[0].Name()).WithRemedy("choose an empty or a new directory")
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return fault.Wrap(err).WithRemedy("choose an empty or a new directory")
	}
	return nil
}

func export(cmd *cobra.Command, t lookup.Target, to string) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	reader, err := lookup.Rows(ctx, t)
	if err != nil {
		return err
	}
	from, ok := reader.(snapshotfs.DataDir)
	if !ok {
		return fault.Errorf("%s is one file", t.Path).WithRemedy("give its directory, or copy it with `bergfs cat --layout compact`")
	}
	entries, err := from.List(ctx)
	if err != nil {
		return lookup.WithPath(t.Path, err)
	}

	// A reader would take a part of the files for the whole table, so all are staged first.
	if err := os.MkdirAll(to, 0o777); err != nil {
		return fault.Wrap(err).WithRemedy("choose a directory that you may write to")
	}
	staging, err := os.MkdirTemp(to, ".incomplete-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging) //nolint:errcheck // what stays is hidden, and holds no *.parquet
	staged := func(i int) string { return filepath.Join(staging, strconv.Itoa(i)) }

	var bytes atomic.Int64
	bar := output.NewProgress(cmd.ErrOrStderr(), int64(len(entries)), func(n int64) string { return output.Count(n, "file") })
	workers := 2 * parallel.Processors() // half of them may be waiting for storage
	err = parallel.For(ctx, len(entries), workers, func(ctx context.Context, i int) error {
		n, err := exportFile(ctx, from, entries[i].Name, staged(i))
		bytes.Add(n)
		bar.Add(1)
		return lookup.WithPath(path.Join(t.Path, entries[i].Name), err)
	})
	bar.Stop()
	if ctx.Err() != nil {
		return fault.Errorf("interrupted").WithRemedy("nothing was exported")
	}
	if err != nil {
		return err
	}
	for i, e := range entries {
		if err := os.Rename(staged(i), filepath.Join(to, e.Name)); err != nil {
			return fault.Wrap(err).WithRemedy("%s is incomplete", to)
		}
	}
	output.Linef(cmd.OutOrStdout(), "Wrote %s (%s) to %s", output.Count(int64(len(entries)), "file"), output.Bytes(bytes.Load()), to)
	return nil
}

func exportFile(ctx context.Context, dir snapshotfs.Dir, name, to string) (int64, error) {
	node, err := dir.Lookup(ctx, name)
	if err != nil {
		return 0, err
	}
	object, err := node.(snapshotfs.File).Open(ctx) // a data directory holds only files
	if err != nil {
		return 0, err
	}
	defer object.Close()
	f, err := os.Create(to)
	if err != nil {
		return 0, err
	}
	// Wrapped, since io.CopyBuffer would hand the work to f and its small buffer.
	n, err := io.CopyBuffer(struct{ io.Writer }{f}, storage.Reader(ctx, object), make([]byte, copyBufferSize))
	if err == nil {
		err = f.Sync() // or a power cut could leave a part under the final name
	}
	return n, errors.Join(err, f.Close())
}
