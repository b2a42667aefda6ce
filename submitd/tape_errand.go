package submitd

import (
	"context"
	"errors"
	"time"

	"crs/stager"
)

// errand is one visit to a tape system. It runs outside the cycle, and keeps
// what it has heard if it fails halfway.
type errand struct {
	began               time.Time
	cancel, release     []request
	cancelled, released bool
	ask, poll           []*answer
}

// answer is what the tape system has said of one file.
type answer struct {
	request      *request // for the cycle alone to look at
	path, handle string
	heard        bool
	stager.Status
}

func (e *errand) empty() bool { return len(e.cancel)+len(e.release)+len(e.ask)+len(e.poll) == 0 }

// run gives each step its own time, and goes on after one that fails. A file may have left and
// come back, so old requests go first. New ones go last, so that they are recorded at once.
func (e *errand) run(ctx context.Context, backend stager.Backend, timeout time.Duration) error {
	step := func(files int, do func(context.Context) error) error {
		if files == 0 {
			return nil
		}
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		return do(ctx)
	}
	cancelErr := step(len(e.cancel), func(ctx context.Context) error { return backend.Cancel(ctx, namesOf(e.cancel)) })
	releaseErr := step(len(e.release), func(ctx context.Context) error { return backend.Release(ctx, namesOf(e.release)) })
	e.cancelled, e.released = cancelErr == nil, releaseErr == nil
	pollErr := step(len(e.poll), func(ctx context.Context) error { return e.look(ctx, backend) })
	askErr := step(len(e.ask), func(ctx context.Context) error { return e.request(ctx, backend) })
	return errors.Join(cancelErr, releaseErr, pollErr, askErr)
}

func (e *errand) look(ctx context.Context, backend stager.Backend) error {
	requests := make([]stager.Request, len(e.poll))
	for i, a := range e.poll {
		requests[i] = stager.Request{Path: a.path, Handle: a.handle}
	}
	statuses, err := backend.Poll(ctx, requests)
	if err != nil {
		return err
	}
	for i, a := range e.poll {
		a.Status, a.heard = statuses[i], true
	}
	return nil
}

// request asks for the new files, except those that will stay on disk anyway or can't be had.
func (e *errand) request(ctx context.Context, backend stager.Backend) error {
	statuses, err := backend.Locate(ctx, pathsOf(e.ask))
	if err != nil {
		return err
	}
	var wanted []*answer
	for i, a := range e.ask {
		a.Status = statuses[i]
		if a.heard = a.State == stager.OnDisk && !a.Unpinned || a.State == stager.Failed; !a.heard {
			wanted = append(wanted, a)
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	requests, err := backend.Request(ctx, pathsOf(wanted))
	for i, r := range requests {
		if a := wanted[i]; r.Path != "" {
			a.State, a.handle, a.heard = stager.Pending, r.Handle, true
		}
	}
	return err
}

func pathsOf(answers []*answer) []string {
	paths := make([]string, len(answers))
	for i, a := range answers {
		paths[i] = a.path
	}
	return paths
}

func namesOf(requests []request) []stager.Request {
	names := make([]stager.Request, len(requests))
	for i, r := range requests {
		names[i] = stager.Request{Path: r.Path, Handle: r.Handle}
	}
	return names
}
