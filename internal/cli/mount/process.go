package mount

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs"
	"github.com/bergfs/bergfs/fusefs"
	"github.com/bergfs/bergfs/internal/base/parallel"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/mount/daemon"
	"github.com/bergfs/bergfs/internal/cli/mount/record"
	"github.com/bergfs/bergfs/internal/cli/service"
)

// drainTimeout is how long a mount that is removed in use goes on answering.
const drainTimeout = time.Second

// The kernel may remember an inode for each memoryPerInode bytes of --memory.
const (
	memoryPerInode = 8 << 10
	minInodes      = 4096
)

const daemonName = "mount-daemon"

// DaemonCommand returns the hidden command that the background process runs. Its job
// comes through a pipe; the argument is only there for ps.
func DaemonCommand() *cobra.Command {
	return &cobra.Command{
		Use:    daemonName + " DIR",
		Hidden: true,
		Args:   command.Positional("DIR"),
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
				err = job.serve(ctx, job.Service.Log.Logger(log), func(warnings []string) {
					job.Made = nil
					parent.Ready(warnings)
				})
			}
			job.tidyAfter(err) // after Ctrl-C, the command is not there to do it
			if err == nil {
				return log.Finish()
			}
			if parent.Fail(err) {
				return command.ErrReported
			}
			return err
		},
	}
}

// addSpareProcs raises GOMAXPROCS by the number of goroutines that may wait for a request from
// the kernel, and two more. Go counts such a goroutine as running, and when no slot is idle it keeps
// taking theirs away and waking threads, which is dear beside the small requests of small files.
//
// Call it after mounting, since go-fuse takes the number of those goroutines from GOMAXPROCS.
func addSpareProcs() (undo func()) {
	const minWaiting, maxWaiting = 2, 16
	n := parallel.Processors()
	old := runtime.GOMAXPROCS(n + min(max(n, minWaiting), maxWaiting) + 2)
	return func() { runtime.GOMAXPROCS(old) }
}

// serve mounts the tree, calls ready, and returns when the mount has been
// removed: by someone else, or by itself on a signal or at the end of ctx.
func (job mountJob) serve(ctx context.Context, log *slog.Logger, ready func(warnings []string)) (err error) {
	ctx, stop := service.UntilSignal(ctx)
	defer stop()
	tree, closeTree, err := job.Service.Open(ctx, job.Settings, log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, closeTree()) }()
	source := job.Settings.PublicSource()
	rec, err := record.New(job.Dir, job.Settings)
	if err != nil {
		return err
	}
	rec.AllowOther, rec.Owner, rec.Service = job.Access.AllowOther, job.Access.Owner, job.Service
	pinned, err := job.Settings.Pinned()
	if err != nil {
		return err
	}
	if err := leaveWorkingDir(); err != nil {
		return err
	}
	// A signal must not fail requests while the mount is still there to be used.
	requests, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	server, err := fusefs.Mount(requests, job.Dir, tree.Root(), fusefs.Options{
		Source: source, Logger: log, AllowOther: job.Access.AllowOther, Owner: &job.Access.Owner,
		Inodes: max(minInodes, int(job.Settings.Memory/memoryPerInode)),
	})
	if err != nil {
		return pointToServe(err, source)
	}
	defer addSpareProcs()()
	ours, err := mountAt(job.Dir)
	if err != nil {
		return errors.Join(err, fusefs.Detach(job.Dir))
	}
	log.Info("mounted", "source", source, "dir", job.Dir, "version", bergfs.Version(), "pid", os.Getpid())
	warnings := command.TreeWarnings(tree)
	if err := rec.Save(); err != nil {
		warnings = append(warnings, "`bergfs remount` will not be able to revive this mount: "+err.Error())
		log.Warn("cannot record the mount", "error", err)
	}
	defer func() {
		// A connection that was aborted ends this process too, and leaves a dead mount.
		if now, unknown := mountAt(job.Dir); unknown == nil && now != ours {
			err = errors.Join(err, rec.Forget())
		}
	}()
	if stopSharing, err := command.ShareSettings(ours, pinned); err != nil {
		warnings = append(warnings, err.Error())
		log.Warn("cannot share the mount's settings", "error", err)
	} else {
		defer stopSharing()
	}
	ready(warnings)

	select {
	case <-server.Done():
		log.Info("unmounted", "dir", job.Dir)
		return nil
	case <-ctx.Done():
		log.Info("stopping", "dir", job.Dir, "cause", context.Cause(ctx))
	}
	finishing, cancel := service.Finishing(ctx)
	defer cancel()
	server.WaitIdle(finishing)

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
}
