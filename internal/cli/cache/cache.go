// Package cache is the command that shows or empties the cache directory.
package cache

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/cache"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/output"
)

// Command returns `bergfs cache`.
func Command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cache info|clear",
		Short: "Show or empty the cache on disk",
		Long: `The cache holds what has been fetched from object storage, and the files that
bergfs has built. All of it can be had again, so losing it costs only time.

Mounts may share one cache. Only you can read it, and whatever is found damaged is
fetched or built again. When it is full, the least recently used files go first.`,
		Example: "  bergfs cache info\n  bergfs cache clear --cache-dir /scratch/bergfs",
		Args:    cobra.ArbitraryArgs, // so that a mistyped word gets the answer below
		RunE:    func(*cobra.Command, []string) error { return command.Usagef("want `cache info` or `cache clear`") },

		DisableFlagsInUseLine: true,
	}
	cmd.AddCommand(cacheInfoCommand(), cacheClearCommand())
	return cmd
}

func cacheInfoCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "info", Short: "Show where the cache is and how much it holds"}
	asJSON := cmd.Flags().Bool("json", false, "print a JSON object with dir, disk_bytes and disk_entries")
	return onCache(cmd, func(c *cache.Cache) error {
		s := c.Stats()
		if *asJSON {
			return output.JSON(cmd.OutOrStdout(), struct {
				Dir     string `json:"dir"`
				Bytes   int64  `json:"disk_bytes"`
				Entries int    `json:"disk_entries"`
			}{s.Dir, s.DiskBytes, s.DiskEntries})
		}
		output.Linef(cmd.OutOrStdout(), "%s holds %s in %s", s.Dir, output.Bytes(s.DiskBytes), output.Count(int64(s.DiskEntries), "file"))
		return nil
	})
}

func cacheClearCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "clear",
		Short: "Remove what bergfs has stored in the cache",
		Long:  "Remove what bergfs has stored in the cache, and nothing else in its directory.\nRunning mounts carry on.",
	}
	return onCache(cmd, func(c *cache.Cache) error {
		freed, err := c.Clear()
		if err == nil {
			output.Linef(cmd.OutOrStdout(), "Removed %s from %s", output.Bytes(freed), c.Dir())
		}
		return err
	})
}

// onCache makes cmd a command that works on the cache directory alone.
func onCache(cmd *cobra.Command, use func(*cache.Cache) error) *cobra.Command {
	dir := cmd.Flags().String("cache-dir", "", "the cache is in `DIR` (default: bergfs in your cache directory)")
	cobra.CheckErr(cmd.MarkFlagDirname("cache-dir"))
	cmd.Args, cmd.ValidArgsFunction = cobra.NoArgs, cobra.NoFileCompletions
	cmd.RunE = func(*cobra.Command, []string) (err error) {
		if *dir != "" {
			if *dir, err = command.ResolvePath(*dir); err != nil {
				return err
			}
		}
		c, err := cache.New(cache.Options{Dir: *dir})
		if err != nil {
			return err
		}
		return errors.Join(use(c), c.Close())
	}
	return cmd
}
