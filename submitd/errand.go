package submitd

import (
	"context"

	"crs/internal/job"
	"crs/stager"
)

// errand is one visit to a tape system. It runs outside the cycle, and keeps
// what it has heard if it fails halfway.
type errand struct {
	leaving   []request
	left      bool
	ask, poll []*answer
}

// answer is what the tape system has said of one file.
type answer struct {
	request      *request // for the cycle alone to look at
	path, handle string
	heard        bool
	stager.Status
}

func (e *errand) empty() bool { return len(e.leaving)+len(e.ask)+len(e.poll) == 0 }

func (e *errand) run(ctx context.Context, backend stager.Backend) error {
	// A file may have left and come back, so the old request goes before the new.
	if err := e.letGo(ctx, backend); err != nil {
		return err
	}
	if err := e.request(ctx, backend); err != nil || len(e.poll) == 0 {
		return err
	}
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

func (e *errand) letGo(ctx context.Context, backend stager.Backend) error {
	byState := map[job.FileState][]stager.Request{}
	for _, r := range e.leaving {
		byState[r.State] = append(byState[r.State], stager.Request{Path: r.Path, Handle: r.Handle})
	}
	if pending := byState[job.FileStaging]; len(pending) > 0 {
		if err := backend.Cancel(ctx, pending); err != nil {
			return err
		}
	}
	if arrived := byState[job.FileReady]; len(arrived) > 0 {
		if err := backend.Release(ctx, arrived); err != nil {
			return err
		}
	}
	e.left = true
	return nil
}

// request asks for the new files, except those that are on disk already or can't be had.
func (e *errand) request(ctx context.Context, backend stager.Backend) error {
	if len(e.ask) == 0 {
		return nil
	}
	statuses, err := backend.Locate(ctx, pathsOf(e.ask))
	if err != nil {
		return err
	}
	var onTape []*answer
	for i, a := range e.ask {
		a.Status = statuses[i]
		if a.heard = a.State == stager.OnDisk || a.State == stager.Failed; !a.heard {
			onTape = append(onTape, a)
		}
	}
	if len(onTape) == 0 {
		return nil
	}
	requests, err := backend.Request(ctx, pathsOf(onTape))
	if err != nil {
		return err
	}
	for i, a := range onTape {
		a.State, a.handle, a.heard = stager.Pending, requests[i].Handle, true
	}
	return nil
}

func pathsOf(answers []*answer) []string {
	paths := make([]string, len(answers))
	for i, a := range answers {
		paths[i] = a.path
	}
	return paths
}
