package record

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/property"
	"github.com/bergfs/bergfs/internal/base/secret"
	"github.com/bergfs/bergfs/internal/base/terminal"
	"github.com/bergfs/bergfs/internal/catalog/source"
	"github.com/bergfs/bergfs/internal/catalog/sqlcatalog"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/store"
	"github.com/bergfs/bergfs/storage"
)

const passwordProperty = "jdbc.password"

// A value is a source or a property's value, as far as it may be written down.
type value struct {
	Public string
	Secret bool `json:",omitempty"` // some or all of it is left out
}

// A setting is a property that made a difference to the mount.
type setting struct {
	value
	// Overrides says that the configuration must not supply it: it came from
	// --property and, if it is a secret, the configuration had another.
	Overrides bool `json:",omitempty"`
}

func valueOf(name, text string) value {
	public, isSQL := sqlcatalog.WithoutSecrets(text)
	switch {
	case property.IsSecret(name):
		public = ""
	case isSQL:
	case store.IsRemote(storage.Scheme(text)): // where @ may be part of a name
		public = secret.Locations(text)
	case strings.Contains(text, "://"):
		public = secret.URL(text)
	case strings.Contains(text, ":") && strings.Contains(text, "@"): // a proxy's USER:PASSWORD@HOST
		public = ""
	default:
		public = secret.Locations(text)
	}
	return value{Public: public, Secret: public != text}
}

func sourceValue(s command.Settings) value {
	if _, isLocal := source.LocalPath(s.Source, s.Properties); isLocal {
		return value{Public: s.PublicSource()} // a name, or an absolute path
	}
	return valueOf("", s.Source)
}

// settingsOf returns the properties that s opens its source with.
func settingsOf(s command.Settings) map[string]setting {
	given, configured := canonical(s.Properties), source.Configured(s.Source)
	settings := map[string]setting{}
	for name, text := range source.Properties(s.Source, s.Properties) {
		if property.IsIgnored(name) {
			continue
		}
		v := valueOf(name, text)
		_, isGiven := given[name]
		other, isConfigured := configured[name]
		settings[name] = setting{v, isGiven && (!v.Secret || isConfigured && other != text)}
	}
	return settings
}

func canonical(properties map[string]string) map[string]string {
	renamed := make(map[string]string, len(properties))
	for name, text := range properties {
		renamed[property.Canonical(name)] = text
	}
	return renamed
}

// restoreSource sets the source in s. The secret parts of a URL come from the
// property uri, which then holds all of it, or from a database's password.
func (r *Record) restoreSource(s *command.Settings, found *secrets) error {
	s.Source = r.Source.Public
	if !r.Source.Secret {
		return nil
	}
	if uri, ok := s.Properties["uri"]; ok {
		if valueOf("", uri).Public != r.Source.Public {
			return fault.Errorf("property uri is not the mount's source, %s", r.Source.Public).WithRemedy("give that URL with its secrets, or %s", r.mountAnew())
		}
		s.Source = uri
		delete(s.Properties, "uri")
		return nil
	}
	if _, isSQL := sqlcatalog.WithoutSecrets(s.Source); !isSQL {
		found.needed = append(found.needed, "--property uri=URL")
	} else if _, ok := r.Properties[passwordProperty]; !ok {
		found.password(s)
	}
	return nil
}

// restoreProperties adds the mount's properties to those in s, which win.
func (r *Record) restoreProperties(s *command.Settings, found *secrets) error {
	given, configured := maps.Clone(s.Properties), source.Configured(s.Source)
	for _, name := range slices.Sorted(maps.Keys(r.Properties)) {
		was := r.Properties[name]
		text, isConfigured := configured[name]
		_, isGiven := given[name]
		switch now := valueOf(name, text); {
		case isGiven:
		case isConfigured && !was.Overrides && now.Public != was.Public:
			return fault.Errorf("property %s of the catalog %s was %q, and is now %q", name, s.Source, was.Public, now.Public).
				WithRemedy("choose with --property %s, or %s", terminal.Quote(name+"=VALUE"), r.mountAnew())
		case isConfigured && !was.Overrides && now.Secret:
			found.taken = append(found.taken, "the configuration's "+name)
		case isConfigured && !was.Overrides && !was.Secret:
		case !was.Secret:
			s.Properties[name] = was.Public
		case name == passwordProperty:
			found.password(s)
		default:
			found.needed = append(found.needed, "--property "+terminal.Quote(name+"=VALUE"))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(configured)) {
		_, had := r.Properties[name]
		if _, isGiven := given[name]; !had && !isGiven && !property.IsIgnored(name) {
			return fault.Errorf("the catalog %s now has the property %s, which the mount did not have", s.Source, name).
				WithRemedy("remove it, confirm it with --property %s, or %s", terminal.Quote(name+"=VALUE"), r.mountAnew())
		}
	}
	return nil
}

// secrets is what became of those that the mount had.
type secrets struct {
	taken  []string // where each was found, unless on the command line
	needed []string // how to give each of the rest
}

// password finds that of a SQL catalog, where the database's own clients do.
func (found *secrets) password(s *command.Settings) {
	if _, ok := s.Properties[passwordProperty]; ok {
		return
	}
	address := cmp.Or(source.Configured(s.Source)["uri"], s.Source)
	variable := "MYSQL_PWD"
	if scheme, _, _ := strings.Cut(strings.ToLower(address), "://"); strings.Contains(scheme, "postgres") {
		variable = "PGPASSWORD"
	}
	if s.Properties[passwordProperty] = os.Getenv(variable); s.Properties[passwordProperty] != "" {
		found.taken = append(found.taken, "$"+variable)
	} else {
		found.needed = append(found.needed, fmt.Sprintf("--property %s=VALUE (or $%s)", passwordProperty, variable))
	}
}
