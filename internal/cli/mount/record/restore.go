package record

import (
	"os"
	"slices"
	"strings"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/secret"
	"github.com/bergfs/bergfs/internal/base/terminal"
	"github.com/bergfs/bergfs/internal/catalog/source"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/store/confine"
	"github.com/bergfs/bergfs/storage"
)

// Restore puts this process in the mount's working directory and environment, and
// completes s, which is r.Settings with the user's new flags over it. It also
// says where it took secrets from, since they may be someone else's by now.
func (r *Record) Restore(s command.Settings) (_ command.Settings, taken []string, err error) {
	var found secrets
	if s.Confine, err = resolvePrefixes(s.Confine); err != nil { // before the directory changes
		return s, nil, err
	}
	if err := r.checkLocations(s, &found); err != nil {
		return s, nil, err
	}
	if err := r.restoreVariables(&found); err != nil {
		return s, nil, err
	}
	if os.Chdir(r.WorkDir) != nil { // what was relative to it is then not found
		if err := os.Chdir("/"); err != nil {
			return s, nil, err
		}
	}
	s.Properties = canonical(s.Properties)
	if err := r.restoreSource(&s, &found); err != nil {
		return s, nil, err
	}
	if err := r.restoreProperties(&s, &found); err != nil {
		return s, nil, err
	}
	if len(found.needed) > 0 {
		return s, nil, fault.Errorf("the mount at %s had secrets, which bergfs does not keep", r.Dir).
			WithRemedy("give %s; an empty value goes without", strings.Join(found.needed, ", "))
	}
	if place, _ := source.LocalPath(s.Source, s.Properties); place != r.Place {
		return s, nil, fault.Errorf("the source %s no longer leads where it did", r.Source.Public).WithRemedy("%s", r.mountAnew())
	}
	return s, found.taken, nil
}

// checkLocations refuses a --confine that reaches further than the mount's did,
// and asks for the locations that were recorded without their keys.
func (r *Record) checkLocations(s command.Settings, found *secrets) error {
	masked := func(location string) bool { return strings.Contains(location, secret.Mask) }
	if slices.ContainsFunc(s.Moves, func(m storage.Move) bool { return masked(m.From + m.To) }) {
		found.needed = append(found.needed, "--relocate OLD=NEW")
	}
	if slices.ContainsFunc(s.Confine, masked) {
		found.needed = append(found.needed, "--confine PREFIX")
	}
	was := r.Settings.Confine
	for _, prefix := range s.Confine {
		prefix = secret.Locations(prefix)
		if len(was) > 0 && !slices.ContainsFunc(was, func(outer string) bool { return confine.Holds(outer, prefix) }) {
			return fault.Errorf("%s is outside the mount's --confine, which was %s", prefix, strings.Join(was, " and ")).
				WithRemedy("remount can only narrow that; to widen it, %s", r.mountAnew())
		}
	}
	return nil
}

// resolvePrefixes returns a copy in which local paths are absolute and free of links.
func resolvePrefixes(prefixes []string) (resolved []string, err error) {
	for _, prefix := range prefixes {
		if path, ok := storage.LocalPath(prefix); ok {
			if prefix, err = command.ResolvePath(path); err != nil {
				return nil, err
			}
		}
		resolved = append(resolved, prefix)
	}
	return resolved, nil
}

func (r *Record) mountAnew() string {
	return "start over with `bergfs mount " + terminal.Quote(r.Source.Public) + " " + terminal.Quote(r.Dir) + "` and its flags"
}
