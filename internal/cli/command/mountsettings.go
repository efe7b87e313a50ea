package command

import (
	"encoding/gob"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/bergfs/bergfs/fusefs"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/terminal"
	"github.com/bergfs/bergfs/internal/catalog/source"
	"github.com/bergfs/bergfs/internal/cli/command/mounttable"
	"github.com/bergfs/bergfs/internal/cli/command/state"
	"github.com/bergfs/bergfs/internal/store"
)

// mountSettings are what a mount tells its owner's commands, so that they open the
// source as it did. They hold secrets, and so go over a private socket: the mount's
// own files may be open to other users.
type mountSettings struct {
	Device      [2]int // of the mount
	Settings    Settings
	Environment []string // all of it, since SDKs and their helper programs may take credentials from any variable
}

// ownVariables describe a command's terminal and process, so it keeps them when it
// takes on a mount's environment.
var ownVariables = []string{"COLUMNS", "GOMEMLIMIT", "LINES", "NO_COLOR", "PWD", "TERM", "TMPDIR", "TZ"}

// Pinned returns settings that depend on neither the working directory nor a configuration file.
func (s Settings) Pinned() (Settings, error) {
	address, opts, err := source.Pin(s.Source, store.Options{Properties: s.Properties, Moves: s.Moves, Confine: s.Confine})
	s.Source, s.Properties, s.Moves, s.Confine = address, opts.Properties, opts.Moves, opts.Confine
	return s, err
}

// ShareSettings lets this user's commands take paths in m, which this process
// serves from the pinned settings, until stop is called.
func ShareSettings(m mounttable.Mount, pinned Settings) (stop func(), err error) {
	shared := mountSettings{m.Device, pinned, os.Environ()}
	stop, err = state.Mount.Answer(func(w io.Writer) error { return gob.NewEncoder(w).Encode(shared) })
	if err != nil {
		return nil, fault.Errorf("commands will not take paths in this mount: %w", err).
			WithRemedy("set XDG_STATE_HOME to a local directory of yours, with a short path")
	}
	return stop, nil
}

// askMount returns the settings of the mount that holds p. If it cannot, it suggests
// p's source and its path in the tree, and then the arguments in rest.
func askMount(p mountedPath, rest []string) (*mountSettings, error) {
	src, _ := fusefs.Recognize(p.mount.Type, p.mount.Source)
	instead := terminal.Quote(src)
	for _, arg := range append([]string{p.inTree}, rest...) {
		instead += " " + terminal.Quote(arg)
	}
	refuse := func(cause *fault.Error, remedy string) (*mountSettings, error) {
		return nil, cause.In("the mount at "+p.mount.Dir).WithRemedy("%s, or give SOURCE and your own flags in place of the path, as in: %s", remedy, instead)
	}
	status, err := ReadStatus(p.mount.Dir)
	switch {
	case IsDeadMount(err):
		return refuse(fault.Errorf("its process is gone"), "revive it with `bergfs remount "+terminal.Quote(p.mount.Dir)+"`")
	case errors.Is(err, os.ErrPermission):
		return refuse(fault.Errorf("it belongs to another user"), "run the command as that user")
	case err != nil:
		return refuse(fault.Errorf("it does not answer: %w", err), "see `bergfs status`")
	}
	for _, socket := range state.Mount.Sockets() {
		if socket.PID != status.PID {
			continue
		}
		var told mountSettings
		err := socket.Ask(func(r io.Reader) error { return gob.NewDecoder(r).Decode(&told) })
		// Another user's mount, or one in a container, may give the process id of one of ours.
		if err == nil && told.Device == p.mount.Device {
			return &told, nil
		} else if err != nil && !errors.Is(err, os.ErrNotExist) {
			return refuse(fault.Errorf("it does not give its settings: %w", err), "mount it again with this version of bergfs")
		}
	}
	return refuse(fault.Errorf("it gives its settings and credentials only to the user who mounted it, through a socket that is not in %s", state.Dirs()[0]),
		"run the command as that user and with the mount's HOME and XDG_STATE_HOME")
}

// adoptEnvironment replaces this process's environment by the mount's. A variable
// that only the command has goes too, or its credentials could win over the mount's.
func (m *mountSettings) adoptEnvironment() error {
	isOwn := func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(ownVariables, name)
	}
	own := slices.DeleteFunc(os.Environ(), func(pair string) bool { return !isOwn(pair) })
	os.Clearenv()
	for _, pair := range append(slices.DeleteFunc(m.Environment, isOwn), own...) {
		if name, value, ok := strings.Cut(pair, "="); ok && name != "" {
			if err := os.Setenv(name, value); err != nil {
				return err
			}
		}
	}
	return nil
}

// useMount makes the flags stand for the mount that holds p. What they say of
// memory, the cache and the form of files still counts.
func (sf *SourceFlags) useMount(p mountedPath, rest []string) error {
	f := sf.cmd.Flags()
	for _, name := range []string{"property", "relocate", "confine"} {
		if f.Changed(name) {
			return Usage(fault.Errorf("--%s does not go with a path in a mount, which is read with the mount's own flags", name).
				WithRemedy("leave it out, or give SOURCE in place of the path"))
		}
	}
	told, err := askMount(p, rest)
	if err != nil {
		return err
	}
	s, own := told.Settings, sf.Values
	s.Memory, s.Refresh, s.NoStore = own.Memory, own.Refresh, own.NoStore
	s.mountDir = p.mount.Dir
	if f.Changed("cache-dir") {
		if s.CacheDir, err = ResolvePath(own.CacheDir); err != nil {
			return err
		}
	}
	if f.Changed("cache-size") {
		s.CacheSize = own.CacheSize
	}
	if f.Changed("plain-types") {
		s.PlainTypes = own.PlainTypes
	}
	// A command without the flag has chosen its layout, but a file's name holds only in the mount's.
	if f.Changed("layout") || f.Lookup("layout") == nil && !strings.HasSuffix(p.inTree, ".parquet") {
		s.Layout = own.Layout
	}
	sf.mounted = &s
	return told.adoptEnvironment()
}
