package command

import (
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/terminal"
	"github.com/bergfs/bergfs/internal/cli/command/where"
)

// An ArgForm is the arguments that a command takes after SOURCE.
type ArgForm int

// The forms of arguments.
const (
	PathArg          ArgForm = iota // [PATH]
	PathAndOut                      // PATH OUT
	TableArg                        // [TABLE]; a path below a table stands for the table
	TableAndRevision                // [TABLE] [REVISION]
	TableAndRange                   // [TABLE] A..B, or two directories in mounts, which are left as they are
)

// AcceptMountPaths lets the command take a path in a mount in place of SOURCE and
// of TABLE or PATH, and none at all when the working directory is in a mount. Its
// functions get the long form of their arguments, and [SourceFlags.Settings] then
// returns the mount's. It also sets up completion. Call it last, for the command to return.
func (sf *SourceFlags) AcceptMountPaths(form ArgForm) *cobra.Command {
	cmd := sf.cmd
	check, run := cmd.Args, cmd.RunE
	if flag := cmd.Flags().Lookup("where"); flag != nil {
		sf.PathFilter = func(filter string) {
			flag.Value.(*where.Condition).AddPathFilter(filter)
			flag.Changed = true
		}
	}
	cmd.Args = cobra.ArbitraryArgs
	sf.addCompletions(form)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if args, err = sf.expandMountPath(form, args); err != nil {
			return err
		}
		if err := check(cmd, args); err != nil {
			if sf.mounted != nil && len(args) > 2 && !fault.HasRemedy(err) {
				err = fault.Wrap(err).WithRemedy("the path in the mount, or else the working directory, counts as two")
			}
			return Usage(err)
		}
		return run(cmd, args)
	}
	return cmd
}

// expandMountPath returns args as they would be with a SOURCE.
func (sf *SourceFlags) expandMountPath(form ArgForm, args []string) ([]string, error) {
	p, rest, ok := form.cutMountedPath(args)
	if !ok {
		return args, nil
	}
	spare := 0 // arguments that cannot be a part of the path
	if form == PathAndOut {
		spare = 1
	}
	if form <= PathAndOut && len(rest) > spare {
		p, rest = p.join(rest[0]), rest[1:]
	}
	if form > PathAndOut {
		var err error
		if p, rest, err = sf.splitAtTable(form, p, rest); err != nil {
			return nil, err
		}
	}
	if err := sf.useMount(p, rest); err != nil {
		return nil, err
	}
	if form == TableAndRange && len(rest) == 0 {
		return nil, Usage(fault.Errorf("A..B is missing").WithRemedy("add a range such as main~1..main"))
	}
	return append([]string{p.mount.Dir, p.inTree}, rest...), nil
}

// cutMountedPath finds the path in a mount that args start with, or else the working directory.
func (form ArgForm) cutMountedPath(args []string) (_ mountedPath, rest []string, ok bool) {
	here, inMount := findMountedPath(".")
	if len(args) == 0 {
		return here, nil, inMount
	}
	first, ok := findMountedPath(args[0])
	switch {
	case form == PathAndOut && len(args) == 1 && inMount && (!ok || !first.exists()):
		return here, args, true
	case !ok || args[0] == "":
		return first, nil, false
	case form == TableAndRange && len(args) == 2:
		if second, ok := findMountedPath(args[1]); ok && (!inMount || second.exists()) {
			return first, nil, false
		}
	case form >= TableAndRevision && inMount && !isExplicitPath(args[0]) && !first.exists():
		if _, _, inTable := here.table(); inTable {
			return here, args, true
		}
	}
	return first, args[1:], true
}

// isExplicitPath reports whether an argument starts as no revision does.
func isExplicitPath(arg string) bool {
	first, _, _ := strings.Cut(arg, "/")
	return slices.Contains([]string{"", ".", ".."}, first) || strings.HasPrefix(first, "~")
}

// splitAtTable returns the table that p and the arguments after it name, and the
// arguments after TABLE. A revision among them wins over that of the path.
func (sf *SourceFlags) splitAtTable(form ArgForm, p mountedPath, rest []string) (mountedPath, []string, error) {
	table, below, ok := p.table()
	if !ok && len(rest) > 0 {
		if named := p.join(rest[0]); named.exists() || p.inTree == "." || form == TableArg || len(rest) > 1 {
			p, rest = named, rest[1:]
			table, below, ok = p.table()
		}
	}
	if !ok {
		return p, rest, nil // a namespace, or a name that package lookup may know or correct
	}
	revision, filters, err := table.revisionBelow(below)
	if err != nil || form == TableArg {
		return table, rest, err
	}
	for _, filter := range filters {
		if sf.PathFilter == nil {
			return table, rest, fault.Errorf("`%s` does not take the filter in %s", sf.cmd.CommandPath(), p).
				WithRemedy("give %s", terminal.Quote(table.join(path.Join(below[:slices.Index(below, "where")]...)).String()))
		}
		sf.PathFilter(filter)
	}
	if len(rest) == 0 && revision != "" {
		rest = []string{revision}
	}
	return table, rest, nil
}
