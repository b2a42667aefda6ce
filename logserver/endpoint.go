package logserver

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"

	"crs/internal/spool"
)

// The files that a server keeps in its state folder.
const (
	certificateFile = "logserver.pem"
	endpointFile    = "logserver.json"
)

// endpoint is the record of where workers find the server.
type endpoint struct {
	Host        string `json:"host"`
	Port        string `json:"port"`
	Fingerprint string `json:"fingerprint"`
}

// Listen opens the server's port and records its Endpoint in stateDir. Running
// attempts hold the endpoint in their specs, so the certificate is kept across
// restarts, and so is a port chosen for port 0, unless it has been taken.
// Workers dial the host advertise if that is set. The caller sees to it that
// only one server uses stateDir.
func Listen(stateDir, listen, advertise string) (*Server, error) {
	if _, _, err := net.SplitHostPort(advertise); err == nil {
		return nil, fmt.Errorf("advertise = %q has a port; give the host alone, and the port in listen", advertise)
	}
	if err := os.MkdirAll(stateDir, 0o700); err != nil {
		return nil, err
	}
	certificate, err := loadCertificate(filepath.Join(stateDir, certificateFile))
	if err != nil {
		return nil, err
	}
	path := filepath.Join(stateDir, endpointFile)
	last, err := readJSON[endpoint](path)
	if unlessMissing(err) != nil {
		return nil, err
	}
	listener, err := Bind(listen, last.Port)
	if err != nil {
		return nil, err
	}
	if err := record(path, listener.Addr(), advertise, certificate); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return &Server{tls.NewListener(listener, &tls.Config{
		MinVersion:             tls.VersionTLS13,
		Certificates:           []tls.Certificate{certificate},
		SessionTicketsDisabled: true,
	})}, nil
}

// Bind listens at an address. For port 0, it takes the last port again if that is free.
func Bind(listen, lastPort string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(listen)
	if err != nil {
		return nil, fmt.Errorf("listen = %q is not HOST:PORT, such as \"127.0.0.1:0\": %w", listen, err)
	}
	if port == "0" && lastPort != "" {
		listener, err := net.Listen("tcp", net.JoinHostPort(host, lastPort))
		if !errors.Is(err, syscall.EADDRINUSE) {
			return listener, err
		}
	}
	return net.Listen("tcp", listen)
}

func record(path string, bound net.Addr, advertise string, certificate tls.Certificate) error {
	host, port, err := net.SplitHostPort(bound.String())
	if err != nil {
		return err
	}
	if advertise != "" {
		host = advertise
	} else if net.ParseIP(host).IsUnspecified() {
		if host, err = os.Hostname(); err != nil {
			return err
		}
	}
	data, err := json.Marshal(endpoint{host, port, fingerprint(certificate.Certificate[0])})
	if err != nil {
		return err
	}
	if recorded, _ := os.ReadFile(path); bytes.Equal(recorded, data) {
		return nil // so a restart needs no room on the disk
	}
	return renameio.WriteFile(path, data, 0o600)
}

// Endpoint returns the address and fingerprint that the server last recorded in
// stateDir, whether or not it still runs, or the zero value if it never has.
func Endpoint(stateDir string) (spool.Logserver, error) {
	e, err := readJSON[endpoint](filepath.Join(stateDir, endpointFile))
	if err != nil {
		return spool.Logserver{}, unlessMissing(err)
	}
	return spool.Logserver{Address: net.JoinHostPort(e.Host, e.Port), Fingerprint: e.Fingerprint}, nil
}

// Ping checks that the server answers where workers dial it, with the certificate that they expect.
func Ping(ctx context.Context, to spool.Logserver) error {
	if to.Address == "" {
		return errors.New("logserver has never run")
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	conn, err := dial(ctx, to)
	if err == nil {
		err = writeFrame(conn, frame{kind: kindPing})
	}
	if err == nil {
		_, err = readFrame(conn)
	}
	if err != nil {
		return fmt.Errorf("logserver at %s: %w", to.Address, err)
	}
	return nil
}
