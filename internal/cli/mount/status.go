package mount

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/complete"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/snapshotfs"
	"github.com/bergfs/bergfs/storage"
)

// StatusCommand returns `bergfs status`.
func StatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [DIR|URL]",
		Short: "Show mounts and servers, and explain their recent errors",
		Long: `Show the source, cache, traffic, running work and recent errors of the mount that
holds DIR, of the server at URL, or of every mount and every server of yours. When
a program gets "Input/output error", this gives the cause and the remedy.

With DIR or URL, the exit code is 1 unless the state is serving:
  serving        it answers
  dead           its process is gone; 'bergfs remount' revives it
  unresponsive   its process gave no answer in 5 seconds
  unreadable     its status cannot be read, usually because it is another user's

A server of yours on this machine answers on a private socket. For any other, set
BERGFS_ACCESS_KEY_ID and BERGFS_SECRET_ACCESS_KEY.

The line "remote" counts requests to object storage (without retries), the bytes
fetched, and the blocks of up to 32 KiB that the cache already had.

With --json, each object has mount_point or url, source, state, and either problem
or the contents of .bergfs/status.json. It has log if that file exists, and its
error_count counts every failure since the start.`,
		Example: `  bergfs status
  bergfs status /mnt/lake/db/orders
  bergfs status /mnt/lake --json | jq .errors
  bergfs status http://127.0.0.1:9000`,
		Args:              command.Positional("[DIR|URL]"),
		ValidArgsFunction: completeMounts,
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON: an object for DIR or URL, or else an array")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return statusOfAll(cmd.OutOrStdout(), *asJSON)
		}
		return statusOf(cmd.Context(), cmd.OutOrStdout(), args[0], *asJSON)
	}
	return cmd
}

func inspectTyped(ctx context.Context, typed string) (statusReport, error) {
	if _, isPath := storage.LocalPath(typed); !isPath {
		return inspectServer(ctx, typed)
	}
	_, m, err := command.FindMount(typed)
	if err != nil {
		return statusReport{}, err
	}
	return inspect(m), nil
}

func statusOf(ctx context.Context, w io.Writer, typed string, asJSON bool) error {
	report, err := inspectTyped(ctx, typed)
	if err != nil {
		return err
	}
	if !asJSON {
		report.print(w)
	} else if err := output.JSON(w, report); err != nil {
		return err
	}
	if report.State != stateServing {
		return command.ErrReported
	}
	return nil
}

func statusOfAll(w io.Writer, asJSON bool) error {
	mounts, err := command.Mounts()
	if err != nil {
		return err
	}
	reports := make([]statusReport, len(mounts))
	var wg sync.WaitGroup
	for i, m := range mounts {
		wg.Go(func() { reports[i] = inspect(m) })
	}
	servers := inspectServers()
	wg.Wait()
	reports = append(reports, servers...)

	if asJSON {
		return output.JSON(w, reports)
	}
	if len(reports) == 0 {
		output.Linef(w, "Nothing is mounted or served. Try `bergfs demo`, `bergfs mount SOURCE DIR` or `bergfs serve SOURCE`.")
	}
	for i, report := range reports {
		if i > 0 {
			fmt.Fprintln(w)
		}
		report.print(w)
	}
	return nil
}

func (r statusReport) print(w io.Writer) {
	field := func(name, format string, args ...any) {
		output.Linef(w, "  %-9s %s", name, fmt.Sprintf(format, args...))
	}
	output.Linef(w, "%s", cmp.Or(r.Dir, r.URL, "a server"))
	if r.Source != "" {
		field("source", "%s", r.Source)
	}
	if r.Status == nil {
		field("state", "%s: %s", r.State, r.Problem)
	} else {
		field("state", "%s for %s (process %d, bergfs %s)", r.State, time.Since(r.Started).Round(time.Second), r.PID, r.Version)
	}
	if r.Log != "" {
		field("log", "%s", r.Log)
	}
	if r.Status == nil {
		return
	}
	if r.MetricsURL != "" {
		field("metrics", "%s", r.MetricsURL)
	}
	field("memory", "%s of %s", output.Bytes(r.Cache.MemoryBytes), output.Bytes(r.Cache.MemoryLimit))
	field("cache", "%s of %s in %s", output.Bytes(r.Cache.DiskBytes), output.Bytes(r.Cache.DiskLimit), r.Cache.Dir)
	field("traffic", "%s, %s, %s", output.Count(r.Traffic.Opens, "open"), output.Count(r.Traffic.Reads, "read"), output.Bytes(r.Traffic.BytesRead))
	field("remote", "%s, %s fetched, %s from the cache",
		output.Count(r.Cache.RemoteRequests, "request"), output.Bytes(r.Cache.RemoteBytes), output.Count(r.Cache.BlockHits, "block"))
	for _, j := range r.Cache.Jobs {
		field(string(j.Kind), "%s: %d running, %d waiting", j.Table, j.Running, j.Waiting)
	}
	for _, s := range r.Stale {
		field("stale", "%s (last confirmed %s)", s.Path, humanize.Time(s.AsOf))
		field("", "%s", s.Message)
	}
	problems := func(kind string, list []snapshotfs.Problem) {
		for _, p := range list {
			field(kind, "%s (%s, last %s)", p.Path, output.Count(p.Count, "time"), humanize.Time(p.Last))
			field("", "%s", p.Message)
		}
	}
	problems("warning", r.Warnings)
	problems("error", r.Errors)
	if len(r.Errors) == 0 {
		field("errors", "none")
	}
}

// completeMounts offers the mount points, or else lets the shell offer paths.
func completeMounts(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	mounts, _ := command.Mounts() // a completion has nowhere to show an error
	var dirs []string
	for _, m := range mounts {
		if complete.CanOffer(m.Dir, typed) {
			dirs = append(dirs, m.Dir)
		}
	}
	return dirs, cobra.ShellCompDirectiveDefault
}
