package where

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/spelling"
	"github.com/bergfs/bergfs/internal/base/terminal"
)

// FindField returns the field of a name as typed. Another letter case will do if only one fits.
func FindField(fields []iceberg.Field, typed string) (iceberg.Field, error) {
	var alike []iceberg.Field
	var names []string
	for _, f := range fields {
		if f.Name == typed {
			return f, nil
		}
		if strings.EqualFold(f.Name, typed) {
			alike = append(alike, f)
		}
		names = append(names, f.Name)
	}
	if len(alike) == 1 {
		return alike[0], nil
	}
	err := fault.Errorf("there is no column %q", typed)
	if len(alike) > 1 {
		return iceberg.Field{}, err.WithRemedy("use the letter case of one of %s", listNames(alike))
	}
	if closest := spelling.Closest(typed, names); closest != "" {
		return iceberg.Field{}, err.WithRemedy("did you mean %s?", QuoteName(closest))
	}
	return iceberg.Field{}, err.WithRemedy("use one of %s", listNames(fields))
}

func listNames(fields []iceberg.Field) string {
	const maxShown = 20
	var names []string
	for _, f := range fields[:min(len(fields), maxShown)] {
		names = append(names, QuoteName(f.Name))
	}
	if len(fields) > maxShown {
		names = append(names, fmt.Sprintf("and %d more", len(fields)-maxShown))
	}
	return strings.Join(names, ", ")
}

// QuoteName spells a name as a condition has it.
func QuoteName(name string) string {
	if name != "" && wordPattern.FindString(name) == name && !slices.Contains(reserved, strings.ToLower(name)) {
		return name
	}
	return `"` + terminal.Escape(strings.ReplaceAll(name, `"`, `""`)) + `"`
}
