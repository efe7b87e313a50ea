package mount

import (
	"errors"
	"io"
	"math"
	"os"
	"os/user"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/bergfs/bergfs/fusefs"
	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/cli/command/output"
)

// access is who may use a mount, and whose its files seem to be.
type access struct {
	AllowOther bool
	Owner      fusefs.Owner
}

func defaultAccess() access {
	return access{Owner: fusefs.Owner{UID: uint32(os.Geteuid()), GID: uint32(os.Getegid())}}
}

func (a *access) addFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.BoolVar(&a.AllowOther, "allow-other", false, "let every user of this machine read the tables, with your credentials")
	f.Func("uid", "show `USER`, a name or a number, as the files' owner (default: you)", idFlag(&a.Owner.UID, userID))
	f.Func("gid", "show `GROUP`, a name or a number, as the files' group (default: yours)", idFlag(&a.Owner.GID, groupID))
}

// warn points out that --uid alone does not let that user in.
func (a access) warn(w io.Writer) {
	if !a.AllowOther && a.Owner.UID != defaultAccess().Owner.UID {
		output.Notef(w, "warning: user %d is shown as the owner, but has no access without --allow-other", a.Owner.UID)
	}
}

func idFlag(id *uint32, lookup func(name string) (string, error)) func(string) error {
	return func(text string) (err error) {
		if _, notNumber := strconv.Atoi(text); notNumber != nil {
			if text, err = lookup(text); err != nil {
				return fault.Wrap(err).WithRemedy("give its number")
			}
		}
		n, err := strconv.ParseUint(text, 10, 32)
		if err != nil || n == math.MaxUint32 { // the kernel's "no id"
			return errors.New("want a name, or a number from 0 to 4294967294")
		}
		*id = uint32(n)
		return nil
	}
}

func userID(name string) (string, error) {
	u, err := user.Lookup(name)
	if err != nil {
		return "", err
	}
	return u.Uid, nil
}

func groupID(name string) (string, error) {
	g, err := user.LookupGroup(name)
	if err != nil {
		return "", err
	}
	return g.Gid, nil
}
