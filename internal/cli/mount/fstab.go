package mount

import (
	"errors"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/state"
)

// genericOptions are accepted and ignored. People write them for mount(8), systemd
// and other FUSE programs, but none can change a mount that is always read-only,
// nosuid and nodev, and whose files all have one mode.
var genericOptions = strings.Fields(`
	defaults ro rw auto noauto nofail _netdev comment user nouser users owner noowner group nogroup
	suid nosuid dev nodev exec noexec sync async dirsync mand nomand silent loud iversion noiversion
	atime noatime diratime nodiratime relatime norelatime strictatime nostrictatime lazytime nolazytime
	default_permissions`)

// FromMountHelper recognizes the command line that mount.fuse3 makes of a line
// in /etc/fstab, `SOURCE DIR -o OPTIONS`, and returns it as a mount command.
// The helper always adds suid or nosuid, which tells a catalog that is named
// like a command from that command.
func FromMountHelper(args []string) (_ []string, ok bool) {
	if len(args) != 4 || args[2] != "-o" || args[0] == "mount" {
		return args, false
	}
	if !isHelperList(args[3]) {
		return args, false
	}
	return []string{"mount", "-o", args[3], "--", args[0], args[1]}, true
}

func isHelperList(list string) bool {
	options, _ := splitOptions(list) // the mount command reports the error
	return slices.Contains(options, "suid") || slices.Contains(options, "nosuid")
}

// fromFstab reports whether a mount command is one that [FromMountHelper] made.
func fromFstab(cmd *cobra.Command) bool {
	lists, err := cmd.Flags().GetStringArray("options")
	return err == nil && cmd.ArgsLenAtDash() == 0 && slices.ContainsFunc(lists, isHelperList)
}

// applyOptions sets the flags that a list such as allow_other,memory=2G names.
func applyOptions(cmd *cobra.Command, list string) error {
	options, err := splitOptions(list)
	if err != nil {
		return command.Usage(err)
	}
	for _, option := range options {
		name, value, hasValue := strings.Cut(option, "=")
		if slices.Contains(genericOptions, name) || strings.HasPrefix(strings.ToLower(name), "x-") {
			continue
		}
		flag := cmd.Flags().Lookup(strings.ReplaceAll(name, "_", "-"))
		switch {
		case flag == nil, flag.Name == "help", flag.Name == "options":
			return command.Usagef("unknown mount option %q", name) // without its value, which may be a secret
		case !hasValue && flag.NoOptDefVal == "":
			return command.Usagef("mount option %s wants a value, as in %[1]s=VALUE", name)
		case !hasValue:
			value = flag.NoOptDefVal
		}
		if err := flag.Value.Set(value); err != nil {
			return command.Usagef("mount option %s: %w", name, err)
		}
	}
	return nil
}

// splitOptions cuts at the commas outside double quotes, as mount(8) does, and
// drops the quotes.
func splitOptions(list string) (options []string, err error) {
	var option []byte
	quoted := false
	for _, c := range []byte(list + ",") {
		switch {
		case c == '"':
			quoted = !quoted
		case c != ',' || quoted:
			option = append(option, c)
		case len(option) > 0:
			options, option = append(options, string(option)), nil
		}
	}
	if quoted {
		return options, errors.New("the mount options have a double quote that is not closed")
	}
	return options, nil
}

// restoreHome sets HOME from the user database, for a mount that starts without
// a login: its catalogs, credentials, cache and log are then where they are
// in a shell. A user with no home of their own stays without.
func restoreHome() error {
	if os.Getenv("HOME") != "" {
		return nil
	}
	u, err := user.LookupId(strconv.Itoa(os.Geteuid()))
	if err != nil {
		return nil
	}
	if info, err := os.Stat(u.HomeDir); err != nil || !state.IsOwn(info) {
		return nil
	}
	return os.Setenv("HOME", u.HomeDir)
}
