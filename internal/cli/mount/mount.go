// Package mount has the commands that make and tend FUSE mounts: mount, remount,
// unmount, status, warm and demo.
//
// The mount command vets its arguments and the mount point, and fills in a job.
// process.go runs that job until the mount is removed, either in the same process
// or in a background one that package daemon starts.
package mount

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/internal/cli/mount/daemon"
	"github.com/bergfs/bergfs/internal/cli/service"
)

// A mountJob is what the serving process needs to know.
type mountJob struct {
	Settings command.Settings
	Dir      string   // resolved
	MakeDir  bool     // if it is missing
	Revives  bool     // a dead mount is expected there
	Made     []string // the directories that were made for it, outermost first
	Access   access
	Service  service.Settings
}

// Command returns `bergfs mount`.
func Command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mount SOURCE DIR",
		Short: "Mount tables at a new or empty directory",
		Long: `Mount the tables of SOURCE at DIR, read-only and by default for you alone. The
command returns once DIR is usable, and a background process ('bergfs
mount-daemon' in ps) serves it until 'bergfs unmount DIR'. The type of the mount,
as in /etc/fstab, is fuse.bergfs.

DIR must be an empty directory that you can write to. If it is missing, mount
creates it, and removes it again on failure. It may not be a FUSE mount, lie
inside the source, or hold the source, the cache or the log. A dead bergfs mount
there is cleared first. A path with = in it gets a warning, because DuckDB takes a
key=value directory for a column.

With --foreground, the command itself serves the mount, and reports on
$NOTIFY_SOCKET when it is ready. SIGTERM, SIGINT and SIGHUP unmount and exit with
0. Readers may finish first: the mount stays until it has had no request for a
second, or for five if a file is open, and at most for 20 seconds. A second signal
ends that wait, and open files are then served for one more second.

` + command.SourceHelp,
		Example: `  bergfs mount prod /mnt/lake
  bergfs mount ./warehouse /mnt/lake
  bergfs mount https://catalog.example.com /mnt/lake --confine s3://lake/warehouse
  bergfs mount catalog.db ~/lake --refresh 1m
  bergfs mount warehouse/db/orders/metadata/v3.metadata.json ./orders -f`,
		Args: command.Positional("SOURCE", "DIR"),
		ValidArgsFunction: func(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return command.CompleteSource(typed)
			}
			return nil, cobra.ShellCompDirectiveFilterDirs
		},
	}
	job := mountJob{Access: defaultAccess()}
	flags := job.addFlags(cmd)
	start := addStartFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if err := start.prepare(cmd); err != nil {
			return err
		}
		if job.Settings, err = flags.Settings(args[0]); err != nil {
			return err
		}
		if err := checkOrder(cmd, job.Settings, args[1]); err != nil {
			return err
		}
		if job.Dir, err = command.ResolvePath(args[1]); err != nil {
			return err
		}
		// At boot, a missing mount point may be on a disk that is not mounted yet.
		job.MakeDir = !fromFstab(cmd)
		return start.run(cmd, job)
	}
	return cmd
}

// addFlags defines the flags that describe a mount.
func (job *mountJob) addFlags(cmd *cobra.Command) *command.SourceFlags {
	job.Access.addFlags(cmd)
	job.Service.AddFlags(cmd)
	return command.AddTreeFlags(cmd)
}

// startFlags say how mount and remount are run, and are no part of the mount.
type startFlags struct {
	foreground *bool
	options    *[]string
}

func addStartFlags(cmd *cobra.Command) startFlags {
	return startFlags{
		foreground: cmd.Flags().BoolP("foreground", "f", false, "stay in the foreground and log to standard error; Ctrl-C unmounts"),
		options:    cmd.Flags().StringArrayP("options", "o", nil, "set flags as /etc/fstab does, with a `LIST` such as allow_other,memory=2G"),
	}
}

// prepare comes before any other flag is read.
func (f startFlags) prepare(cmd *cobra.Command) error {
	if err := applyOptions(cmd, strings.Join(*f.options, ",")); err != nil {
		return err
	}
	return restoreHome()
}

func (f startFlags) run(cmd *cobra.Command, job mountJob) error {
	job.Access.warn(cmd.ErrOrStderr())
	if *f.foreground {
		return job.runInForeground(cmd)
	}
	return job.runInBackground(cmd)
}

func (job mountJob) runInBackground(cmd *cobra.Command) (err error) {
	defer func() { job.tidyAfter(err) }()
	release, err := job.claimMountPoint(cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	defer release()
	log, err := openLog(job.Dir)
	if err != nil {
		return err
	}
	warnings, err := daemon.Start([]string{daemonName, job.Dir}, job, log)
	if err != nil {
		// The setuid helper gives its reason on standard error, which is the log.
		for line := range strings.Lines(log.Recent()) {
			if strings.Contains(line, "fusermount") {
				err = fmt.Errorf("%w (%s)", err, strings.TrimSpace(line))
			}
		}
		return errors.Join(err, log.Finish())
	}
	output.Warnings(cmd, warnings)
	return log.Close()
}

func (job mountJob) runInForeground(cmd *cobra.Command) (err error) {
	supervisor, err := service.FindSupervisor()
	if err != nil {
		return err
	}
	defer func() { job.tidyAfter(err) }()
	release, err := job.claimMountPoint(cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	defer release()
	log, err := openLog(job.Dir)
	if err != nil {
		return err
	}
	source := job.Settings.PublicSource() // before the working directory changes
	logger := job.Service.Log.Logger(io.MultiWriter(log, cmd.ErrOrStderr()))
	err = job.serve(cmd.Context(), logger, func([]string) {
		job.Made = nil
		release()
		if err := supervisor.Ready(); err != nil {
			logger.Warn("cannot report readiness", "error", err)
		}
		if !job.Service.Log.JSON && supervisor == (service.Supervisor{}) { // a person is reading
			output.Notef(cmd.ErrOrStderr(), "%s is mounted at %s; Ctrl-C unmounts it", source, job.Dir)
		}
	})
	return errors.Join(err, log.Finish())
}
