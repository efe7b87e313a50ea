// Package cli is the bergfs command line. It assembles the commands, runs the one
// that was asked for, and turns its error into a message and an exit code.
//
//	command   what the commands share: arguments, flags, opening a source, output
//	mount     mount, remount, unmount, status, warm and demo
//	serve     serve, and how other commands reach a server
//	service   what mount and serve share: the log, metrics and signals
//	browse    ls, cat, rows and explore
//	info, log, diff, export, check, cache, views   the commands of those names
//	manpage   the man pages, made from the commands' help
//
// To add a command, write a function that returns its [cobra.Command], in a folder
// of its own or of its family, and list it in commands.go. Package log is a short
// model. Test it with a script in cmd/bergfs/testdata/script.
package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/option"
	"github.com/bergfs/bergfs/internal/base/terminal"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/internal/cli/mount"
)

const (
	exitFailure = 1
	exitUsage   = 2

	// The codes of diff(1), for a command annotated with [command.ExitsLikeDiff].
	exitDifferent = 1
	exitTrouble   = 2
)

// Main runs the command line in [os.Args], and returns the exit code.
func Main() int {
	hideSecrets()
	option.Spellings = flagSpellings
	args, byHelper := mount.FromMountHelper(os.Args[1:])
	if byHelper {
		_ = os.Unsetenv("HOME") // the helper makes it /root, whoever mounts
	}
	root := rootCommand()
	root.SetArgs(args)
	parsed := false // until then, every error is cobra's, about the command line
	root.PersistentPreRun = func(*cobra.Command, []string) { parsed = true }

	cmd, err := root.ExecuteC()
	failure := exitFailure
	if _, ok := cmd.Annotations[command.ExitsLikeDiff]; ok {
		failure = exitTrouble
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, command.ErrDifferent):
		return exitDifferent
	case errors.Is(err, command.ErrReported), errors.Is(err, syscall.EPIPE):
		return failure
	case !parsed, errors.Is(err, command.ErrUsage):
		message := terminal.EscapeLines(strings.TrimSpace(err.Error()))
		fmt.Fprintf(os.Stderr, "bergfs: %s\nRun '%s --help' for usage.\n", message, cmd.CommandPath())
		return exitUsage
	}
	output.Notef(os.Stderr, "%v", command.PointToRemount(err))
	if panicked, ok := errors.AsType[*fault.Panic](err); ok {
		fmt.Fprint(os.Stderr, panicked.Stack)
	}
	return failure
}

// flagSpellings gives the flag for each option that the library names in a remedy.
var flagSpellings = map[option.Name]string{
	option.CacheDir:   "--cache-dir",
	option.Compact:    "--layout compact",
	option.Confine:    "--confine",
	option.Memory:     "--memory",
	option.Properties: "--property",
	option.Refresh:    "--refresh",
	option.Relocate:   "--relocate OLD=NEW",
}
