// Package browse has the commands that read the tree without a mount: ls, cat,
// rows and explore.
package browse

import (
	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/lookup"
	"github.com/bergfs/bergfs/snapshotfs"
)

// takesPath gives cmd the arguments SOURCE [PATH] and the tree's flags, and has it call use.
func takesPath(cmd *cobra.Command, use func(lookup.Target) error) *cobra.Command {
	flags := command.AddTreeFlags(cmd)
	if cmd.Args == nil {
		cmd.Args = command.Positional("SOURCE", "[PATH]")
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return flags.WithTree(args[0], func(tree *snapshotfs.Tree) error {
			t, err := lookup.Path(cmd.Context(), tree, command.OptionalArg(args, 1))
			if err != nil {
				return err
			}
			return use(t)
		})
	}
	return flags.AcceptMountPaths(command.PathArg)
}
