package browse

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/lookup"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/internal/report/explorer"
)

// ExploreCommand returns `bergfs explore`.
func ExploreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explore SOURCE [TABLE] -o FILE",
		Short: "Write a table's explorer.html as one file to share",
		Long: `Write a page that shows a table's snapshots, manifests, files, schemas and
health. It is the explorer.html of a mount, as one file that needs no mount, no
server and no network. A large table is summarised, and the page says where.
What cannot be read is a warning, which the page shows too. FILE is replaced.

The file holds no rows, but it does hold partition values and each file's least
and greatest value of every column. For an encrypted table those, and the names of
its files, are left out unless you pass --include-values.

` + command.TableHelp,
		Example: `  bergfs explore ./warehouse db.orders -o orders.html
  bergfs explore s3://lake/db/orders -o - | gzip > orders.html.gz`,
		Args: command.Positional("SOURCE", "[TABLE]"),
	}
	flags := command.AddSourceFlags(cmd)
	typedOutput := cmd.Flags().StringP("output", "o", "", "the `FILE` to write, or - for standard output")
	includeValues := cmd.Flags().Bool("include-values", false, "write an encrypted table's bounds, partition values and file names in the clear")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		file, err := outputFile(*typedOutput)
		if err != nil {
			return err
		}
		s, err := flags.Settings(args[0])
		if err != nil {
			return err
		}
		return s.WithLake(cmd.Context(), func(lake *bergfs.Lake) error {
			t, err := lookup.Table(cmd.Context(), lake.Tree(), command.OptionalArg(args, 1))
			if err != nil {
				return err
			}
			var page bytes.Buffer // whole, so that a failure leaves an earlier file alone
			coverage, err := explorer.Of(t.Version, lake.Cache(), t.Name, t.Path).WriteBundle(cmd.Context(), &page, *includeValues)
			if err != nil {
				return err
			}
			output.Warnings(cmd, append(command.TreeWarnings(lake.Tree()), distinct(coverage.Failures)...))
			if file == "" {
				_, err = page.WriteTo(cmd.OutOrStdout())
			} else if err = os.WriteFile(file, page.Bytes(), 0o666); err == nil {
				output.Linef(cmd.OutOrStdout(), "Wrote %s", *typedOutput)
			}
			noteOmissions(cmd.ErrOrStderr(), coverage)
			return err
		})
	}
	return flags.AcceptMountPaths(command.TableArg)
}

// outputFile vets -o before any slow work. Standard output is "".
func outputFile(typed string) (string, error) {
	switch typed {
	case "":
		return "", errors.New("say where the page goes, as in -o table.html")
	case "-":
		return "", nil
	}
	file, err := command.ResolvePath(typed)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(file); err == nil && info.IsDir() || os.IsPathSeparator(typed[len(typed)-1]) {
		return "", fault.Errorf("-o %s names a directory", typed).WithRemedy("give a file, such as %s", filepath.Join(typed, "table.html"))
	}
	if _, err := os.Stat(filepath.Dir(file)); err != nil {
		return "", fault.Errorf("-o %s: %w", typed, err).WithRemedy("make that directory first")
	}
	return file, nil
}

// distinct drops repeats, since many snapshots can share one lost manifest.
func distinct(errs []error) []string {
	texts := make([]string, len(errs))
	for i, err := range errs {
		texts[i] = err.Error()
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

func noteOmissions(w io.Writer, c explorer.Coverage) {
	const remedy = "explorer.html in a mount has them all"
	if c.Withheld {
		output.Notef(w, "the table is encrypted, so the page leaves out bounds, partition values and the names of files; --include-values writes them in the clear")
	}
	switch {
	case c.Detailed < c.Snapshots:
		output.Notef(w, "to stay small, the page has manifests for %s of %s; %s", humanize.Comma(int64(c.Detailed)), output.Count(int64(c.Snapshots), "snapshot"), remedy)
	case !c.AllFiles:
		output.Notef(w, "to stay small, the page counts every file but lists only some; %s", remedy)
	}
}
