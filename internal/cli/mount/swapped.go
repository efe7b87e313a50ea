package mount

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/terminal"
	"github.com/bergfs/bergfs/internal/catalog/source"
	"github.com/bergfs/bergfs/internal/cli/command"
)

// checkOrder refuses `mount DIR SOURCE`: a first argument that cannot hold tables,
// before a second that is no place for a mount or is a catalog's name.
func checkOrder(cmd *cobra.Command, s command.Settings, second string) error {
	first := s.Source
	path, isLocal := source.LocalPath(first, s.Properties)
	if !isLocal || source.IsName(first) || !isVacant(path) || !looksLikeSource(second) {
		return nil
	}
	if _, isLocal := source.LocalPath(second, nil); !isLocal {
		second = source.Public(second, nil)
	}
	swapped := fault.Errorf("%s holds no tables, so SOURCE and DIR seem to be swapped", first)
	if fromFstab(cmd) {
		return command.Usage(swapped.WithRemedy("a line of /etc/fstab starts with the source, and the mount point follows"))
	}
	rest := ""
	if cmd.Flags().NFlag() > 0 {
		rest = " with the same flags" // not repeated: they may hold secrets
	}
	return command.Usage(swapped.WithRemedy("run `bergfs mount %s %s`%s", terminal.Quote(second), terminal.Quote(first), rest))
}

func looksLikeSource(typed string) bool {
	if strings.Contains(typed, "://") {
		return true
	}
	path, err := command.ResolvePath(typed)
	if _, missing := os.Lstat(path); errors.Is(missing, fs.ErrNotExist) {
		return source.IsName(typed)
	}
	return err == nil && !isVacant(path)
}

// isVacant reports whether a resolved path looks meant for a mount: it is missing,
// empty, or has a mount of ours already.
func isVacant(path string) bool {
	if _, m, err := command.FindMount(path); err == nil {
		return m.Dir == path
	}
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return errors.Is(err, fs.ErrNotExist)
	}
	dir, err := os.Open(path)
	if err != nil {
		return false
	}
	defer dir.Close()
	_, err = dir.Readdirnames(1)
	return errors.Is(err, io.EOF)
}
