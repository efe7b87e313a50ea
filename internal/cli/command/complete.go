package command

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/iceberg"
	"github.com/bergfs/bergfs/internal/catalog/source"
	"github.com/bergfs/bergfs/internal/cli/command/complete"
	"github.com/bergfs/bergfs/internal/cli/command/lookup"
	"github.com/bergfs/bergfs/snapshotfs"
)

// completionTimeout is how long a press of Tab may wait for storage or a mount.
const completionTimeout = 3 * time.Second

// CompleteSource offers the names of catalogs. A shell offers paths only in place
// of our words, so where there are names the paths are added here.
func CompleteSource(typed string) ([]string, cobra.ShellCompDirective) {
	words, _ := source.Names() // a completion has nowhere to show an error
	words = slices.DeleteFunc(words, func(name string) bool { return !complete.CanOffer(name, typed) })
	if len(words) == 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	entries, _ := os.ReadDir(".")
	for _, e := range entries {
		name := e.Name()
		if !complete.CanOffer(name, typed) || strings.HasPrefix(name, ".") || slices.Contains(words, name) {
			continue
		}
		if e.IsDir() {
			name += "/"
		}
		words = append(words, name)
	}
	return words, cobra.ShellCompDirectiveNoFileComp
}

// addCompletions completes the command's arguments, and those of its flags that name columns.
func (sf *SourceFlags) addCompletions(form ArgForm) {
	sf.cmd.ValidArgsFunction = func(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		return sf.completeArg(form, args, typed)
	}
	for flag, columns := range map[string]func([]iceberg.Field, string) []string{
		"columns": complete.Columns, "key": complete.Key, "where": complete.Condition,
	} {
		if sf.cmd.Flags().Lookup(flag) == nil {
			continue
		}
		cobra.CheckErr(sf.cmd.RegisterFlagCompletionFunc(flag, func(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			words := sf.wordsFromTree(form, args, func(ctx context.Context, tree *snapshotfs.Tree, args []string) []string {
				return columns(form.fields(ctx, tree, args), typed)
			})
			return words, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
		}))
	}
}

func (sf *SourceFlags) completeArg(form ArgForm, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	inMount := InMount(cmp.Or(OptionalArg(args, 0), ".")) && !source.IsName(OptionalArg(args, 0))
	switch {
	case len(args) == 0 && (!inMount || form < TableAndRevision || typed != "" && isExplicitPath(typed)):
		return CompleteSource(typed)
	case form == PathAndOut && (len(args) == 2 || len(args) == 1 && inMount):
		return nil, cobra.ShellCompDirectiveDefault
	case len(args) > 2:
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	words := sf.wordsFromTree(form, args, func(ctx context.Context, tree *snapshotfs.Tree, long []string) []string {
		base := lookup.CleanPath(OptionalArg(long, 0))
		mayNameMore := len(args) < 2 // SOURCE, or a path in a mount, is all that there is so far
		if form <= PathAndOut {
			if !mayNameMore {
				return nil
			}
			return complete.Paths(ctx, tree, base, typed)
		}
		switch t, err := lookup.Table(ctx, tree, base); {
		case err != nil && mayNameMore:
			return complete.Tables(ctx, tree, base, typed)
		case err != nil, len(long) > 1, form == TableArg:
			return nil
		case form == TableAndRange:
			return complete.Ranges(t, typed)
		default:
			return complete.Revisions(t, typed)
		}
	})
	switch {
	case len(words) == 0 && len(args) == 0:
		return CompleteSource(typed)
	case len(words) == 0 && len(args) == 1 && inMount && form == TableAndRange: // the second of two directories
		return nil, cobra.ShellCompDirectiveDefault
	case len(words) == 1 && !complete.IsUnfinished(words[0]):
		return words, cobra.ShellCompDirectiveNoFileComp
	}
	return words, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

// fields returns the columns of the rows that the arguments after SOURCE name.
func (form ArgForm) fields(ctx context.Context, tree *snapshotfs.Tree, args []string) []iceberg.Field {
	if form <= PathAndOut {
		return complete.FieldsAt(ctx, tree, OptionalArg(args, 0))
	}
	if t, err := lookup.Table(ctx, tree, OptionalArg(args, 0)); err == nil {
		return complete.FieldsOf(t, OptionalArg(args, 1))
	}
	if t, err := lookup.Table(ctx, tree, "."); err == nil { // TABLE is left out
		return complete.FieldsOf(t, OptionalArg(args, 0))
	}
	return nil
}

// wordsFromTree opens the source that args name, and calls find with the arguments
// that follow SOURCE in their long form. It gives up silently after completionTimeout.
func (sf *SourceFlags) wordsFromTree(form ArgForm, args []string, find func(context.Context, *snapshotfs.Tree, []string) []string) []string {
	ctx, cancel := context.WithTimeout(sf.cmd.Context(), completionTimeout)
	defer cancel()
	if form == TableAndRange {
		form = TableAndRevision // which does not insist on its last argument
	}
	found := make(chan []string, 1)
	// A system call on a stuck mount cannot be cancelled, so this goroutine may last until the command exits.
	go func() {
		var words []string
		defer func() { found <- words }()
		args, err := sf.expandMountPath(form, args)
		if err != nil || len(args) == 0 {
			return
		}
		if s, err := sf.Settings(args[0]); err == nil {
			_ = s.WithTree(ctx, func(tree *snapshotfs.Tree) error {
				words = find(ctx, tree, args[1:])
				return nil
			})
		}
	}()
	select {
	case words := <-found:
		return words
	case <-ctx.Done():
		return nil
	}
}
