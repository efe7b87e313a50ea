// Package property knows the settings that PyIceberg and Iceberg's Java library
// define for catalogs and stores, and what bergfs does with each.
//
// A setting that is dropped in silence can make bergfs act as someone else or
// reach another server. So each one is honoured, harmless or refused. The table
// has a file for each area, and docs/reference/properties.md is generated from it:
//
//	go test ./internal/base/property -update
//
// Any value may be a secret, so no message quotes one.
package property

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/bergfs/bergfs/internal/base/option"
	"github.com/bergfs/bergfs/internal/base/secret"
)

// An area is a section of the table.
type area struct {
	title, intro string
	store        string // the scheme of the store that the rows are about, if any
	rows         []row
}

var areas = []area{general, rest, sql, glue, hive, aws, s3, oss, gcs, azure, hdfs, encryption}

// A row gives some properties one treatment.
type row struct {
	// names has spaces between them. One that ends in * is a prefix, and applies
	// to the properties that have neither a row nor a longer prefix.
	names string

	// Exactly one of these is set. They are Markdown.
	honoured string // what the properties mean, in sentences
	harmless string // why they make no difference, in sentences
	refused  string // why not, to follow "is not supported: "

	remedy string      // for a refused row, in Markdown
	option option.Name // if set, it fills the remedy's %s

	unless    []string // the values that are harmless in a refused row
	values    []string // if set, the only values of an honoured row
	boolean   bool
	perBucket bool   // the rest of the name is the one bucket that it applies to
	warning   string // for a harmless row whose effect the user may miss
	chooses   choice
}

// A choice is what a store's setting decides. It matters when a server sends the
// setting: see [CheckServed].
type choice int

const (
	identity choice = iota + 1 // whom to read as
	route                      // where requests go
)

// ifFalse is the unless of a feature that bergfs lacks.
var ifFalse = []string{"false"}

// An entry is one name in the table.
type entry struct {
	name  string
	store string
	row
}

var entries = sync.OnceValue(func() (all []entry) {
	for _, a := range areas {
		for _, r := range a.rows {
			for name := range strings.FieldsSeq(r.names) {
				all = append(all, entry{name, a.store, r})
			}
		}
	}
	return all
})

// IsHarmless reports whether a property makes no difference to bergfs.
func IsHarmless(name string) bool {
	e, _ := lookup(name)
	return e.harmless != ""
}

// IsIgnored reports whether a property is harmless or unknown.
func IsIgnored(name string) bool {
	e, known := lookup(name)
	return !known || e.harmless != ""
}

// IsSecret reports whether all of a property's value may be a secret.
func IsSecret(name string) bool {
	e, _ := lookup(name)
	isHeader := e.name == "header.*" && !strings.EqualFold(name, "header.X-Iceberg-Access-Delegation")
	return isHeader || secret.IsName(name)
}

func lookup(name string) (best entry, found bool) {
	for _, e := range entries() {
		if e.name == name {
			return e, true
		}
		if prefix, ok := strings.CutSuffix(e.name, "*"); ok && strings.HasPrefix(name, prefix) && len(e.name) > len(best.name) {
			best, found = e, true
		}
	}
	return best, found
}

// Canonical returns the table's spelling of a name that PyIceberg's configuration
// cannot hold as it is: a file's names are put in lower case, and a variable's
// also get hyphens for underscores. Any other name is returned unchanged.
func Canonical(name string) string { return cmp.Or(canonicalNames()[name], name) }

var canonicalNames = sync.OnceValue(func() map[string]string {
	names := make(map[string]string)
	for _, e := range entries() {
		lower := strings.ToLower(e.name)
		names[lower], names[strings.ReplaceAll(lower, "_", "-")] = e.name, e.name
	}
	for _, e := range entries() { // An exact spelling wins.
		names[e.name] = e.name
	}
	return names
})

// Bool takes the words that PyIceberg's strtobool does, in any letter case and
// with spaces around them. Blank text is false. The name is for the error.
func Bool(name, text string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "t", "yes", "y", "on", "1":
		return true, nil
	case "false", "f", "no", "n", "off", "0", "":
		return false, nil
	}
	return false, fmt.Errorf("property %s must be true or false", name)
}

// remedyText returns the remedy, with its option as the running program spells it.
func (r row) remedyText() string { return strings.Replace(r.remedy, "%s", r.option.String(), 1) }

// tolerates reports whether a value is harmless in a refused row.
func (r row) tolerates(value string) bool {
	if is, err := Bool("", value); r.boolean && err == nil {
		value = fmt.Sprint(is)
	}
	return slices.ContainsFunc(r.unless, func(v string) bool { return strings.EqualFold(v, strings.TrimSpace(value)) })
}
