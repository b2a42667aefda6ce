package storage

import (
	"context"
	"errors"
	"io/fs"
	"os/exec"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// The defaults of RetryFor. Giving up on an export throws away the job's computing, and on an import only its place in line.
const (
	RetryImportFor = 15 * time.Minute
	RetryExportFor = time.Hour
)

// Retry repeats step while it fails in a way that may pass, for limit from its
// first failure, and tells notify of each wait. A step is a transfer together
// with its verification, so that a false success is repeated like any failure.
func Retry(ctx context.Context, limit time.Duration, notify func(err error, wait time.Duration), step func() error) error {
	waits := backoff.ExponentialBackOff{
		InitialInterval: 500 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: 2 * time.Minute,
	}
	err := step()
	for deadline := time.Now().Add(limit); MayPass(err) && ctx.Err() == nil; err = step() {
		wait := min(waits.NextBackOff(), time.Until(deadline))
		if wait <= 0 {
			break
		}
		notify(err, wait)
		select {
		case <-ctx.Done():
			return err
		case <-time.After(wait):
		}
	}
	return err
}

// MayPass reports whether a step that failed with err is worth repeating.
func MayPass(err error) bool {
	_, noTool := errors.AsType[*exec.Error](err)
	if start, ok := errors.AsType[*fs.PathError](err); ok && start.Op == "fork/exec" {
		noTool = errors.Is(start, fs.ErrNotExist) || errors.Is(start, fs.ErrPermission)
	}
	return err != nil && !noTool && !errors.Is(err, ErrMissing) && !errors.Is(err, ErrExists) && !errors.Is(err, ErrPermanent)
}
