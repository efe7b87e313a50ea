package mount

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bergfs/bergfs/fusefs"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/base/terminal"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/output"
	"github.com/bergfs/bergfs/internal/cli/mount/record"
)

// RemountCommand returns `bergfs remount`.
func RemountCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "remount DIR",
		Short: "Revive a mount whose process has died",
		Long: `Mount DIR again after its process was killed, with the source and flags that it
had. Flags given here win over those, but --property adds to the old properties
and --confine can only be narrowed. A mount that works is left alone, and the exit
code is then 0, or 1 if you gave it new flags.

Each mount keeps a private record for this beside its log, until it is removed.
The record has the mount's working directory, where relative paths in properties
start, and the variables that choose an identity or an endpoint, such as
AWS_PROFILE, PGUSER and HOME. Those are used in place of your shell's. Files such
as ~/.aws/credentials are read as they are now. If the catalog's configuration has
changed, you must confirm each new or changed property with --property.

The record has no secret, so remount looks for each again, and cannot tell whether
it is still the same person's. It says where it found each secret, and names those
that are missing. To do without one, give it an empty value.
  a secret property     comes from the catalog's configuration or --property,
                        and only from --property if it was given that way before
  a database password   comes from --property jdbc.password, PGPASSWORD or
                        MYSQL_PWD, or in the whole URL from --property uri
  a secret variable     must be set if the mount had it, and is ignored if not`,
		Example: `  bergfs remount /mnt/lake
  bergfs remount /mnt/lake --memory 4G --property token="$TOKEN"`,
		Args:              command.Positional("DIR"),
		ValidArgsFunction: completeMounts,
	}
	var job mountJob
	flags := job.addFlags(cmd)
	overrides := postponeFlags(cmd)
	start := addStartFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := start.prepare(cmd); err != nil {
			return err
		}
		r, err := findDead(args[0])
		if live, ok := errors.AsType[*liveError](err); ok && len(*overrides) == 0 {
			output.Linef(cmd.OutOrStdout(), "The mount at %s works, and is left alone.", live.dir)
			return nil
		} else if err != nil {
			return err
		}
		flags.Values = r.Settings
		flags.Values.Moves = nil // or --relocate would add to them
		job = mountJob{Dir: r.Dir, Access: access{r.AllowOther, r.Owner}, Service: r.Service, MakeDir: true, Revives: true}
		for _, set := range *overrides {
			if err := set(); err != nil {
				return err
			}
		}
		s, err := flags.Settings("")
		if err != nil {
			return err
		}
		if s.Moves == nil {
			s.Moves = r.Settings.Moves
		}
		var taken []string
		if job.Settings, taken, err = r.Restore(s); err != nil {
			return err
		}
		if len(taken) > 0 {
			output.Notef(cmd.ErrOrStderr(), "secrets are not kept, so the mount now reads with %s", strings.Join(taken, ", "))
		}
		return start.run(cmd, job)
	}
	return cmd
}

// A liveError says that a mount needs no reviving.
type liveError struct{ dir string }

func (e *liveError) Error() string {
	return fmt.Sprintf("the mount at %s works, and is left alone", e.dir)
}

// findDead returns the record of the dead mount that holds a path. The mount may
// also be gone, as after a loss of power or a remount that failed.
func findDead(typed string) (*record.Record, error) {
	dir, err := command.ResolvePath(typed)
	if err != nil {
		return nil, err
	}
	src := "SOURCE"
	_, m, notMounted := command.FindMount(dir)
	if notMounted == nil {
		dir = m.Dir
		src, _ = fusefs.Recognize(m.Type, m.Source)
		switch report := inspect(m); report.State {
		case stateDead:
		case stateServing:
			return nil, fault.Wrap(&liveError{dir}).WithRemedy("to change its flags, run `bergfs unmount %s` and mount it again", terminal.Quote(dir))
		default:
			return nil, fault.Errorf("the mount at %s is %s, and is left alone", dir, report.State).WithRemedy("%s", report.Problem)
		}
	}
	r, err := record.Load(dir)
	switch {
	case errors.Is(err, record.ErrNone) && notMounted != nil:
		err = errors.New("nothing is mounted there, and no mount of yours has died there")
	case err == nil && notMounted == nil && r.Shown != src:
		err = record.ErrNone // that is an earlier mount's
	case err == nil:
		return r, nil
	}
	return nil, fault.Wrap(err).In(dir).WithRemedy("run `bergfs mount %s %s` with the flags that it needs", terminal.Quote(src), terminal.Quote(dir))
}

// postponeFlags makes the flags that cmd has so far keep what they are given, to
// be set over a record once that has been found. They have no defaults then.
func postponeFlags(cmd *cobra.Command) *[]func() error {
	var pending []func() error
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		f.Value, f.DefValue = postponed{f.Value, f.Name, &pending}, ""
		f.Usage, _, _ = strings.Cut(f.Usage, " (default")
	})
	return &pending
}

type postponed struct {
	pflag.Value
	name    string
	pending *[]func() error
}

func (p postponed) String() string { return "" }

func (p postponed) Set(text string) error {
	*p.pending = append(*p.pending, func() error {
		if err := p.Value.Set(text); err != nil {
			return command.Usagef("--%s: %w", p.name, err)
		}
		return nil
	})
	return nil
}
