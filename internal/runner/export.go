package runner

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crs/internal/job"
	"crs/internal/spool"
	"crs/jobfile"
)

const (
	errNotWritten = reason("the programs succeeded without writing it; if that may happen, set optional = true")
	errNotRegular = reason("the programs left something that is not a regular file")
)

// upload is an output on its way to its store.
type upload struct {
	*file
	source  string // the local file, with symlinks resolved
	temp    jobfile.File
	sum     job.Sum
	replace bool

	partialOf *file // the output, if this is an archive of it

	littered bool // something may lie at temp
	inDoubt  bool // the file may have its final name, although the result does not say so
}

// exportOutputs gives outputs their final names only when all have arrived intact under temporary ones.
func (a *attempt) exportOutputs(ctx context.Context) error {
	uploads, inPlace, err := a.collect()
	if err != nil {
		return err
	}
	defer a.tidy(ctx, uploads)
	if err := each(ctx, uploads, job.CodeExport, a.send); err != nil {
		return err
	}
	accept := func(ctx context.Context, out *file) error { return a.acceptInPlace(ctx, out, job.FileDone) }
	if err := each(ctx, inPlace, job.CodeExport, accept); err != nil {
		return err
	}
	// Hours have passed since the first look at the destinations.
	if err := each(ctx, uploads, job.CodeExport, a.checkDestination); err != nil {
		return err
	}
	a.declared = a.intents(uploads)
	if err := a.declare(ctx, spool.BeforeRenames, a.declared); err != nil {
		return err
	}
	// A rename that has begun is seen through although another fails, so that the result tells of it.
	publish := func(_ context.Context, up *upload) error { return a.publish(ctx, up) }
	if err := each(ctx, uploads, job.CodeExport, publish); err != nil {
		return err
	}
	unwritten := slices.DeleteFunc(slices.Clone(a.outputs), func(out *file) bool { return out.result.State == job.FileDone || out.InWorkDir() })
	if err := each(ctx, unwritten, job.CodeExport, a.withdraw); err != nil {
		return err
	}
	a.remove(ctx, a.leftovers) // this attempt's intents now cover all that their markers told of
	return nil
}

// intents lists the files of this job that are under final names, or are about to be.
func (a *attempt) intents(uploads []*upload) (intents []job.Intent) {
	for _, out := range a.outputs {
		if sum := out.result.Sum; sum != (job.Sum{}) && !out.InWorkDir() {
			intents = append(intents, job.Intent{Output: out.n, Sum: sum})
		}
	}
	for _, up := range uploads {
		intents = append(intents, job.Intent{Output: up.n, Sum: up.sum})
	}
	return intents
}

func (a *attempt) checkDestination(ctx context.Context, up *upload) (err error) {
	if up.replace = up.inPlace() && up.partialOf == nil; !up.replace { // the program's symlink
		up.replace, err = a.mustReplace(ctx, up.file)
	}
	return err
}

// collect sorts what the programs wrote into what must be sent and what is in its place. It marks every output at fault.
func (a *attempt) collect() (uploads []*upload, inPlace []*file, err error) {
	for _, out := range a.outputs {
		source, fault := out.written()
		switch {
		case errors.Is(fault, errNotWritten) && out.Optional:
			a.log.printf("%s: optional, and not written", out.label)
		case fault != nil:
			a.log.printf("%s: found no new file at %q", out.label, out.seenAs())
			if fault := out.fail(job.CodeExport, fault); err == nil {
				err = fault
			}
		// A UNIX output that is a symlink into the working directory is about to lose its target, and so is sent too.
		case out.InWorkDir(), out.inPlace() && !strings.HasPrefix(source, a.workDir+"/"):
			inPlace = append(inPlace, out)
		default:
			uploads = append(uploads, &upload{file: out, source: source, temp: spool.Temporary(a.spec.Attempt, a.spec.Job.Outputs, out.n)})
		}
	}
	return uploads, inPlace, err
}

// written returns the file that this run's programs wrote for an output.
func (f *file) written() (string, error) {
	info, err := os.Stat(f.local)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && f.unchanged(info):
		return "", errNotWritten
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", errNotRegular
	}
	return filepath.EvalSymlinks(f.local)
}

// tidy removes the temporary files of an export, and notes in the result what a later attempt must know.
func (a *attempt) tidy(ctx context.Context, uploads []*upload) {
	var temps []*file
	for _, up := range uploads {
		if up.littered {
			temps = append(temps, a.besideOutput(up.temp))
		}
	}
	gone := a.remove(context.WithoutCancel(ctx), temps)
	if !gone || slices.ContainsFunc(uploads, func(up *upload) bool { return up.inDoubt }) {
		a.result.Untidy = true
		a.result.Intents = a.declared
	}
}
