package monitor

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"crs/internal/config"
	"crs/logserver"
)

// The files in the monitor's folder.
const addressFile, tokenFile, metricsTokenFile = "address", "token", "metrics-token"

// Access is what it takes to reach a monitor. A program sends a token as "Authorization: Bearer TOKEN".
type Access struct {
	Address string // such as "http://127.0.0.1:9630"
	// Token opens everything. It is new at each start, so it is of no use to whoever takes the port of a stopped monitor.
	Token string
	// MetricsToken opens /metrics and /healthz alone, and is kept.
	MetricsToken string
}

// Link is the address that logs a browser in, to act as a user.
func (a Access) Link(user string) string {
	return a.Address + "/?" + url.Values{"token": {a.Token}, "user": {user}}.Encode()
}

// ReadAccess returns that of the installation's latest monitor.
func ReadAccess(home config.Home) (a Access, err error) {
	for name, value := range a.files() {
		data, readErr := os.ReadFile(filepath.Join(home.Monitor(), name))
		*value, err = strings.TrimSpace(string(data)), errors.Join(err, readErr)
	}
	return a, err
}

func (a *Access) files() map[string]*string {
	return map[string]*string{addressFile: &a.Address, tokenFile: &a.Token, metricsTokenFile: &a.MetricsToken}
}

// listen takes the port, and records the way in.
func listen(cfg *config.Config) (net.Listener, Access, error) {
	last, err := ReadAccess(cfg.Home)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, Access{}, err
	}
	_, lastPort, _ := net.SplitHostPort(strings.TrimPrefix(last.Address, "http://")) // there is none at first
	listener, err := logserver.Bind(cfg.Monitor.Listen, lastPort)
	if err != nil {
		return nil, Access{}, fmt.Errorf("monitor.listen: %w", err)
	}
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	a := Access{"http://" + net.JoinHostPort(host, port), rand.Text(), last.MetricsToken}
	if a.MetricsToken == "" {
		a.MetricsToken = rand.Text()
	}
	err = os.MkdirAll(cfg.Home.Monitor(), 0o700)
	for name, value := range a.files() {
		err = errors.Join(err, renameio.WriteFile(filepath.Join(cfg.Home.Monitor(), name), []byte(*value+"\n"), 0o600, renameio.WithStaticPermissions(0o600)))
	}
	if err != nil {
		return nil, Access{}, errors.Join(err, listener.Close())
	}
	return listener, a, nil
}
