// Package export has `bergfs export`, which writes rows to one file or to a directory of Parquet files.
package export

import (
	"context"
	"io"
	"os"
	"os/signal"
	"path"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/lookup"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/internal/cli/command/query"
	"github.com/bergfs/bergfs/internal/cli/command/where"
	"github.com/bergfs/bergfs/internal/resolve"
	"github.com/bergfs/bergfs/internal/table"
	"github.com/bergfs/bergfs/snapshotfs"
	"github.com/bergfs/bergfs/storage"
)

// Command returns `bergfs export`.
func Command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export SOURCE PATH OUT",
		Short: "Copy a table, branch, tag or snapshot to a file or a directory",
		Long: `Write the live rows of a branch, a tag, a snapshot, a where/ directory or a side
of changes/ to OUT. A table stands for its current rows, and is . if it is the
SOURCE. The rows of an encrypted table are written as plaintext. The command adds
nothing to the cache, whose directory needs room only for the few files being
rewritten.

The name of OUT, in any letter case, says what is written:
  DIR/, a directory, no suffix   compressed Parquet files, as in --layout compact
  .parquet                       one compressed file, in row groups of up to
                                 96 MiB before compression
  .csv, .jsonl, .ndjson          what 'bergfs rows' prints
  .arrow, .feather               an Arrow IPC file; .arrows gets the stream
  -                              standard output
  any other suffix               an error, unless you pass --format

A single file gets its name only when it is complete, and keeps its permissions
with --overwrite. After kill -9, remove the hidden .incomplete-* file beside it.
If CSV or JSON lines on standard output fail part way, they end in two malformed
lines that start with INCOMPLETE, so that readers refuse them. A killed process
cannot write those, and 'bergfs rows' never does, so check the exit code.

A directory must be new or empty, unless you pass --sync. That writes only the
files that are new or that another --where or --columns changes, and removes only
those that an export of the same table wrote. It knows them from the hidden
directory .bergfs-export, so keep that, and in DuckDB read DIR/*.parquet and not
DIR/**. Your own files stay, with a warning if they are Parquet. It refuses a
directory with another table's export, with an exported file whose size has
changed, or with Parquet files and no record.

New files are written out of sight, so an error or Ctrl-C leaves the earlier
export as it was. While they are swapped in, the directory holds
INCOMPLETE-run-bergfs-export-again.parquet, which makes readers fail. A first
export has that file from the start; if it fails, a directory that it made is
removed, and any other keeps the file. If the process is killed, run it again.
During an export, Polars can read DIR/*.parquet but not DIR/, and a second export
to the same directory fails at once.

` + where.Help + "\n\n" + command.PathHelp,
		Example: `  bergfs export ./warehouse db/orders orders.parquet
  bergfs export ./warehouse db/orders ./orders/ --sync
  bergfs export ./warehouse db/orders eu.csv --where "region = 'eu'" --columns order_id,amount
  bergfs export ./warehouse/db/orders branches/audit audit.csv
  bergfs export ./warehouse db/orders/changes/launch..main/removed ./recovered
  bergfs export ./warehouse/db/orders . - --format jsonl | gzip > orders.jsonl.gz`,
		Args: command.Positional("SOURCE", "PATH", "OUT"),
	}
	targets := addTargetFlags(cmd)
	narrow := query.AddFlags(cmd, "write")
	flags := command.AddSourceFlags(cmd)
	flags.Values.Layout, flags.Values.NoStore = snapshotfs.Compact, true
	flags.AddPlainTypes()
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		to, err := targets.parse(args[2])
		if err != nil {
			return err
		}
		return flags.WithTree(args[0], func(tree *snapshotfs.Tree) error {
			from, err := lookup.Path(cmd.Context(), tree, args[1])
			if err != nil {
				return err
			}
			if _, isFile := from.Node.(snapshotfs.DataFile); isFile && to.kind == toDirectory {
				return fault.Errorf("%s is one file", from.Path).WithRemedy("give its directory, or export it to a name that ends in .parquet")
			}
			rows, err := narrow.Select(cmd.Context(), from)
			if err != nil && to.kind == toStdout {
				to.encoding.MarkIncomplete(cmd.OutOrStdout())
			}
			if err != nil {
				return err
			}
			return job{cmd, from.Path, rows, to}.run(cmd.Context())
		})
	}
	return flags.AcceptMountPaths(command.PathAndOut)
}

type job struct {
	cmd  *cobra.Command
	path string // of rows, in the tree
	rows table.Selection
	to   target
}

func (j job) run(ctx context.Context) error {
	if j.to.kind == toStdout {
		return j.toStdout(ctx)
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	write := j.toFile
	if j.to.kind == toDirectory {
		write = j.toDirectory
	}
	err := write(ctx)
	if err != nil && ctx.Err() != nil {
		return fault.Errorf("interrupted").WithRemedy("nothing was exported")
	}
	return err
}

func (j job) encode(ctx context.Context, w io.Writer) error {
	return lookup.WithPath(j.path, j.to.encoding.Write(ctx, w, j.rows, command.NoLimit))
}

func (j job) toStdout(ctx context.Context) error {
	err := j.encode(ctx, j.cmd.OutOrStdout())
	if err != nil {
		j.to.encoding.MarkIncomplete(j.cmd.OutOrStdout())
	}
	return err
}

func (j job) toFile(ctx context.Context) error {
	size, err := publishFile(j.to.path, j.to.overwrite, func(w io.Writer) error { return j.encode(ctx, w) })
	if err == nil {
		output.Linef(j.cmd.OutOrStdout(), "Wrote %s to %s", output.Bytes(size), j.to.path)
	}
	return err
}

func (j job) toDirectory(ctx context.Context) error {
	files, err := j.listFiles(ctx)
	if err != nil {
		return lookup.WithPath(j.path, err)
	}
	d := directory{path: j.to.path, sync: j.to.sync, progress: j.cmd.ErrOrStderr()}
	done, err := d.update(ctx, files)
	if err != nil {
		return err
	}
	for _, name := range done.foreign[:min(len(done.foreign), 1)] {
		output.Notef(j.cmd.ErrOrStderr(), "warning: readers of %s also get the rows of %s that no export wrote, such as %s",
			d.path, output.Count(int64(len(done.foreign)), "Parquet file"), name)
	}
	line := "Wrote " + output.Count(int64(done.written), "file") + " (" + output.Bytes(done.bytes) + ") to " + d.path
	if d.sync {
		output.Linef(j.cmd.OutOrStdout(), "%s, kept %d and removed %d", line, len(files.names)-done.written, done.removed)
	} else {
		output.Linef(j.cmd.OutOrStdout(), "%s", line)
	}
	return nil
}

// listFiles names the files as the tree does, by all that shapes their bytes. So --sync replaces
// those that other flags would change.
func (j job) listFiles(ctx context.Context) (fileSet, error) {
	view, err := j.rows.View(ctx)
	if err != nil {
		return fileSet{}, j.rows.Fail(ctx, err)
	}
	l, err := table.NewListing(ctx, &iceberg.Plan{Tasks: j.rows.Tasks}, view.ID)
	if err != nil {
		return fileSet{}, err
	}
	files := fileSet{table: view.TableIdentity(), write: func(ctx context.Context, name string, w io.Writer) error {
		i, _ := l.Find(name)
		if err := copyFile(ctx, w, view, l.Tasks[i]); err != nil {
			return lookup.WithPath(path.Join(j.path, name), j.rows.Fail(ctx, table.WithRemedy(err)))
		}
		return nil
	}}
	for _, f := range l.Files {
		files.names = append(files.names, f.Name)
	}
	return files, nil
}

func copyFile(ctx context.Context, w io.Writer, view *resolve.View, task iceberg.Task) error {
	object, err := view.Open(ctx, task)
	if err != nil {
		return err
	}
	defer object.Close()
	// Wrapped, since io.CopyBuffer would hand the work to w and its small buffer.
	n, err := io.CopyBuffer(struct{ io.Writer }{w}, storage.Reader(ctx, object), make([]byte, 1<<20))
	if err == nil && n < object.Size() {
		return io.ErrUnexpectedEOF
	}
	return err
}
