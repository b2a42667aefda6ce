package runner

import (
	"context"
	"os"
	"time"

	"crs/internal/job"
)

// importInputs copies the inputs in, once it has seen that nothing known beforehand dooms the attempt.
func (a *attempt) importInputs(ctx context.Context) error {
	expected := make([]job.Sum, len(a.inputs))
	missed := false
	for n, in := range a.inputs {
		var err error
		if expected[n], err = a.locate(ctx, in); err != nil {
			a.log.printf("%s: could not find %s %q", in.label, in.Store, in.Path)
			return in.fail(job.CodeImport, err)
		}
		missed = missed || in.result.State == job.FileMiss
	}
	if missed {
		return errMiss
	}
	for _, out := range a.outputs {
		if err := a.prepareOutput(ctx, out); err != nil {
			return out.fail(job.CodeExport, err)
		}
	}
	for n, in := range a.inputs {
		if err := a.fetch(ctx, in, expected[n]); err != nil {
			return in.fail(job.CodeImport, err)
		}
	}
	return a.prepareInPlace(ctx)
}

// locate returns what its store says of an input, and marks it if it has left the cache.
func (a *attempt) locate(ctx context.Context, in *file) (job.Sum, error) {
	if in.inPlace() { // and perhaps a folder
		_, err := os.Stat(in.local)
		return job.Sum{}, err
	}
	info, err := in.store.Stat(ctx, in.Path)
	if err == nil && info.OnTape {
		a.log.printf("%s: MISS, %s %q is only on tape", in.label, in.Store, in.Path)
		in.result.State = job.FileMiss
	}
	return info.Sum, err
}

func (a *attempt) fetch(ctx context.Context, in *file, expected job.Sum) error {
	if in.inPlace() {
		a.log.printf("%s: using %q in place", in.label, in.Path)
		in.result.State = job.FileDone
		return nil
	}
	a.log.printf("%s: fetching %s %q", in.label, in.Store, in.Path)
	if err := in.makeLocalFolder(); err != nil {
		return err
	}
	start := time.Now()
	sum, err := in.store.Get(ctx, in.Path, in.local)
	if err != nil {
		return err
	}
	if err := verify(sum, expected); err != nil {
		return err
	}
	a.log.printf("%s: fetched %s in %s", in.label, describe(sum), since(start))
	*in.result = job.FileResult{State: job.FileDone, Sum: sum}
	return nil
}
