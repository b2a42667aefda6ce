package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"crs/internal/job"
	"crs/internal/storage"
)

const errNotDelivered = reason("the store reported success, but delivered nothing")

// importInputs copies the inputs in, once it has seen that nothing known beforehand dooms the attempt.
func (a *attempt) importInputs(ctx context.Context) error {
	if err := each(ctx, a.inputs, job.CodeImport, a.locate); err != nil {
		return err
	}
	if slices.ContainsFunc(a.inputs, func(in *file) bool { return in.result.State == job.FileMiss }) {
		return errMiss
	}
	if err := a.takeOver(ctx); err != nil {
		return err
	}
	if err := each(ctx, a.outputs, job.CodeExport, a.prepareOutput); err != nil {
		return err
	}
	if err := each(ctx, a.inputs, job.CodeImport, a.fetch); err != nil {
		return err
	}
	return a.prepareInPlace(ctx)
}

// locate notes what its store says of an input, and marks it if it has left the cache.
func (a *attempt) locate(ctx context.Context, in *file) (err error) {
	var info storage.Info
	if in.inPlace() { // and perhaps a folder
		_, err = os.Stat(in.local)
	} else {
		info, err = a.stat(ctx, in, in.Path)
	}
	if err != nil && ctx.Err() == nil {
		a.log.printf("%s: could not find %s %q", in.label, in.Store, in.Path)
	} else if err == nil && info.OnTape {
		a.log.printf("%s: MISS, %s %q is only on tape", in.label, in.Store, in.Path)
		in.result.State = job.FileMiss
	}
	in.listed = info.Sum
	return err
}

// fetch makes an input ready for the programs. One that is not as the job file
// states gets a second try, and no more: the original is more likely at fault than the copy.
func (a *attempt) fetch(ctx context.Context, in *file) error {
	obtain := a.copyIn
	if in.inPlace() {
		obtain = a.useInPlace
	}
	for try := 1; ; try++ {
		sum, err := obtain(ctx, in)
		if err != nil {
			return err
		}
		if err = in.asStated(sum); err == nil {
			*in.result = job.FileResult{State: job.FileDone, Sum: sum}
			return nil
		} else if try > 1 {
			return err
		}
		a.log.printf("%s: %v; trying again", in.label, err)
	}
}

func (a *attempt) useInPlace(ctx context.Context, in *file) (job.Sum, error) {
	a.log.printf("%s: using %q in place", in.label, in.Path)
	switch {
	case in.Adler32 != "":
		return a.sum(ctx, in, in.local)
	case in.Size != nil:
		info, err := a.stat(ctx, in, in.local)
		return info.Sum, err
	}
	return job.Sum{}, nil
}

func (a *attempt) copyIn(ctx context.Context, in *file) (sum job.Sum, err error) {
	a.log.printf("%s: fetching %s %q", in.label, in.Store, in.Path)
	if err := in.makeLocalFolder(); err != nil {
		return sum, err
	}
	start := time.Now()
	// dccp's copy can be held against the mounted original, unless the job file says what to expect.
	ask := a.spec.Stores[in.Store].Kind == storage.KindDCache && in.Adler32 == ""
	err = a.retry(ctx, in, func() (err error) {
		if ask {
			if in.listed, err = in.store.Witness(ctx, in.Path, a.workDir); err != nil {
				return undelivered(ctx, in, err)
			}
		}
		ask = true // after a failure, since the original may have changed or gone
		if err := os.Remove(in.local); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if sum, err = in.store.Get(ctx, in.Path, in.local); err != nil {
			return undelivered(ctx, in, err)
		}
		return verify(sum, in.listed)
	})
	if err == nil {
		a.log.printf("%s: fetched %s in %s", in.label, describe(sum), since(start))
	}
	return sum, err
}

// undelivered tells a missing copy, which may pass, from a missing original.
func undelivered(ctx context.Context, in *file, err error) error {
	if !errors.Is(err, storage.ErrMissing) {
		return err
	}
	if _, err := in.store.Stat(ctx, in.Path); err != nil {
		return err
	}
	return errNotDelivered
}

// asStated holds an input's sum against its job file.
func (f *file) asStated(sum job.Sum) error {
	if f.Size != nil && sum.Size != *f.Size {
		return verdict(fmt.Sprintf("it has %d bytes, but the job file states %d", sum.Size, *f.Size))
	}
	if f.Adler32 != "" && sum.Adler32 != f.Adler32 {
		return verdict(fmt.Sprintf("it has checksum %s, but the job file states %s", sum.Adler32, f.Adler32))
	}
	return nil
}
