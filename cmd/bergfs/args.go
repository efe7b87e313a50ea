package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// positional accepts the required arguments and then the optional ones, whose
// names are in brackets, and names the one that is missing or empty.
func positional(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) > len(names) {
			return fmt.Errorf("too many arguments: want %s, got %d", strings.Join(names, " "), len(args))
		}
		for i, name := range names {
			switch {
			case strings.HasPrefix(name, "["):
			case i >= len(args):
				return fmt.Errorf("%s is missing", name)
			case args[i] == "":
				return fmt.Errorf("%s is empty", name)
			}
		}
		return nil
	}
}

// optional returns an argument that may have been left out.
func optional(args []string, i int) string {
	if i < len(args) {
		return args[i]
	}
	return ""
}
