package rest_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"crs/stager"
	"crs/stager/rest"
)

// request asks a server for /a and /b, one at a time.
func request(t *testing.T, api string, serve http.HandlerFunc) ([]stager.Request, string) {
	server, token := httptest.NewServer(serve), filepath.Join(t.TempDir(), "token")
	defer server.Close()
	if err := os.WriteFile(token, []byte("secret\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	b, err := rest.New(stager.Config{URL: server.URL + api, TokenFile: token, Batch: 1})
	if err != nil {
		t.Fatal(err)
	}
	requests, err := b.Request(t.Context(), []string{"/a", "/b"})
	return requests, fmt.Sprint(err)
}

func TestARequestThatFailsHalfwayKeepsItsHandlesAndHidesTheToken(t *testing.T) {
	var calls atomic.Int32
	got, err := request(t, "/v1", func(w http.ResponseWriter, r *http.Request) {
		switch calls.Add(1) {
		case 1:
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusTooManyRequests)
		case 2:
			fmt.Fprint(w, `{"requestId": "7"}`)
		default:
			http.Error(w, `{"title": "Expired", "detail": "`+r.Header.Get("Authorization")+`"}`, http.StatusUnauthorized)
		}
	})
	if got[0].Handle != "7" || got[1] != (stager.Request{}) || !strings.Contains(err, "Expired: Bearer [token]") {
		t.Errorf("got %v, %s", got, err)
	}
}

func TestTheTokenGoesToNoOtherHost(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it was called") }))
	defer other.Close()
	_, redirected := request(t, "/v1", http.RedirectHandler(other.URL, http.StatusTemporaryRedirect).ServeHTTP)
	_, discovered := request(t, "", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"endpoints": [{"version": "v1", "uri": %q}]}`, strings.Replace(other.URL, "127.0.0.1", "localhost", 1))
	})
	if !strings.Contains(redirected, "if you trust") || !strings.Contains(discovered, "if you trust") {
		t.Errorf("got %s and %s", redirected, discovered)
	}
}
