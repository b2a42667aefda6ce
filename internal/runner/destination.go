package runner

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"crs/internal/job"
	"crs/internal/storage"
)

const errForeign = verdict(job.ForeignFile)

const errNotRemoved = reason("the store reported success, but did not remove the file of an earlier run")

// prepareOutput makes sure, before the programs spend hours on it, that an output has somewhere to go.
func (a *attempt) prepareOutput(ctx context.Context, out *file) error {
	if !out.InWorkDir() {
		if err := a.spec.Stores[out.Store].FindTools(); err != nil {
			return err
		}
		if _, err := a.mustReplace(ctx, out); err != nil {
			return err
		}
	}
	return out.makeLocalFolder()
}

// mustReplace reports whether there is a file at an output's destination,
// and fails if that is one which this job has no right to replace.
func (a *attempt) mustReplace(ctx context.Context, out *file) (bool, error) {
	info, err := a.stat(ctx, out, out.Path)
	out.found = info.Sum.Size
	switch {
	case errors.Is(err, storage.ErrMissing) && a.isSymlink(out): // that leads nowhere
		if !out.Overwrite {
			return false, errForeign
		}
		return true, nil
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

func (a *attempt) isSymlink(out *file) bool {
	if a.spec.Stores[out.Store].Kind != storage.KindFiles {
		return false
	}
	_, err := os.Readlink(out.Path)
	return err == nil
}

// withdraw removes what an earlier run of this job left at an output that this run did not write, unless that is also an input.
func (a *attempt) withdraw(ctx context.Context, out *file) error {
	if out.own == (job.Sum{}) && len(a.spec.Unfinished) == 0 ||
		slices.ContainsFunc(a.inputs, func(in *file) bool { return in.Path == out.Path }) {
		return nil
	}
	if here, err := os.Stat(out.Path); err == nil && a.isInput(here) {
		return nil
	}
	info, err := a.stat(ctx, out, out.Path)
	if errors.Is(err, storage.ErrMissing) {
		return nil
	} else if err != nil {
		return err
	}
	if own, err := a.isOwn(ctx, out, info.Sum.Size); !own {
		return err
	}
	a.log.printf("%s: removing %q, which an earlier attempt wrote", out.label, out.Path)
	return a.retry(ctx, out, func() error {
		removal := out.store.Remove(ctx, out.Path)
		if _, err := out.store.Stat(ctx, out.Path); !errors.Is(err, storage.ErrMissing) {
			return cmp.Or[error](removal, err, errNotRemoved)
		}
		out.result.Sum = job.Sum{}
		return nil
	})
}

// isOwn reports whether the file at an output's destination is what this job
// wrote there before. Files of one kind often have one size, so it takes the checksum to tell.
func (a *attempt) isOwn(ctx context.Context, out *file, size int64) (bool, error) {
	known := []job.Sum{out.own}
	writtenInPlace := false
	for _, u := range a.spec.Unfinished {
		var last job.Intent
		for _, intent := range u.Intents {
			if intent.Output == out.n {
				known, last = append(known, intent.Sum), intent
			}
		}
		writtenInPlace = writtenInPlace || !last.Since.IsZero() && out.modifiedBetween(last.Since, u.Ended)
	}
	if !writtenInPlace && !slices.ContainsFunc(known, func(s job.Sum) bool { return s.Adler32 != "" && s.Size == size }) {
		return false, nil
	}
	sum, err := a.sum(ctx, out, out.Path)
	if err != nil || !writtenInPlace && !slices.Contains(known, sum) {
		return false, err
	}
	if sum != out.own {
		out.result.Sum = sum // news to the ledger, should this attempt not replace it
	}
	return true, nil
}

// clockSlack allows for a file system whose clock is coarse, or a little behind the worker's.
const clockSlack = 2 * time.Second

func (f *file) modifiedBetween(from, to time.Time) bool {
	info, err := os.Stat(f.Path)
	return err == nil && info.ModTime().After(from.Add(-clockSlack)) && !info.ModTime().After(to)
}
