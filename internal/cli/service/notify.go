package service

import (
	"fmt"
	"net"
	"os"
	"time"
)

const (
	notifyVariable = "NOTIFY_SOCKET"
	notifyTimeout  = 5 * time.Second
)

// A Supervisor is the service manager that started this process and waits to
// hear from it, as in sd_notify(3). The zero value stands for none.
type Supervisor struct{ socket string }

// FindSupervisor takes the supervisor's address out of the environment, so
// that the programs which this one starts do not speak for it.
func FindSupervisor() (Supervisor, error) {
	s := Supervisor{os.Getenv(notifyVariable)}
	return s, os.Unsetenv(notifyVariable)
}

// Ready lets the services that depend on this one start.
func (s Supervisor) Ready() error {
	if s.socket == "" {
		return nil
	}
	conn, err := net.Dial("unixgram", s.socket)
	if err == nil {
		defer conn.Close()
		_ = conn.SetWriteDeadline(time.Now().Add(notifyTimeout)) // fails only once closed
		_, err = conn.Write([]byte("READY=1\n"))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", notifyVariable, err)
	}
	return nil
}
