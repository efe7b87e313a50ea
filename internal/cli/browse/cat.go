package browse

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/terminal"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/lookup"
	"github.com/bergfs/bergfs/snapshotfs"
	"github.com/bergfs/bergfs/storage"
)

const copyBufferSize = 1 << 20

// CatCommand returns `bergfs cat`.
func CatCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cat SOURCE PATH",
		Short: "Print a file of the tree",
		Long: `Print a file of the tree that a mount would show, byte for byte. The command
refuses to print Parquet to a terminal.

` + command.PathHelp,
		Example: `  bergfs cat ./warehouse db/orders/metadata/log.json
  bergfs cat ./warehouse/db/orders metadata/table.json | jq .schemas`,
	}
	cmd.Args = command.Positional("SOURCE", "PATH")
	return takesPath(cmd, func(t lookup.Target) error { return cat(cmd.Context(), cmd.OutOrStdout(), t) })
}

func cat(ctx context.Context, w io.Writer, t lookup.Target) error {
	file, ok := t.Node.(snapshotfs.File)
	if !ok {
		return fault.Errorf("%s is a directory", t.Path).WithRemedy("`bergfs ls` lists it, and `bergfs rows` prints a table's rows")
	}
	if terminal.Is(w) && strings.HasSuffix(t.Path, ".parquet") {
		return fault.Errorf("%s is binary", t.Path).WithRemedy("redirect the output to a file, or print its rows with `bergfs rows`")
	}
	object, err := file.Open(ctx)
	if err != nil {
		return lookup.WithPath(t.Path, err)
	}
	defer object.Close()
	r := bufio.NewReaderSize(storage.Reader(ctx, object), copyBufferSize)
	if terminal.Is(w) {
		return copyEscaped(w, r)
	}
	// Wrapped, since io.Copy would hand the work to w and its small buffer.
	n, err := io.Copy(struct{ io.Writer }{w}, r)
	if err == nil && n < object.Size() {
		err = io.ErrUnexpectedEOF
	}
	return lookup.WithPath(t.Path, err)
}

func copyEscaped(w io.Writer, r *bufio.Reader) error {
	for {
		line, readErr := r.ReadString('\n')
		if _, err := io.WriteString(w, terminal.EscapeLines(line)); err != nil || errors.Is(readErr, io.EOF) {
			return err
		}
		if readErr != nil {
			return readErr
		}
	}
}
