// Package record keeps what it takes to make a mount again after its process has
// died: its source, its flags, its working directory and the variables that say
// whom it reads as.
//
// A record is a file in the state directory that only its owner can read. It has
// the names of the mount's secrets and never their values, so [Record.Restore]
// must find them anew. Restore refuses whatever would show other tables than the
// mount did, unless a flag asks for that.
package record

import (
	"os"
	"slices"
	"syscall"

	"github.com/bergfs/bergfs/fusefs"
	"github.com/bergfs/bergfs/internal/base/secret"
	"github.com/bergfs/bergfs/internal/catalog/source"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/service"
)

// A Record describes one mount.
type Record struct {
	Dir     string // the mount point
	PID     int    // the process that serves it
	WorkDir string // where relative paths in properties and variables start

	// Settings has neither the source nor the properties, which follow.
	Settings   command.Settings
	Source     value
	Shown      string // the source in the mount table
	Place      string // where the source was on this machine, if it was
	Properties map[string]setting

	Variables       map[string]string
	SecretVariables []string

	AllowOther bool
	Owner      fusefs.Owner
	Service    service.Settings
}

// New describes the mount at dir that this process makes with s. The caller sets
// the last three fields.
func New(dir string, s command.Settings) (*Record, error) {
	r := &Record{Dir: dir, PID: os.Getpid(), Source: sourceValue(s), Shown: s.PublicSource(), Properties: settingsOf(s)}
	r.WorkDir, _ = syscall.Getwd() // if it is gone, nothing starts there
	r.Place, _ = source.LocalPath(s.Source, s.Properties)
	r.Variables, r.SecretVariables = readVariables()

	var err error
	s.Source, s.Properties, s.Moves = "", nil, slices.Clone(s.Moves)
	s.Confine, err = resolvePrefixes(s.Confine)
	for i, prefix := range s.Confine {
		s.Confine[i] = secret.Locations(prefix)
	}
	for i, m := range s.Moves {
		s.Moves[i].From, s.Moves[i].To = secret.Locations(m.From), secret.Locations(m.To)
	}
	r.Settings = s
	return r, err
}
