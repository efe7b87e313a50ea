package mount

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/bergfs/bergfs/fusefs"
	"github.com/bergfs/bergfs/internal/base/terminal"
	"github.com/bergfs/bergfs/internal/cli/command"
	"github.com/bergfs/bergfs/internal/cli/command/mounttable"
	"github.com/bergfs/bergfs/internal/cli/serve/client"
	"github.com/bergfs/bergfs/internal/cli/serve/registry"
	"github.com/bergfs/bergfs/snapshotfs"
)

type mountState string

const (
	stateServing    mountState = "serving"
	stateDead       mountState = "dead"         // its process is gone
	stateStuck      mountState = "unresponsive" // its process is there, and silent
	stateUnreadable mountState = "unreadable"   // usually another user's
)

// A statusReport is what can be learned about a mount or a server from outside.
type statusReport struct {
	Dir     string     `json:"mount_point,omitempty"`
	URL     string     `json:"url,omitempty"`
	Source  string     `json:"source"`
	State   mountState `json:"state"`
	Problem string     `json:"problem,omitempty"` // why it is not serving
	Log     string     `json:"log,omitempty"`

	*snapshotfs.Status // nil unless serving
}

func inspect(m mounttable.Mount) statusReport {
	r := statusReport{Dir: m.Dir, Log: findLog(m.Dir)}
	r.Source, _ = fusefs.Recognize(m.Type, m.Source)
	status, err := command.ReadStatus(m.Dir)
	switch {
	case err == nil:
		r.State, r.Status = stateServing, status
	case command.IsDeadMount(err):
		r.State, r.Problem = stateDead, "its process is gone; revive it with `bergfs remount "+terminal.Quote(m.Dir)+"`, or clear it with `bergfs unmount`"
	case errors.Is(err, os.ErrDeadlineExceeded):
		r.State, r.Problem = stateStuck, "its process is stopped or overloaded; `bergfs unmount --lazy` removes the mount"
	case errors.Is(err, fs.ErrPermission):
		r.State, r.Problem = stateUnreadable, "it is another user's; ask as that user"
	default:
		r.State, r.Problem = stateUnreadable, err.Error()
	}
	return r
}

// inspectServers reports on the servers that this user runs on this machine.
func inspectServers() (reports []statusReport) {
	for _, e := range registry.List() {
		r := statusReport{URL: e.URL}
		switch {
		case errors.Is(e.Err, os.ErrDeadlineExceeded):
			r.State, r.Problem = stateStuck, "process "+e.PID+" is stopped or overloaded"
		case e.Err != nil || e.Status == nil:
			r.State, r.Problem = stateUnreadable, fmt.Sprintf("process %s gives no status (%v)", e.PID, e.Err)
		default:
			r.State, r.Source, r.Status = stateServing, e.Status.Source, e.Status
		}
		reports = append(reports, r)
	}
	return reports
}

// inspectServer reports on the server at a URL. Only one that inspectServers does not find needs its keys.
func inspectServer(ctx context.Context, typed string) (statusReport, error) {
	server, _, err := client.ParseURL(typed)
	if err != nil {
		return statusReport{}, err
	}
	spellings := []string{server.String(), strings.Replace(server.String(), "//localhost:", "//127.0.0.1:", 1)}
	for _, r := range inspectServers() {
		if slices.Contains(spellings, r.URL) {
			return r, nil
		}
	}
	c, err := client.New(server)
	if err != nil {
		return statusReport{}, fmt.Errorf("no server of yours on this machine has that URL, and %w", err)
	}
	status, err := c.Status(ctx)
	if err != nil {
		return statusReport{}, err
	}
	return statusReport{URL: server.String(), Source: status.Source, State: stateServing, Status: status}, nil
}
