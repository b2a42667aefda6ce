package runner

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"crs/internal/job"
	"crs/internal/storage"
)

// settleTime bounds a rename or a removal that goes ahead although the attempt was told to stop.
const settleTime = 2 * time.Minute

const (
	errNotWritten = reason("the programs succeeded without writing it; if that may happen, set optional = true")
	errNotRegular = reason("the programs left something that is not a regular file")
)

// upload is an output on its way to its store.
type upload struct {
	*file
	source  string // the local file, with symlinks resolved
	temp    string // its name in the store until it is published; empty while nothing is there
	sum     job.Sum
	replace bool
}

// exportOutputs gives outputs their final names only when all have arrived intact under temporary ones.
func (a *attempt) exportOutputs(ctx context.Context) error {
	uploads, inPlace, err := a.collect()
	if err != nil {
		return err
	}
	defer a.removeTemps(ctx, uploads)
	for _, up := range uploads {
		if err := a.send(ctx, up); err != nil {
			return up.fail(job.CodeExport, err)
		}
	}
	for _, out := range inPlace {
		if err := a.acceptInPlace(ctx, out, job.FileDone); err != nil {
			return out.fail(job.CodeExport, err)
		}
	}
	// Hours have passed since the first look at the destinations.
	for _, up := range uploads {
		if up.inPlace() {
			up.replace = true // the program's symlink
		} else if up.replace, err = a.mustReplace(ctx, up.file); err != nil {
			return up.fail(job.CodeExport, err)
		}
	}
	for _, up := range uploads {
		if err := a.publish(ctx, up); err != nil {
			return up.fail(job.CodeExport, err)
		}
	}
	return nil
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
			uploads = append(uploads, &upload{file: out, source: source})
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

// tempName lies beside an output's final name. It is short and plain so that every
// store takes it, and follows from the spec so that a leftover can be found.
func tempName(attempt job.Attempt, out *file) string {
	hash := sha256.Sum256([]byte(out.label + out.Path))
	return path.Join(path.Dir(out.Path), fmt.Sprintf(".crs-%s-%x.part", attempt, hash[:8]))
}

// send copies an output to its temporary name, and verifies it there.
func (a *attempt) send(ctx context.Context, up *upload) (err error) {
	a.log.printf("%s: sending to %s %q", up.label, up.Store, up.Path)
	start := time.Now()
	up.temp = tempName(a.spec.Attempt, up.file)
	if up.sum, err = up.store.Put(ctx, up.source, up.temp); err != nil {
		return err
	}
	if err := up.arrivedAt(ctx, up.temp); err != nil {
		return err
	}
	a.log.printf("%s: sent %s in %s", up.label, describe(up.sum), since(start))
	return nil
}

func (up *upload) arrivedAt(ctx context.Context, path string) error {
	info, err := up.store.Stat(ctx, path)
	if errors.Is(err, storage.ErrMissing) {
		return reason("the store reported success, but does not have the file")
	} else if err != nil {
		return err
	}
	return verify(info.Sum, up.sum)
}

// publish gives an output its final name. A signal does not interrupt it, or nobody would know whose file is there.
func (a *attempt) publish(ctx context.Context, up *upload) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settleTime)
	defer cancel()

	switch err := up.store.Rename(ctx, up.temp, up.Path, up.replace); {
	case errors.Is(err, storage.ErrExists):
		return errForeign
	case err != nil:
		// Only the answer may have been lost. The checksum tells this file from one that it was to replace.
		if sum, sumErr := storage.Sum(ctx, up.store, up.Path, a.workDir); sumErr != nil || sum != up.sum {
			return err
		}
	default:
		if _, err := up.store.Stat(ctx, up.temp); err == nil {
			return reason("the store reported success, but did not rename the file")
		}
		up.temp = ""
	}
	up.result.Sum = up.sum // even if it can't be verified, a later attempt must be able to replace it
	if err := up.arrivedAt(ctx, up.Path); err != nil {
		return err
	}
	a.log.printf("%s: verified at %q", up.label, up.Path)
	up.result.State = job.FileDone
	return nil
}

func (a *attempt) removeTemps(ctx context.Context, uploads []*upload) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settleTime)
	defer cancel()
	for _, up := range uploads {
		if up.temp == "" {
			continue
		}
		if err := up.store.Remove(ctx, up.temp); err != nil && !errors.Is(err, storage.ErrMissing) {
			a.log.printf("%s: could not remove the temporary %q: %v", up.label, up.temp, err)
		}
	}
}
