package mount

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/fusefs"
	"github.com/bergfs/bergfs/internal/base/terminal"
	"github.com/bergfs/bergfs/internal/catalog/source"
	"github.com/bergfs/bergfs/internal/cli/browse"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/duckdb"
	"github.com/bergfs/bergfs/internal/cli/command/lookup"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/internal/cli/command/state"
	"github.com/bergfs/bergfs/internal/cli/service"
	"github.com/bergfs/bergfs/snapshotfs"
	"github.com/bergfs/bergfs/testdata"
)

const (
	defaultDemoDir = "bergfs-demo"
	demoFilter     = "current/where/region.eq.apac"
)

// DemoCommand returns `bergfs demo`.
func DemoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo [DIR]",
		Short: "Mount the built-in sample warehouse",
		Long: `Unpack a small sample warehouse beside the logs, mount it at DIR, and suggest what
to try. DIR is ./` + defaultDemoDir + ` by default, and is created if need be. A second run
prints the suggestions again. Without FUSE, the command says how to get it, lists
the same tree, and prints the command that serves it.`,
		Example:           "  bergfs demo\n  bergfs demo /tmp/lake",
		Args:              command.Positional("[DIR]"),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	flags := command.AddTreeFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dir, err := command.ResolvePath(cmp.Or(command.OptionalArg(args, 0), defaultDemoDir))
		if err != nil {
			return err
		}
		warehouse, err := unpackSample()
		if err != nil {
			return err
		}
		s, err := flags.Settings(warehouse)
		if err != nil {
			return err
		}
		if err := fusefs.Available(); err != nil {
			output.Notef(cmd.ErrOrStderr(), "%v", err)
			return demoWithoutFUSE(cmd, s)
		}
		return demo(cmd, mountJob{Settings: s, Dir: dir, MakeDir: true, Access: defaultAccess(), Service: service.Settings{Log: service.LogSettings{Level: service.DefaultLogLevel}}})
	}
	return cmd
}

func demo(cmd *cobra.Command, job mountJob) error {
	m, err := mountAt(job.Dir)
	if err != nil {
		return err
	}
	w, warehouse := cmd.OutOrStdout(), job.Settings.Source
	if src, ours := fusefs.Recognize(m.Type, m.Source); ours && src == warehouse && inspect(m).State == stateServing {
		output.Linef(w, "The sample warehouse is already mounted at %s.", job.Dir)
	} else {
		if err := job.runInBackground(cmd); err != nil {
			return err
		}
		output.Linef(w, "The sample warehouse is mounted at %s.", job.Dir)
	}

	orders := shortPath(job.Dir) + "/db/orders"
	suggest(w, "See a table and its current files", "ls", "-l", orders, orders+"/current/")
	suggest(w, "Query it with anything that reads Parquet; deletes are already applied",
		"duckdb", "-c", "SELECT region, count(*), sum(amount) FROM "+duckdb.ParquetFiles(orders+"/current")+" GROUP BY region")
	suggest(w, "Or print rows with nothing else installed", os.Args[0], "rows", orders, "--limit", "5")
	suggest(w, "Filter by path; the directory holds only the matching rows", "ls", orders+"/"+demoFilter)
	suggestQuestions(w, orders)
	fmt.Fprintln(w)
	output.Linef(w, "To see the table's insides, open %s in a browser.", terminal.Quote(orders+"/explorer.html"))
	suggest(w, "When you are done", os.Args[0], "unmount", shortPath(job.Dir))
	return nil
}

func demoWithoutFUSE(cmd *cobra.Command, s command.Settings) error {
	return s.WithTree(cmd.Context(), func(tree *snapshotfs.Tree) error {
		w := cmd.OutOrStdout()
		output.Linef(w, "Nothing is mounted, but ls, cat and rows show the same tree without FUSE.")
		for _, name := range []string{"db", "db/orders", "db/orders/current"} {
			node, err := tree.Walk(cmd.Context(), name)
			if err != nil {
				return err
			}
			fmt.Fprintf(w, "\n$ %s\n", shellCommand(os.Args[0], "ls", s.Source, name))
			if err := browse.List(cmd, lookup.Target{Tree: tree, Path: name, Node: node}); err != nil {
				return err
			}
		}
		suggest(w, "Print rows; deletes are already applied", os.Args[0], "rows", s.Source, "db/orders", "--limit", "5")
		suggest(w, "Filter by path", os.Args[0], "rows", s.Source, "db/orders/"+demoFilter)
		suggestQuestions(w, s.Source, "db.orders")
		suggest(w, "Serve it to DuckDB, pandas and Polars, as an S3 bucket", os.Args[0], "serve", s.Source)
		return nil
	})
}

// suggestQuestions takes the arguments that name the table of orders.
func suggestQuestions(w io.Writer, table ...string) {
	ask := func(purpose, name string, args ...string) {
		suggest(w, purpose, slices.Concat([]string{os.Args[0], name}, table, args)...)
	}
	ask("See what the table is", "info")
	ask("Read the table's history", "log")
	ask("See which rows have changed since the tag launch", "diff", "launch..main", "--key", "order_id")
}

func suggest(w io.Writer, purpose string, words ...string) {
	fmt.Fprintf(w, "\n%s:\n  %s\n", purpose, shellCommand(words...))
}

func shellCommand(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = terminal.Quote(word)
	}
	return strings.Join(quoted, " ")
}

// shortPath spells a path below the working directory from there, with ./ only if
// it could pass for a flag, a home, a URL or a catalog.
func shortPath(path string) string {
	if wd, err := command.ResolvePath("."); err == nil {
		if rest, ok := strings.CutPrefix(path, wd+"/"); ok && rest != "" {
			if strings.ContainsAny(rest[:1], "-~") || strings.Contains(rest, ":") || source.IsName(rest) {
				return "./" + rest
			}
			return rest
		}
	}
	return path
}

// unpackSample returns a directory that holds the sample warehouse. Its name
// follows its content, so another version of bergfs leaves it alone.
func unpackSample() (string, error) {
	stateDir, err := state.Dir()
	if err != nil {
		return "", err
	}
	want, err := digest(testdata.Warehouse())
	if err != nil {
		return "", err
	}
	dir := filepath.Join(stateDir, "sample-"+want[:8])
	if got, err := digest(os.DirFS(dir)); err == nil && got == want {
		return dir, nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	return dir, testdata.Unpack(dir)
}

func digest(fsys fs.FS) (string, error) {
	h := sha256.New()
	err := fs.WalkDir(fsys, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		data, err := fs.ReadFile(fsys, name)
		fmt.Fprintf(h, "%q %x\n", name, sha256.Sum256(data))
		return err
	})
	return fmt.Sprintf("%x", h.Sum(nil)), err
}
