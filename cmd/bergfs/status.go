package main

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/snapshotfs"
)

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [DIR]",
		Short: "Show mounts, and explain their recent errors",
		Long: `Show the source, cache, traffic and recent errors of the mount that holds DIR,
or of every mount. When a program gets "Input/output error" from a mount, this
gives the cause and the remedy.`,
		Example: `  bergfs status
  bergfs status /mnt/lake/db/orders
  bergfs status /mnt/lake --json | jq .errors`,
		Args:              positional("[DIR]"),
		ValidArgsFunction: completeMounts,
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON: an object for DIR, or else an array")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return statusOfAll(cmd.OutOrStdout(), *asJSON)
		}
		return statusOf(cmd.OutOrStdout(), args[0], *asJSON)
	}
	return cmd
}

func statusOf(w io.Writer, path string, asJSON bool) error {
	_, m, err := findMount(path)
	if err != nil {
		return err
	}
	report := inspect(m)
	if !asJSON {
		report.print(w)
	} else if err := printJSON(w, report); err != nil {
		return err
	}
	if report.State != stateServing {
		return errReported
	}
	return nil
}

func statusOfAll(w io.Writer, asJSON bool) error {
	mounts, err := bergfsMounts()
	if err != nil {
		return err
	}
	reports := make([]mountReport, len(mounts))
	var wg sync.WaitGroup
	for i, m := range mounts {
		wg.Go(func() { reports[i] = inspect(m) })
	}
	wg.Wait()

	if asJSON {
		return printJSON(w, reports)
	}
	if len(reports) == 0 {
		linef(w, "Nothing is mounted. Try `bergfs demo`, or `bergfs mount SOURCE DIR`.")
	}
	for i, report := range reports {
		if i > 0 {
			fmt.Fprintln(w)
		}
		report.print(w)
	}
	return nil
}

func (r mountReport) print(w io.Writer) {
	field := func(name, format string, args ...any) {
		linef(w, "  %-9s %s", name, fmt.Sprintf(format, args...))
	}
	linef(w, "%s", r.Dir)
	field("source", "%s", r.Source)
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
	field("memory", "%s of %s", formatBytes(r.Cache.MemoryBytes), formatBytes(r.Cache.MemoryLimit))
	field("cache", "%s of %s in %s", formatBytes(r.Cache.DiskBytes), formatBytes(r.Cache.DiskLimit), r.Cache.Dir)
	field("traffic", "%s, %s, %s", count(r.Traffic.Opens, "open"), count(r.Traffic.Reads, "read"), formatBytes(r.Traffic.BytesRead))
	field("remote", "%s, %s fetched, %s from the cache",
		count(r.Cache.RemoteRequests, "request"), formatBytes(r.Cache.RemoteBytes), count(r.Cache.BlockHits, "block"))
	for _, s := range r.Stale {
		field("stale", "%s (last confirmed %s)", s.Path, humanize.Time(s.AsOf))
		field("", "%s", s.Message)
	}
	problems := func(kind string, list []snapshotfs.Problem) {
		for _, p := range list {
			field(kind, "%s (%s, last %s)", p.Path, count(p.Count, "time"), humanize.Time(p.Last))
			field("", "%s", p.Message)
		}
	}
	problems("warning", r.Warnings)
	problems("error", r.Errors)
	if len(r.Errors) == 0 {
		field("errors", "none")
	}
}
