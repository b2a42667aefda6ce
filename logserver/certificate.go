package logserver

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"crs/internal/spool"
)

// loadCertificate reads the certificate and key at path, having made them if they are not there.
func loadCertificate(path string) (tls.Certificate, error) {
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		if err := makeCertificate(path); err != nil {
			return tls.Certificate{}, fmt.Errorf("make a certificate: %w", err)
		}
	}
	certificate, err := tls.LoadX509KeyPair(path, path)
	if err != nil {
		return certificate, fmt.Errorf("%s is unusable; delete it to have a new one made: %w", path, err)
	}
	return certificate, nil
}

func makeCertificate(path string) error {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "CRS logserver"},
		NotBefore: time.Now(),
		NotAfter:  time.Now().AddDate(100, 0, 0),
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return err
	}
	key, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, slices.Concat(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
	), 0o600)
}

func fingerprint(certificate []byte) string {
	sum := sha256.Sum256(certificate)
	return hex.EncodeToString(sum[:])
}

// dial connects to a server that holds the pinned certificate. The connection
// comes with a deadline for the first answer, and closes when ctx ends.
func dial(ctx context.Context, to spool.Logserver) (*tls.Conn, error) {
	raw, err := (&net.Dialer{Timeout: frameTime}).DialContext(ctx, "tcp", to.Address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = raw.Close() })
	conn := tls.Client(raw, &tls.Config{
		MinVersion:         tls.VersionTLS13,
		InsecureSkipVerify: true, // the pin takes the place of an authority
		VerifyConnection: func(state tls.ConnectionState) error {
			if fingerprint(state.PeerCertificates[0].Raw) != to.Fingerprint {
				return errors.New("another server answers there: its certificate is not the pinned one")
			}
			return nil
		},
	})
	if err := conn.SetDeadline(time.Now().Add(frameTime)); err != nil {
		return nil, err
	}
	return conn, conn.HandshakeContext(ctx)
}
