package mount

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/fusefs"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/terminal"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/mounttable"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/internal/cli/mount/daemon"
	"github.com/bergfs/bergfs/internal/cli/mount/record"
)

// exitTimeout is how long unmount waits for the serving process to end.
const exitTimeout = 5 * time.Second

// UnmountCommand returns `bergfs unmount`.
func UnmountCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "unmount DIR",
		Aliases: []string{"umount"},
		Short:   "Remove a mount, also one whose process has died",
		Long: `Remove the bergfs mount at DIR, and wait for its process to end. This also
clears a dead mount, which answers "Transport endpoint is not connected". It
refuses anything but a bergfs mount point.`,
		Example:           "  bergfs unmount /mnt/lake",
		Args:              command.Positional("DIR"),
		ValidArgsFunction: completeMounts,
	}
	lazy := cmd.Flags().BoolP("lazy", "l", false, "remove it even if it is in use; open files work until they are closed")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dir, m, err := command.FindMount(args[0])
		if err != nil {
			return err
		}
		if dir != m.Dir {
			return fault.Errorf("%s is inside a mount", dir).WithRemedy("to remove that, run `bergfs unmount %s`", terminal.Quote(m.Dir))
		}
		if *lazy {
			err = fusefs.Detach(dir)
		} else {
			err = unmount(cmd, m)
		}
		if err != nil || command.InMount(dir) { // a new mount has a new record
			return err
		}
		return record.Remove(dir) // as its process does, unless that is dead
	}
	return cmd
}

func unmount(cmd *cobra.Command, m mounttable.Mount) error {
	report := inspect(m)
	if report.State == stateDead {
		return fusefs.Detach(m.Dir) // its open files have stopped working already
	}
	if report.State == stateStuck {
		return fault.Errorf("the mount at %s does not answer", m.Dir).
			WithRemedy("`bergfs unmount --lazy %s` removes it anyway", terminal.Quote(m.Dir))
	}
	err := fusefs.Unmount(m.Dir)
	if errors.Is(err, fusefs.ErrBusy) {
		return fault.Wrap(err).WithRemedy("cd out of it and close its files (`fuser -vm %s` lists who has them), or run `bergfs unmount --lazy %[1]s`",
			terminal.Quote(m.Dir))
	}
	if err != nil {
		return err
	}
	if report.Status != nil && !daemon.WaitExit(report.PID, exitTimeout) {
		output.Notef(cmd.ErrOrStderr(), "unmounted, but process %d still runs; it ends when no bind mount or container uses the mount", report.PID)
	}
	return nil
}
