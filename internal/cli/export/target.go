package export

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/terminal"
	"github.com/bergfs/bergfs/internal/cli/command"
)

type targetKind int

const (
	toDirectory targetKind = iota
	toFile
	toStdout
)

// A target is what OUT and the flags ask for.
type target struct {
	kind            targetKind
	path            string
	encoding        command.Encoding // unless it is a directory
	sync, overwrite bool
}

// bySuffix follows Arrow's own convention, in which .arrow is the file format and .arrows the stream.
var bySuffix = map[string]command.Encoding{
	".parquet": command.Parquet, ".csv": command.CSV, ".jsonl": command.JSONLines, ".ndjson": command.JSONLines,
	".arrow": command.ArrowFile, ".feather": command.ArrowFile, ".arrows": command.ArrowStream,
}

// fileSuffix matches .xlsx, .gz and .7z, but not the end of orders-2024.03.
var fileSuffix = regexp.MustCompile(`^\.[0-9]?[a-z][a-z0-9]*$`)

type targetFlags struct {
	cmd             *cobra.Command
	encoding        *command.EncodingFlags
	sync, overwrite *bool
}

func addTargetFlags(cmd *cobra.Command) targetFlags {
	return targetFlags{
		cmd: cmd,
		encoding: command.AddEncodingFlags(cmd, "the format for -, or for a file with another suffix",
			command.Parquet, command.CSV, command.JSONLines, command.ArrowStream),
		sync:      cmd.Flags().Bool("sync", false, "bring the export in a directory up to date"),
		overwrite: cmd.Flags().Bool("overwrite", false, "replace the file OUT if it exists"),
	}
}

func (f targetFlags) parse(typed string) (t target, err error) {
	if t, err = f.classify(typed); err != nil {
		return t, err
	}
	t.sync, t.overwrite = *f.sync, *f.overwrite
	switch {
	case t.sync && t.kind != toDirectory:
		return t, command.Usage(fault.Errorf("--sync needs a directory").WithRemedy("end OUT with /, or replace a file with --overwrite"))
	case t.overwrite && t.kind != toFile:
		return t, command.Usage(fault.Errorf("--overwrite needs a file").WithRemedy("--sync brings a directory up to date"))
	}
	if t.encoding, err = f.encoding.Apply(t.encoding); err != nil {
		return t, err
	}
	switch t.kind {
	case toStdout:
		err = t.encoding.CheckOutput(f.cmd.OutOrStdout())
	case toFile:
		err = checkReplaceable(t.path, t.overwrite)
	}
	return t, err
}

func (f targetFlags) classify(typed string) (target, error) {
	format, hasFormat := f.encoding.Format, f.cmd.Flags().Changed("format")
	switch typed {
	case "":
		return target{}, command.Usagef("OUT is empty")
	case "-", "/dev/stdout":
		return target{kind: toStdout, encoding: format}, nil
	}
	path, err := command.ResolvePath(typed)
	if err != nil {
		return target{}, err
	}
	suffix := strings.ToLower(filepath.Ext(typed))
	implied, known := bySuffix[suffix]
	info, err := os.Stat(path)
	switch isDir := strings.HasSuffix(typed, "/") || err == nil && info.IsDir(); {
	case isDir && format.Name != command.Parquet.Name:
		return target{}, command.Usage(fault.Errorf("%s is a directory, which gets Parquet files", typed).
			WithRemedy("for %s, give the name of a file", format.Name))
	case isDir:
		return target{kind: toDirectory, path: path}, nil
	case known && hasFormat && format.Name != implied.Name:
		return target{}, command.Usage(fault.Errorf("%s contradicts --format %s", typed, format.Name).WithRemedy("leave the flag out, or change the name"))
	case known:
		return target{kind: toFile, path: path, encoding: implied}, nil
	case isCompressed(suffix):
		return target{}, command.Usage(fault.Errorf("export does not write %s files", suffix).
			WithRemedy("write .parquet, which is compressed, or give - as OUT with --format and pipe that to a compressor"))
	case hasFormat:
		return target{kind: toFile, path: path, encoding: format}, nil
	case fileSuffix.MatchString(suffix):
		return target{}, command.Usage(fault.Errorf("export does not know the suffix %s", suffix).
			WithRemedy("use .parquet, .csv, .jsonl or .arrow, pass --format, or write %s for a directory", terminal.Quote(typed+"/")))
	}
	return target{kind: toDirectory, path: path}, nil
}

func isCompressed(suffix string) bool {
	switch suffix {
	case ".gz", ".bz2", ".xz", ".zst", ".lz4", ".zip":
		return true
	}
	return false
}
