package serve

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"syscall"

	"github.com/bergfs/bergfs/internal/base/fault"
	"github.com/bergfs/bergfs/internal/cli/serve/client"
	"github.com/bergfs/bergfs/internal/s3server"
)

// keyIDLength is that of AWS's own, which some clients check.
const keyIDLength = 20

// chooseKeys returns the keys of the environment, or else new ones. Those would
// have to be printed, so a service, whose output others can read, gets none.
func chooseKeys(isService bool) (_ s3server.Keys, generated bool, err error) {
	keys, found, err := client.KeysFromEnvironment()
	switch {
	case found || err != nil:
		return keys, false, err
	case isService:
		return keys, false, fault.Errorf("this runs as a service, so new keys would be printed to its journal").
			WithRemedy("set %s and %s, as with systemd's EnvironmentFile=", client.KeyIDVariable, client.SecretVariable)
	}
	return s3server.Keys{AccessKeyID: rand.Text()[:keyIDLength], SecretAccessKey: rand.Text()}, true, nil
}

// isJournal reports whether w leads to systemd's journal. The variable alone does
// not say so, since a desktop's terminals inherit it.
func isJournal(w io.Writer) bool {
	f, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := f.Stat()
	if err != nil {
		return false
	}
	st, ok := info.Sys().(*syscall.Stat_t)
	return ok && os.Getenv("JOURNAL_STREAM") == fmt.Sprintf("%d:%d", st.Dev, st.Ino)
}
