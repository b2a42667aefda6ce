package runner

import (
	"context"
	"errors"

	"crs/internal/job"
	"crs/internal/storage"
)

const errForeign = reason("a file that this job did not write is at the destination; remove it, or set overwrite = true")

// prepareOutput makes sure, before the programs spend hours on it, that an output has somewhere to go.
func (a *attempt) prepareOutput(ctx context.Context, out *file) error {
	if !out.InWorkDir() {
		if _, err := a.mustReplace(ctx, out); err != nil {
			return err
		}
	}
	return out.makeLocalFolder()
}

// mustReplace reports whether there is a file at an output's destination,
// and fails if that is one which this job has no right to replace.
func (a *attempt) mustReplace(ctx context.Context, out *file) (bool, error) {
	info, err := out.store.Stat(ctx, out.Path)
	switch {
	case errors.Is(err, storage.ErrMissing):
		return false, nil
	case err != nil:
		return false, err
	case out.Overwrite:
		return true, nil
	}
	own, err := a.isOwn(ctx, out, info.Sum.Size)
	if err == nil && !own {
		a.log.printf("%s: %s %q exists, with %d bytes", out.label, out.Store, out.Path, info.Sum.Size)
		return false, errForeign
	}
	return own, err
}

// isOwn reports whether the file at an output's destination is what this job
// wrote there before. Files of one kind often have one size, so it takes the checksum to tell.
func (a *attempt) isOwn(ctx context.Context, out *file, size int64) (bool, error) {
	if out.own == (job.Sum{}) || out.own.Size != size {
		return false, nil
	}
	sum, err := storage.Sum(ctx, out.store, out.Path, a.workDir)
	return err == nil && sum == out.own, err
}
