package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"crs/internal/job"
	"crs/internal/storage"
)

// atOnce is how many of a job's files are worked on at one time. It bounds the memory of their buffers.
const atOnce = 8

// each does a step for several files at a time. The first to fail stops the rest, and is the one marked as at fault.
func each[F interface{ fail(job.Code, error) error }](ctx context.Context, files []F, code job.Code, step func(context.Context, F) error) error {
	type fault struct {
		error
		file F
	}
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for _, f := range files {
		group.Go(func() error {
			err := running.Err()
			if err == nil {
				err = step(running, f)
			}
			if err != nil {
				return fault{err, f}
			}
			return nil
		})
	}
	if first, failed := errors.AsType[fault](group.Wait()); failed {
		return first.file.fail(code, first.error)
	}
	return nil
}

// retry repeats a step on a file while it fails in a way that may pass.
func (a *attempt) retry(ctx context.Context, f *file, step func() error) error {
	limit := cmp.Or(a.spec.Stores[f.Store].RetryFor.Duration, a.retryFor)
	return storage.Retry(ctx, limit, func(err error, wait time.Duration) {
		a.log.printf("%s: %v; trying again in %s", f.label, err, wait.Round(time.Millisecond))
	}, step)
}

// stat describes the file at a path of f's store.
func (a *attempt) stat(ctx context.Context, f *file, path string) (info storage.Info, err error) {
	err = a.retry(ctx, f, func() (err error) {
		info, err = f.store.Stat(ctx, path)
		return err
	})
	return info, err
}

// sum returns the size and checksum of what lies at path in f's store, reading it if need be.
func (a *attempt) sum(ctx context.Context, f *file, path string) (sum job.Sum, err error) {
	err = a.retry(ctx, f, func() (err error) {
		sum, err = f.store.Sum(ctx, path, a.workDir)
		return err
	})
	return sum, err
}

// verify reports a copy that differs from its original in size or, where both have one, in checksum.
func verify(copied, original job.Sum) error {
	if copied.Size != original.Size {
		return reason(fmt.Sprintf("the copy has %d bytes instead of %d", copied.Size, original.Size))
	}
	if copied.Adler32 != "" && original.Adler32 != "" && copied.Adler32 != original.Adler32 {
		return reason(fmt.Sprintf("the copy has checksum %s instead of %s", copied.Adler32, original.Adler32))
	}
	return nil
}
