package runner

import (
	"cmp"
	"context"
	"errors"
	"time"

	"crs/internal/job"
	"crs/internal/storage"
)

const (
	errNotThere   = reason("the store reported success, but does not have the file")
	errNotRenamed = reason("the store reported success, but did not rename the file")
)

// send copies an output to its temporary name.
func (a *attempt) send(ctx context.Context, up *upload) (err error) {
	a.log.printf("%s: sending to %s %q", up.label, up.Store, up.Path)
	start := time.Now()
	up.littered = true
	if up.sum, err = a.put(ctx, up.file, up.source, up.temp.Path); err != nil {
		return err
	}
	a.log.printf("%s: sent %s in %s", up.label, describe(up.sum), since(start))
	return nil
}

// put copies a local file to a path of f's store, again and again until it is verified there.
func (a *attempt) put(ctx context.Context, f *file, local, path string) (sum job.Sum, err error) {
	sent := false // a copy is not repeated just because it could not be looked at
	err = a.retry(ctx, f, func() (err error) {
		if !sent {
			if sum, err = f.store.Put(ctx, local, path); err != nil {
				return err
			}
		}
		there, err := f.store.Witness(ctx, path, a.workDir)
		sent = err != nil && !errors.Is(err, storage.ErrMissing)
		switch {
		case sent:
			return err
		case err != nil:
			return errNotThere
		}
		return verify(there, sum)
	})
	return sum, err
}

// publish gives an output its final name, and verifies it there.
func (a *attempt) publish(ctx context.Context, up *upload) error {
	repeated := false
	err := a.retry(ctx, up.file, func() error {
		if repeated {
			if done, err := a.reconcile(ctx, up); done || err != nil {
				return err
			}
		}
		repeated = true
		return a.rename(ctx, up)
	})
	if err != nil {
		return err
	}
	a.log.printf("%s: verified at %q", up.label, up.Path)
	*up.result = job.FileResult{State: job.FileDone, Sum: up.sum}
	up.littered, up.inDoubt = false, false
	return nil
}

// rename believes only what it sees afterwards.
func (a *attempt) rename(ctx context.Context, up *upload) error {
	up.inDoubt = true
	switch err := up.store.Rename(ctx, up.temp.Path, up.Path, up.replace); {
	case errors.Is(err, storage.ErrExists):
		up.inDoubt = false
		return errForeign
	case errors.Is(err, storage.ErrMissing):
		return errNotThere
	case err != nil:
		return err
	}
	if _, err := up.store.Stat(ctx, up.temp.Path); err == nil {
		return errNotRenamed
	} else if !errors.Is(err, storage.ErrMissing) {
		return err
	}
	info, err := up.store.Stat(ctx, up.Path)
	if errors.Is(err, storage.ErrMissing) {
		return errNotRenamed
	} else if err != nil {
		return err
	}
	if err = verify(info.Sum, up.sum); err != nil {
		// It must not pass for a result.
		return errors.Join(err, up.store.Remove(ctx, up.Path))
	}
	if up.replace && up.found == up.sum.Size && info.Sum.Adler32 == "" { // only its content tells it from the old file
		if sum, err := up.store.Sum(ctx, up.Path, a.workDir); err != nil || sum != up.sum {
			return cmp.Or[error](err, errNotRenamed)
		}
	}
	return nil
}

// reconcile finds out what a failed rename did. Unless only its answer was lost, it readies another.
func (a *attempt) reconcile(ctx context.Context, up *upload) (done bool, err error) {
	if _, err = up.store.Stat(ctx, up.temp.Path); errors.Is(err, storage.ErrMissing) {
		// The checksum tells this file from one that it was to replace.
		sum, sumErr := up.store.Sum(ctx, up.Path, a.workDir)
		if sumErr != nil && !errors.Is(sumErr, storage.ErrMissing) {
			return false, sumErr
		} else if sumErr == nil && sum == up.sum {
			return true, nil
		}
		err = a.send(ctx, up)
	}
	if err != nil {
		return false, err
	}
	return false, a.checkDestination(ctx, up)
}
