package runner

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"time"

	"crs/internal/job"
	"crs/internal/spool"
)

// The programs write UNIX outputs themselves, under their final names. What is
// left to the runner is to tell this run's files from older ones.

// prepareInPlace readies the UNIX outputs, and notes what still lies there as the programs start.
func (a *attempt) prepareInPlace(ctx context.Context) error {
	var intents []job.Intent
	for _, out := range a.outputs {
		if !out.inPlace() || out.InWorkDir() {
			continue
		}
		if err := a.clearInPlace(ctx, out); err != nil {
			return out.fail(job.CodeExport, err)
		}
		if !out.resumed {
			out.stale, _ = os.Stat(out.local) // nil if there is nothing
		}
		if out.stale == nil {
			intents = append(intents, job.Intent{Output: out.n, Since: time.Now()})
		}
	}
	return a.declare(ctx, spool.BeforePrograms, intents)
}

// clearInPlace deals with what lies where the programs will write. This job's
// own earlier file goes, lest a program add to it or refuse to start, unless the job
// resumes. Any other stays, since the programs may fail or mean to read it.
func (a *attempt) clearInPlace(ctx context.Context, out *file) error {
	if exists, err := a.mustReplace(ctx, out); !exists { // asked again, as the import may have taken hours
		return err
	}
	info, err := os.Lstat(out.local)
	if err != nil || !info.Mode().IsRegular() || a.isInput(info) {
		return err
	}
	if out.Overwrite { // otherwise mustReplace has shown it to be the job's own
		if own, err := a.isOwn(ctx, out, info.Size()); !own {
			return err
		}
	}
	if out.resumed = a.spec.Resume; out.resumed {
		return nil
	}
	a.log.printf("%s: removing %q, which an earlier attempt wrote", out.label, out.Path)
	out.result.Sum = job.Sum{}
	return out.store.Remove(ctx, out.local)
}

// isInput reports whether a file on this machine is the original of an input.
func (a *attempt) isInput(info fs.FileInfo) bool {
	return slices.ContainsFunc(a.inputs, func(in *file) bool { return in.is(info) })
}

// unchanged reports whether now describes the very file that was there before the programs ran.
func (f *file) unchanged(now fs.FileInfo) bool {
	return f.stale != nil && os.SameFile(f.stale, now) && f.stale.Size() == now.Size() && f.stale.ModTime().Equal(now.ModTime())
}

// acceptInPlace records the sum of a UNIX output.
func (a *attempt) acceptInPlace(ctx context.Context, out *file, state job.FileState) error {
	sum, err := a.sum(ctx, out, out.local)
	if err != nil {
		return err
	}
	a.log.printf("%s: the programs left %s at %q", out.label, describe(sum), out.Path)
	*out.result = job.FileResult{State: state, Sum: sum}
	return nil
}

// accountInPlace reports the UNIX outputs that a failed or killed attempt
// leaves behind, so that the next attempt knows them for this job's own.
func (a *attempt) accountInPlace(ctx context.Context) {
	for _, out := range a.outputs {
		if !out.inPlace() || out.InWorkDir() || out.result.State == job.FileDone {
			continue
		}
		if _, err := out.written(); err != nil {
			continue
		}
		if err := a.acceptInPlace(ctx, out, job.FileError); err != nil {
			a.log.printf("%s: %v", out.label, err)
		}
	}
}
