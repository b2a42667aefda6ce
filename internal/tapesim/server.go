// Package tapesim simulates HPSS over a folder of real files, in sped-up time.
// A server holds the library and its cache; each run of its hsi program is a client.
package tapesim

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// stateFolder, in the root, holds the socket, the lock and the hsi program. It is hidden from hsi.
const stateFolder = ".tapesim"

// Server is a running simulator.
type Server struct {
	archive *archive
	http    http.Server
	lock    *flock.Flock
}

// Start serves the folder root, which it creates if need be. program is the tapesim binary, for hsi to run.
func Start(root, program string, o Options) (*Server, error) {
	o, err := o.complete()
	if err != nil {
		return nil, err
	}
	if root, err = filepath.Abs(root); err != nil {
		return nil, err
	}
	if program, err = filepath.Abs(program); err != nil {
		return nil, err
	}
	state := filepath.Join(root, stateFolder)
	if err := os.MkdirAll(state, 0o777); err != nil {
		return nil, err
	}
	s := &Server{lock: flock.New(filepath.Join(state, "lock"))}
	if locked, err := s.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("another tapesim serves %s: stop it first", root)
	}
	s.archive = newArchive(root, o)
	script := fmt.Sprintf("#!/bin/sh\nexec %s hsi %s \"$@\"\n", quote(program), quote(root))
	if err := renameio.WriteFile(s.HSI(), []byte(script), 0o755); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	listener, err := atSocket(root, listen)
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.http.Handler, s.http.ReadHeaderTimeout = s.routes(), time.Minute
	go func() { _ = s.http.Serve(listener) }() // until Close
	return s, nil
}

// HSI is the path of a program that answers as hsi does. It needs no environment.
func (s *Server) HSI() string { return filepath.Join(s.archive.root, stateFolder, "hsi") }

// Close stops serving. Sessions in progress fail.
func (s *Server) Close() error {
	s.archive.locked(func() { s.archive.paused = true })
	return errors.Join(s.http.Close(), s.lock.Close())
}

func (s *Server) routes() http.Handler {
	a, mux := s.archive, http.NewServeMux()
	handle(mux, "hsi", func(ctx context.Context, c call) (answer, error) { return a.answer(ctx, c), nil })
	handle(mux, "stats", func(context.Context, struct{}) (stats Stats, _ error) {
		a.locked(func() { stats = a.snapshot() })
		return stats, nil
	})
	handle(mux, "purge", func(_ context.Context, paths []string) (_ struct{}, err error) {
		a.locked(func() { err = a.purge(paths) })
		return struct{}{}, err
	})
	handle(mux, "pause", func(_ context.Context, paused bool) (struct{}, error) {
		a.locked(func() { a.paused = paused })
		return struct{}{}, nil
	})
	handle(mux, "outage", func(_ context.Context, down bool) (struct{}, error) {
		a.locked(func() { a.down = down })
		return struct{}{}, nil
	})
	handle(mux, "fault", func(_ context.Context, f Fault) (_ struct{}, err error) {
		a.locked(func() { err = a.inject(f) })
		return struct{}{}, err
	})
	handle(mux, "stage", func(_ context.Context, c stageCall) (out string, err error) {
		a.locked(func() { out, err = a.answerStaging(c) })
		return out, err
	})
	return mux
}

// handle serves a function as JSON. Its context ends when the client goes away.
func handle[In, Out any](mux *http.ServeMux, name string, f func(context.Context, In) (Out, error)) {
	mux.HandleFunc("POST /"+name, func(w http.ResponseWriter, r *http.Request) {
		var (
			in  In
			out Out
		)
		body, err := io.ReadAll(r.Body) // net/http watches for the client's going only once the body is read
		if err == nil {
			err = json.Unmarshal(body, &in)
		}
		if err == nil {
			out, err = f(r.Context(), in)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		_ = json.NewEncoder(w).Encode(out) // fails only if the client has gone
	})
}

// atSocket calls f with a name for root's socket that is short however long root is.
func atSocket[T any](root string, f func(address string) (T, error)) (T, error) {
	dir, err := os.Open(filepath.Join(root, stateFolder))
	if err != nil {
		var none T
		return none, err
	}
	defer func() { _ = dir.Close() }()
	return f(fmt.Sprintf("/proc/self/fd/%d/socket", dir.Fd()))
}

func listen(address string) (net.Listener, error) {
	_ = os.Remove(address) // an earlier server's; if it stays, listening fails
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: address, Net: "unix"})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false) // by then the address names something else
	return listener, nil
}

// quote makes one word for sh.
func quote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
