package source

import (
	"strings"

	"github.com/bergfs/bergfs/internal/base/property"
	"github.com/bergfs/bergfs/internal/base/secret"
	"github.com/bergfs/bergfs/internal/catalog/config"
)

// Names returns the names of the configured catalogs, sorted.
func Names() ([]string, error) {
	c, err := config.Load()
	if err != nil {
		return nil, err
	}
	return c.Names(), nil
}

// IsName reports whether a source is taken for the name of a configured catalog.
func IsName(source string) bool {
	t, _ := find(source, nil) // A catalog that cannot be opened has a name too.
	return t.name != ""
}

// Warnings returns what is doubtful about a source's settings, but does not keep
// [Open] from opening it.
func Warnings(source string, properties map[string]string) []string {
	t, _ := find(source, properties) // Open reports the errors.
	warnings, _ := property.Check(t.properties)
	return warnings
}

// Configured returns the properties that the configuration has for a source, which
// are none unless it is a catalog's name.
func Configured(source string) map[string]string {
	name := strings.TrimRight(source, "/")
	c, err := config.Load()
	if err != nil || !isName(name) {
		return nil // Open reports the error.
	}
	properties, _ := c.Catalog(name)
	return properties
}

// Properties returns the properties that a source is opened with: those given,
// over those of the configuration.
func Properties(source string, given map[string]string) map[string]string {
	t, _ := find(source, given) // Open reports the errors.
	return t.properties
}

// LocalPath returns the absolute path of the file or directory that a source
// leads to, which need not exist. It reports false if the source is not local.
func LocalPath(source string, properties map[string]string) (abs string, ok bool) {
	t, err := find(source, properties)
	if err != nil {
		return "", false
	}
	return t.localPath()
}

func (t target) localPath() (abs string, ok bool) {
	if _, remote := remoteLocation(t.address); remote || !t.inFiles() {
		return "", false
	}
	path, _, err := parse(t.address)
	return path, err == nil
}

// Public returns a source as other users may see it: absolute if it is a path,
// and without the parts of a URL that can hold a secret.
func Public(source string, properties map[string]string) string {
	t, err := find(source, properties)
	if t.name != "" {
		return t.name
	} else if err != nil {
		return secret.URL(source)
	}
	if path, ok := t.localPath(); ok {
		return path
	}
	if location, ok := remoteLocation(source); ok && !holdsSecret(location) {
		return location // where @, ? and # are parts of names
	}
	return secret.URL(t.address)
}
