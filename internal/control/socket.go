// Package control is submitd's Unix socket. A command that has changed the
// database connects to wake submitd, which answers with its health. A
// command that stays on the line may then ask why jobs wait.
package control

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"
)

const socketName = "submitd.sock"

// Health is what submitd says of itself.
type Health struct {
	Troubles []Trouble `json:"troubles"`
}

// Trouble is something that submitd keeps failing to do, and keeps trying.
type Trouble struct {
	What  string    `json:"what"`
	Error string    `json:"error"`
	Since time.Time `json:"since"`
}

// Wake tells the submitd whose socket is in dir to look at the database. It
// never waits, and fails if none runs on this machine.
func Wake(dir string) error {
	conn, err := dial(dir)
	if err != nil {
		return err
	}
	return conn.Close()
}

// Ask returns the health of the submitd whose socket is in dir.
func Ask(dir string) (health Health, err error) {
	conn, err := dial(dir)
	if err != nil {
		return health, err
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(5 * time.Second)); err != nil {
		return health, err
	}
	err = json.NewDecoder(conn).Decode(&health)
	return health, err
}

// Serve makes the socket in dir, and answers each connection with what woken returns
// and each question with explain, until stop is called. The caller must be the only submitd of that folder.
func Serve(dir string, woken func() Health, explain Explainer) (stop func(), err error) {
	path := filepath.Join(dir, socketName)
	_ = os.Remove(path) // a killed submitd leaves it behind
	listener, err := inFolder(dir, func(address string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: address})
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	listener.SetUnlinkOnClose(false) // its address has ceased to mean anything
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go converse(conn, woken(), explain)
		}
	}()
	return func() { _, _ = listener.Close(), os.Remove(path) }, nil
}

func dial(dir string) (net.Conn, error) {
	return inFolder(dir, func(address string) (net.Conn, error) { return net.Dial("unix", address) })
}

// inFolder gives use a short address for the socket, as one may have only
// about 100 bytes and $CRS_HOME can be longer.
func inFolder[T any](dir string, use func(address string) (T, error)) (none T, _ error) {
	folder, err := os.Open(dir)
	if err != nil {
		return none, err
	}
	defer folder.Close()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), socketName))
}
