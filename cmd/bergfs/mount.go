package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/fusefs"
	"github.com/bergfs/bergfs/internal/daemon"
	"github.com/bergfs/bergfs/internal/monitor"
	"github.com/bergfs/bergfs/internal/mounttable"
	"github.com/bergfs/bergfs/snapshotfs"
)

// drainTimeout is how long a stopping mount waits for the kernel to let go.
const drainTimeout = time.Second

// A mountJob is what the serving process needs to know.
type mountJob struct {
	Settings settings
	Dir      string // resolved
	Access   access
	Log      logSettings
	Metrics  address
}

func mountCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mount SOURCE DIR",
		Short: "Mount tables at an empty directory",
		Long: `Mount the tables of SOURCE at DIR, read-only and by default for you alone. The
command returns once DIR is usable, and a background process serves it until
'bergfs unmount DIR'. In /etc/fstab, the type is fuse.bergfs.

` + sourceHelp,
		Example: `  bergfs mount prod /mnt/lake
  bergfs mount ./warehouse /mnt/lake
  bergfs mount https://catalog.example.com /mnt/lake --confine s3://lake/warehouse
  bergfs mount catalog.db ~/lake --refresh 1m
  bergfs mount warehouse/db/orders/metadata/v3.metadata.json ./orders -f`,
		Args: positional("SOURCE", "DIR"),
		ValidArgsFunction: func(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return completeSource(typed)
			}
			return nil, cobra.ShellCompDirectiveFilterDirs
		},
	}
	flags := addTreeFlags(cmd)
	job := mountJob{Access: defaultAccess()}
	job.Access.addFlags(cmd)
	job.Log.addFlags(cmd)
	cmd.Flags().Var(&job.Metrics, "metrics-address", "serve Prometheus metrics and pprof there; a bare PORT is on loopback")
	foreground := cmd.Flags().BoolP("foreground", "f", false, "stay in the foreground and log to standard error; Ctrl-C unmounts")
	options := cmd.Flags().StringArrayP("options", "o", nil, "set flags as /etc/fstab does, with a `LIST` such as allow_other,memory=2G")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := applyOptions(cmd, strings.Join(*options, ",")); err != nil {
			return err
		}
		if err := restoreHome(); err != nil {
			return err
		}
		s, err := flags.settings(args[0])
		if err != nil {
			return err
		}
		dir, err := resolvePath(args[1])
		if err != nil {
			return err
		}
		job.Settings, job.Dir = s, dir
		job.Access.warn(cmd.ErrOrStderr())
		if *foreground {
			return job.runInForeground(cmd)
		}
		return job.runInBackground(cmd)
	}
	return cmd
}

// serveCommand is the background process. Its argument is only there for ps.
func serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "serve DIR",
		Hidden: true,
		Args:   positional("DIR"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, cancel := context.WithCancel(cmd.Context())
			defer cancel()
			var job mountJob
			parent, err := daemon.Attach(&job, cancel)
			if err != nil {
				return err
			}
			log, err := openLog(job.Dir)
			if err == nil {
				err = job.serve(ctx, job.Log.logger(log), parent.Ready)
			}
			if err == nil {
				return log.Finish()
			}
			if parent.Fail(err) {
				return errReported
			}
			return err
		},
	}
}

func (job mountJob) runInBackground(cmd *cobra.Command) error {
	release, err := job.claimMountPoint(cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	defer release()
	log, err := openLog(job.Dir)
	if err != nil {
		return err
	}
	warnings, err := daemon.Start([]string{"serve", job.Dir}, job, log)
	if err != nil {
		// The setuid helper gives its reason on standard error, which is the log.
		for line := range strings.Lines(log.Recent()) {
			if strings.Contains(line, "fusermount") {
				err = fmt.Errorf("%w (%s)", err, strings.TrimSpace(line))
			}
		}
		return errors.Join(err, log.Finish())
	}
	printWarnings(cmd, warnings)
	return log.Close()
}

func (job mountJob) runInForeground(cmd *cobra.Command) error {
	supervisor, err := daemon.FindSupervisor()
	if err != nil {
		return err
	}
	release, err := job.claimMountPoint(cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	defer release()
	log, err := openLog(job.Dir)
	if err != nil {
		return err
	}
	source := job.Settings.publicSource() // before the working directory changes
	logger := job.Log.logger(io.MultiWriter(log, cmd.ErrOrStderr()))
	err = job.serve(cmd.Context(), logger, func([]string) {
		release()
		if err := supervisor.Ready(); err != nil {
			logger.Warn("cannot report readiness", "error", err)
		}
		if !job.Log.JSON && supervisor == (daemon.Supervisor{}) { // a person is reading
			notef(cmd.ErrOrStderr(), "%s is mounted at %s; Ctrl-C unmounts it", source, job.Dir)
		}
	})
	return errors.Join(err, log.Finish())
}

// serve mounts the tree, calls ready, and returns when the mount has been
// removed: by someone else, or by itself on a signal or at the end of ctx.
func (job mountJob) serve(ctx context.Context, log *slog.Logger, ready func(warnings []string)) error {
	signal.Ignore(syscall.SIGPIPE) // a log reader that quits must not leave a dead mount
	signals := []os.Signal{syscall.SIGINT, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(ctx, signals...)
	defer stop()

	var metrics net.Listener
	if job.Metrics != "" { // before any slow work
		var err error
		if metrics, err = net.Listen("tcp", string(job.Metrics)); err != nil {
			return fmt.Errorf("--metrics-address: %w; choose a free port of this machine", err)
		}
		defer metrics.Close()
		job.Settings.metricsURL = "http://" + metrics.Addr().String() + "/metrics"
	}

	return job.Settings.withTree(ctx, log, func(tree *snapshotfs.Tree) error {
		if metrics != nil {
			defer monitor.Serve(metrics, tree.Status, log)()
		}
		source := job.Settings.publicSource()
		if err := leaveWorkingDir(); err != nil {
			return err
		}
		server, err := fusefs.Mount(ctx, job.Dir, tree.Root(), fusefs.Options{
			Source: source, Logger: log, AllowOther: job.Access.AllowOther, Owner: &job.Access.Owner,
			Inodes: max(minInodes, int(job.Settings.Memory/memoryPerInode)),
		})
		if err != nil {
			return err
		}
		ours, err := mountAt(job.Dir)
		if err != nil {
			return errors.Join(err, fusefs.Detach(job.Dir))
		}
		log.Info("mounted", "source", source, "dir", job.Dir, "version", buildVersion(), "pid", os.Getpid())
		ready(warnings(tree))

		select {
		case <-server.Done():
			log.Info("unmounted", "dir", job.Dir)
			return nil
		case <-ctx.Done():
			log.Info("stopping", "dir", job.Dir, "cause", context.Cause(ctx))
		}
		// After a lazy unmount, what is mounted there may be someone else's.
		if now, err := mountAt(job.Dir); err != nil || now != ours {
			return err
		}
		// Detach, since refusing to stop while busy ends in SIGKILL and a dead mount.
		if err := fusefs.Detach(job.Dir); err != nil {
			return err
		}
		select {
		case <-server.Done():
		case <-time.After(drainTimeout):
			log.Warn("stopped while the mount was in use")
		}
		return nil
	})
}

// mountAt returns the topmost mount at dir, or the zero Mount.
func mountAt(dir string) (mounttable.Mount, error) {
	table, err := mounttable.Read()
	m, _ := table.At(dir)
	return m, err
}
