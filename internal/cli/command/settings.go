package command

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs"
	"github.com/bergfs/bergfs/internal/catalog/source"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/snapshotfs"
	"github.com/bergfs/bergfs/storage"
)

// Settings are all that it takes to open a source. They may hold secrets.
type Settings struct {
	Source     string
	Properties map[string]string
	Moves      []storage.Move
	Confine    []string
	CacheDir   string
	CacheSize  byteSize
	NoStore    bool // read the cache, but add nothing to it
	Memory     byteSize
	Refresh    interval
	Layout     snapshotfs.Layout
	PlainTypes bool

	mountDir string // of the mount that they came from, which remedies then give as SOURCE
}

// SourceFlags are the flags of a command that opens a source.
type SourceFlags struct {
	// Values has what the flags say. A command may set the fields that it has no flag for.
	Values Settings

	// PathFilter, if set, gets each filter of a path in a mount that stands for a revision.
	// In a command with --where, the filters are added to that.
	PathFilter func(filter string)

	cmd        *cobra.Command
	mounted    *Settings // of the mount that the arguments name, if they do
	properties []string
	moves      []string
}

// AddTreeFlags is [AddSourceFlags] with the flags that say how files are built and cached.
func AddTreeFlags(cmd *cobra.Command) *SourceFlags {
	sf := AddSourceFlags(cmd)
	f := cmd.Flags()
	f.Var(&sf.Values.CacheSize, "cache-size", "most disk space for the cache")
	f.Var(&sf.Values.Refresh, "refresh", "look for new commits at most this often")
	AddChoice(cmd, &sf.Values.Layout, "layout", "lazy", "how files with deletes are built",
		map[string]snapshotfs.Layout{"lazy": snapshotfs.Lazy, "compact": snapshotfs.Compact})
	sf.AddPlainTypes()
	return sf
}

// AddPlainTypes defines --plain-types.
func (sf *SourceFlags) AddPlainTypes() {
	sf.cmd.Flags().BoolVar(&sf.Values.PlainTypes, "plain-types", false, "serve variants as JSON text and geometries as bare WKB, as Polars needs")
}

// AddSourceFlags defines the flags that say how a source is reached, and --memory and --cache-dir.
func AddSourceFlags(cmd *cobra.Command) *SourceFlags {
	sf := &SourceFlags{cmd: cmd, Values: Settings{CacheSize: 10 << 30, Memory: 1 << 30, Refresh: interval(bergfs.DefaultRefresh)}}
	f := cmd.Flags()
	f.StringVar(&sf.Values.CacheDir, "cache-dir", "", "keep the cache in `DIR` (default: bergfs in your cache directory)")
	f.Var(&sf.Values.Memory, "memory", "memory budget")
	f.StringArrayVar(&sf.properties, "property", nil, "set a catalog or storage `KEY=VALUE`, as in PyIceberg; repeatable")
	f.StringArrayVar(&sf.moves, "relocate", nil, "read moved files from a new prefix, given as `OLD=NEW`; repeatable")
	f.StringArrayVar(&sf.Values.Confine, "confine", nil, "read tables' files only under `PREFIX`, a directory or a location; repeatable")
	cobra.CheckErr(cmd.MarkFlagDirname("cache-dir"))
	return sf
}

// Settings checks the flags, and returns them with a source. Local paths come back
// absolute, since a mount leaves the working directory.
func (sf *SourceFlags) Settings(src string) (Settings, error) {
	if sf.mounted != nil {
		return *sf.mounted, nil
	}
	s := sf.Values
	s.Source = src
	s.Properties = map[string]string{}
	for _, p := range sf.properties {
		key, value, ok := strings.Cut(p, "=")
		if key = strings.TrimSpace(key); !ok || key == "" {
			return s, Usagef("--property wants KEY=VALUE") // not echoed: it may be a secret
		}
		s.Properties[key] = value
	}
	for _, m := range sf.moves {
		move, err := parseMove(m)
		if err != nil {
			return s, err
		}
		s.Moves = append(s.Moves, move)
	}
	if slices.Contains(s.Confine, "") { // as from a variable that is not set
		return s, Usagef("--confine wants a PREFIX, as in s3://bucket/warehouse or /data/warehouse")
	}
	output.Warnings(sf.cmd, source.Warnings(src, s.Properties))
	if shadowsPath(src) {
		output.Notef(sf.cmd.ErrOrStderr(), "warning: %s is read as a catalog's name; for the path, write ./%[1]s", src)
	}
	var err error
	if s.CacheDir != "" {
		s.CacheDir, err = ResolvePath(s.CacheDir)
	}
	return s, err
}

// parseMove reads OLD=NEW. Either side may hold partition directories such as
// day=1, so the separator is the first = that a location follows, if any does.
func parseMove(text string) (storage.Move, error) {
	from, to, _ := strings.Cut(text, "=")
	for i, c := range text {
		if rest := text[min(i+1, len(text)):]; c == '=' && looksLikeLocation(rest) {
			from, to = text[:i], rest
			break
		}
	}
	if from == "" || to == "" {
		return storage.Move{}, Usagef("--relocate wants OLD=NEW, as in s3://bucket/warehouse=/data/warehouse")
	}
	var err error
	if path, ok := storage.LocalPath(to); ok {
		to, err = ResolvePath(path)
	}
	return storage.Move{From: from, To: to}, err
}

func looksLikeLocation(s string) bool {
	first, _, _ := strings.Cut(s, "/")
	return s != "" && (first == "" || first == "." || first == ".." || first == "~" || storage.Scheme(s) != "")
}

// PublicSource is the source without its secrets.
func (s Settings) PublicSource() string { return source.Public(s.Source, s.Properties) }
