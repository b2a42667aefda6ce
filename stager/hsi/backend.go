// Package hsi stages files from HPSS through the hsi program.
package hsi

import (
	"cmp"
	"context"
	"errors"

	"crs/internal/hsi"
	"crs/stager"
)

// defaultConnections leaves room for transfers under NERSC's limit of 15 for a user.
const defaultConnections = 5

// Backend is a stager.Backend. hsi has no names for requests and no way to
// release a file: a request lasts as long as the session that waits for it.
type Backend struct {
	client   hsi.Client
	sessions *sessions
}

var (
	_ stager.Backend = (*Backend)(nil)
	_ stager.Herald  = (*Backend)(nil)
)

// New returns a back end that runs at most the given number of copies of program at once, or 5 if that is 0.
func New(program string, env map[string]string, connections int) *Backend {
	client := hsi.Client{Program: program, Env: env}
	// One connection is kept for listings.
	return &Backend{client, newSessions(client, cmp.Or(connections, defaultConnections)-1)}
}

// Locate implements stager.Backend.
func (b *Backend) Locate(ctx context.Context, paths []string) ([]stager.Status, error) {
	files, err := b.client.Locate(ctx, paths)
	if err != nil {
		return nil, err
	}
	statuses := make([]stager.Status, len(files))
	for i, f := range files {
		statuses[i] = status(f)
		statuses[i].Place = stager.Place{Tape: f.Tape, Position: f.Position, Offset: f.Offset, Size: f.Size}
	}
	return statuses, nil
}

// Request implements stager.Backend. Sessions fail in the background, so the
// next Request after a failure returns that error, once, and asks for nothing.
func (b *Backend) Request(_ context.Context, paths []string) ([]stager.Request, error) {
	if b.sessions.limit < 1 {
		return nil, errors.New("staging needs two hsi connections, one to wait and one to list: raise connections in crs.toml")
	}
	if err := b.sessions.add(paths); err != nil {
		return nil, err
	}
	requests := make([]stager.Request, len(paths))
	for i, p := range paths {
		requests[i].Path = p
	}
	return requests, nil
}

// Poll implements stager.Backend.
func (b *Backend) Poll(ctx context.Context, requests []stager.Request) ([]stager.Status, error) {
	paths := pathsOf(requests)
	// Looking at the sessions first means that one which ends during the listing is not taken for a drop.
	known := b.sessions.statuses(paths)
	files, err := b.client.List(ctx, paths)
	if err != nil {
		return nil, err
	}
	var settled []string
	for i, f := range files {
		if listed := status(f); listed.State != stager.OnTape {
			known[i] = listed
		}
		if known[i].State != stager.Pending {
			settled = append(settled, paths[i])
		}
	}
	b.sessions.forget(settled)
	return known, nil
}

// News implements stager.Herald. hsi says nothing of single files, but a session ends when its last has arrived.
func (b *Backend) News() bool { return b.sessions.news.Swap(false) }

// Cancel implements stager.Backend. A file that shares its session with wanted ones may still arrive.
func (b *Backend) Cancel(_ context.Context, requests []stager.Request) error {
	b.sessions.forget(pathsOf(requests))
	return nil
}

// Release implements stager.Backend. HPSS purges its cache by age, and need not be told.
func (*Backend) Release(context.Context, []stager.Request) error { return nil }

// Close ends all sessions, and waits for them.
func (b *Backend) Close() error {
	b.sessions.close()
	return nil
}

// status reads a listing. A file with an error that may pass counts as on tape, so that it is asked for again.
func status(f hsi.File) stager.Status {
	switch {
	case hsi.Lasting(f.Err):
		return stager.Status{State: stager.Failed, Reason: f.Err.Error()}
	case f.Err != nil:
		return stager.Status{State: stager.OnTape, Reason: f.Err.Error()}
	case f.OnTape:
		return stager.Status{State: stager.OnTape}
	}
	return stager.Status{State: stager.OnDisk}
}

func pathsOf(requests []stager.Request) []string {
	paths := make([]string, len(requests))
	for i, r := range requests {
		paths[i] = r.Path
	}
	return paths
}
