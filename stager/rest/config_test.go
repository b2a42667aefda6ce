package rest_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"crs/stager"
	"crs/stager/rest"
)

func TestLoginByCertificate(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `[{"path": "/pnfs/a", "locality": "DISK_AND_TAPE"}]`)
	}))
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	defer server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	text := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	proxy := filepath.Join(t.TempDir(), "proxy")
	if err := errors.Join(err, os.WriteFile(proxy, text, 0o600)); err != nil {
		t.Fatal(err)
	}
	for ca, trusted := range map[string]bool{proxy: true, filepath.Dir(proxy): true, "": false} {
		b, err := rest.New(stager.Config{URL: server.URL + "/v1", Cert: proxy, CA: ca, StorePrefix: "/data/", APIPrefix: "/pnfs"})
		if err != nil {
			t.Fatal(err)
		}
		got, err := b.Locate(t.Context(), []string{"/data/a", "/database/a"})
		if (err == nil) != trusted || trusted && (!got[0].Unpinned || got[1].State != stager.Failed) {
			t.Errorf("with ca %q: got %+v, %v", ca, got, err)
		}
	}
}

func TestLifetimeMayBeInDays(t *testing.T) {
	if err := rest.Validate(stager.Config{URL: "https://127.0.0.1", DiskLifetime: "2d"}); err != nil {
		t.Error(err)
	}
}
