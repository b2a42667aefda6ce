package daemon

import (
	"errors"
	"io"
	"net"
	"os"
)

// takeNotifySocket returns where systemd waits for a service to be ready, if it does,
// and keeps that from the jobs and callbacks that the daemon starts.
func takeNotifySocket() string {
	const name = "NOTIFY_SOCKET"
	defer func() { _ = os.Unsetenv(name) }() // it never fails on Linux
	return os.Getenv(name)
}

func notifyReady(socket string) error {
	if socket == "" {
		return nil
	}
	conn, err := net.Dial("unixgram", socket)
	if err != nil {
		return err
	}
	_, err = io.WriteString(conn, "READY=1")
	return errors.Join(err, conn.Close())
}
