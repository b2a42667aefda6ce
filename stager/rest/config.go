package rest

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"crs/jobfile"
	"crs/stager"
)

// Keys lists the settings of this back end.
var Keys = []string{"url", "token_file", "cert", "key", "ca", "store_prefix", "api_prefix", "disk_lifetime", "batch"}

const (
	defaultBatch    = 500 // dCache's limit
	defaultLifetime = "48h"
)

// Validate checks the settings, without reading the files that they name.
func Validate(c stager.Config) error {
	u, err := url.Parse(c.URL)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http":
		return errors.New(`staging.url must be an address such as "https://tape.example.org:3880"`)
	case u.User != nil || u.RawQuery != "":
		return errors.New("staging.url must hold no password or query: log in with token_file or cert")
	case c.TokenFile != "" && !private(u):
		return errors.New("staging.url must be https, or the token could be read on its way")
	case c.Cert+c.CA != "" && u.Scheme != "https":
		return errors.New("staging.url must be https to use cert or ca")
	case c.Key != "" && c.Cert == "":
		return errors.New("staging.key needs staging.cert")
	case c.Batch < 0:
		return errors.New("staging.batch must be more than 0")
	}
	for key, name := range map[string]string{
		"token_file": c.TokenFile, "cert": c.Cert, "key": c.Key, "ca": c.CA, "store_prefix": c.StorePrefix, "api_prefix": c.APIPrefix,
	} {
		if name != "" && !filepath.IsAbs(name) {
			return fmt.Errorf("staging.%s must be a full path", key)
		}
	}
	_, err = lifetime(c)
	return err
}

// lifetime returns how long a pin lasts, in ISO 8601.
func lifetime(c stager.Config) (string, error) {
	d, err := jobfile.ParseDuration(cmp.Or(c.DiskLifetime, defaultLifetime))
	if err != nil {
		return "", fmt.Errorf("staging.disk_lifetime %w", err)
	} else if d < time.Second {
		return "", errors.New("staging.disk_lifetime must be at least 1s")
	}
	return fmt.Sprintf("PT%dS", d/time.Second), nil
}

// private reports whether what is sent to an address is hidden from the network.
func private(u *url.URL) bool {
	return u.Scheme == "https" || u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
}

func tlsConfig(c stager.Config) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if c.Cert != "" { // read for each connection, as a proxy certificate is renewed every few hours
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			cert, err := tls.LoadX509KeyPair(c.Cert, cmp.Or(c.Key, c.Cert))
			if err != nil {
				return nil, fmt.Errorf("staging.cert: %w", err)
			}
			return &cert, nil
		}
	}
	if c.CA == "" {
		return config, nil
	}
	pem, err := os.ReadFile(c.CA)
	if entries, notFolder := os.ReadDir(c.CA); notFolder == nil {
		for _, entry := range entries {
			text, _ := os.ReadFile(filepath.Join(c.CA, entry.Name())) // a grid's folder has much else in it
			pem = append(append(pem, text...), '\n')
		}
	} else if err != nil {
		return nil, fmt.Errorf("staging.ca: %w", err)
	}
	config.RootCAs = x509.NewCertPool()
	if !config.RootCAs.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("staging.ca: %s holds no certificate in PEM form", c.CA)
	}
	return config, nil
}
