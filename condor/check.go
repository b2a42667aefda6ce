package condor

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"crs/internal/farm"
	"crs/internal/job"
	"crs/internal/spool"
)

// DryRun has condor_submit read a real submit file, with the site's lines, and queue nothing.
func (f *Farm) DryRun(ctx context.Context) (err error) {
	ctx, cancel := f.withDeadline(ctx)
	defer cancel()
	dir, err := os.MkdirTemp(f.options.Dir, "dry-run-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := os.WriteFile(filepath.Join(dir, spool.SpecFile), nil, 0o600); err != nil {
		return err
	}
	_, err = f.submit(ctx, []farm.Request{{Attempt: job.Attempt{Job: 1, N: 1}, Dir: dir}}, "-dry-run", filepath.Join(dir, "ad"), "-")
	return err
}
