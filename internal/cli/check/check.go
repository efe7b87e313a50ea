// Package check is the command that finds a source's lost and damaged files. It
// chooses the tables and prints the reports, which internal/report/check makes.
package check

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs"
	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/catalog"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/lookup"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/internal/report/check"
	"github.com/bergfs/bergfs/internal/table"
	"github.com/bergfs/bergfs/snapshotfs"
)

// Command returns `bergfs check`.
func Command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check SOURCE [TABLE]",
		Short: "Find lost and damaged files, and the snapshots that they break",
		Long: `Verify that every file which a table's snapshots need exists and can be read, and
say which snapshots, branches and tags each bad one breaks. The command reads the
store and not the cache, 32 files at a time, and each file once. Its memory grows
by two hashes for each data file. It does not look for orphan files.

It reads manifest lists, manifests, deletion vectors and partition statistics
whole. Of Parquet, ORC and Puffin files it reads the footer. Of an Avro file it reads
the header, or everything if the size is not the recorded one. It compares the
statistics in manifests with Parquet's footers, and partition values with those
statistics and with the manifest list. With --pages it also decodes every row, under
each schema that the file is served with, verifies the checksums of pages, and gives
the warnings that reading each branch and tag would.

A bad file has one of these states:
  lost         it is not there
  unreadable   it is damaged, unsupported, forbidden or out of reach
  suspect      it can be read, but its size, rows or statistics are not the
               recorded ones, its partition values or deletes are in doubt, it
               lists a data file twice, or it is a guess at the current metadata

A suspect file is only a warning, and so are bad statistics and a bad delete file
that no longer applies to any data file. The exit code is 0 if nothing is broken,
and 1 if a snapshot, a ref or a table is. It is 2 for a mistake in the command line,
or if the source or a namespace cannot be listed.

With --json, the keys are:
  a table      table, ok, snapshots and files (counts), broken, errors, warnings
  broken       snapshot_ids (strings), branches, tags
  an error     the keys of broken, kind, path, state, message; so has a warning

TABLE is a table or a namespace, as db/orders or db.orders. Without it, every
table is checked.

` + command.MountHelp + command.SourceHelp,
		Example: `  bergfs check ./warehouse
  bergfs check prod db.orders --pages
  bergfs check prod --json | jq -r '.[].errors[].path'`,
		Args:        command.Positional("SOURCE", "[TABLE]"),
		Annotations: map[string]string{command.ExitsLikeDiff: ""},
	}
	flags := command.AddSourceFlags(cmd)
	pages := cmd.Flags().Bool("pages", false, "read and decode every page, and not only footers")
	asJSON := cmd.Flags().Bool("json", false, "print a JSON array, with an object for each table")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := flags.Settings(args[0])
		if err != nil {
			return err
		}
		run := &checkRun{cmd: cmd, asJSON: *asJSON, reports: []*check.Report{}}
		run.opts = check.Options{Pages: *pages, Progress: func(steps int64) (func(int64), func()) {
			bar := output.NewProgress(cmd.ErrOrStderr(), steps, humanize.Comma)
			return bar.Add, bar.Stop
		}}
		// The usual cache may still hold what the store has lost, so an empty one inside it is used.
		return s.WithCache(func(usual *cache.Cache) error {
			s.CacheDir, s.NoStore = filepath.Join(usual.Dir(), "check"), true
			if err := run.source(cmd.Context(), s, command.OptionalArg(args, 1)); err != nil {
				return err
			}
			return run.finish()
		})
	}
	return flags.AcceptMountPaths(command.TableArg)
}

// A checkRun checks tables one after another.
type checkRun struct {
	cmd     *cobra.Command
	asJSON  bool
	catalog catalog.Catalog
	opts    check.Options

	reports    []*check.Report
	incomplete bool // a namespace could not be listed
}

// source checks a TABLE as typed, or with none the whole source.
func (r *checkRun) source(ctx context.Context, s command.Settings, typed string) error {
	opts, err := s.Prepare()
	if err != nil {
		return err
	}
	c, err := bergfs.OpenCatalog(ctx, s.Source, opts)
	if err != nil {
		return err
	}
	defer c.Close()
	r.catalog, r.opts.Cache = c, c.Cache()

	// A source that is a single table is checked without a tree, which cannot be made if it is broken.
	if lookup.CleanPath(typed) == "." {
		if err := r.table(ctx, nil); !errors.Is(err, catalog.ErrNotFound) {
			return err
		}
	}
	tree, err := snapshotfs.New(ctx, c, snapshotfs.Options{Cache: c.Cache(), Refresh: snapshotfs.Forever})
	if err != nil {
		return err
	}
	defer tree.Close()
	defer func() { output.Warnings(r.cmd, command.TreeWarnings(tree)) }()
	found := lookup.Target{Path: ".", Node: tree.Root()}
	if lookup.CleanPath(typed) != "." {
		if found, err = lookup.TableOrNamespace(ctx, tree, typed); err != nil {
			return err
		}
	}
	if t := found.Table(ctx); t != nil {
		return r.table(ctx, t.Name)
	}
	err = lookup.Walker{
		Table: func(_ string, t *table.Table) error { return r.table(ctx, t.Name) },
		Unlisted: func(at string, err error) {
			r.incomplete = true
			output.Notef(r.cmd.ErrOrStderr(), "namespace %s is not checked: %v", at, err)
		},
		Missing: func(err error) { output.Notef(r.cmd.ErrOrStderr(), "warning: %v", err) },
	}.Walk(ctx, found)
	if err == nil && found.Path == "." && len(r.reports) == 0 && !r.incomplete {
		return errors.New("the source has no tables")
	}
	return err
}

func (r *checkRun) table(ctx context.Context, name []string) error {
	report, err := check.Table(ctx, r.catalog, name, r.opts)
	if err != nil {
		return err
	}
	if r.reports = append(r.reports, report); !r.asJSON {
		printReport(r.cmd.OutOrStdout(), report)
	}
	return nil
}

func (r *checkRun) finish() error {
	if r.asJSON {
		if err := output.JSON(r.cmd.OutOrStdout(), r.reports); err != nil {
			return err
		}
	}
	switch {
	case slices.ContainsFunc(r.reports, func(report *check.Report) bool { return !report.OK }):
		return command.ErrDifferent
	case r.incomplete:
		return command.ErrReported
	}
	return nil
}
