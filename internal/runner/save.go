package runner

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"crs/internal/job"
	"crs/internal/spool"
	"crs/logserver"
)

// noteImported remembers the copies of the inputs, so that one which a program changes is saved with its other work.
func (a *attempt) noteImported() {
	for _, in := range a.inputs {
		if !in.inPlace() {
			in.stale, _ = os.Lstat(in.local) // without it, the copy is saved
		}
	}
}

// workParcel lists the working directory without the imported inputs, and without pipes, sockets and devices.
func (a *attempt) workParcel() (p spool.Parcel, err error) {
	inputs := map[string]*file{}
	for _, in := range a.inputs {
		inputs[in.local] = in
	}
	err = filepath.WalkDir(a.workDir, func(path string, entry fs.DirEntry, err error) error {
		item := spool.Item{Name: strings.TrimPrefix(path, a.workDir+"/"), Source: path}
		if err == nil {
			item.Info, err = entry.Info()
		}
		if err == nil && entry.Type() == fs.ModeSymlink {
			item.Link, err = a.portableLink(path)
		}
		switch {
		case errors.Is(err, fs.ErrNotExist): // a running program has just removed it
		case err != nil:
			return err
		case path == a.workDir, inputs[path] != nil && inputs[path].unchanged(item.Info):
		case entry.IsDir(), entry.Type().IsRegular(), item.Link != "":
			p.Items = append(p.Items, item)
		}
		return nil
	})
	return p, err
}

// portableLink returns a symlink's target in a form that holds in another working directory.
func (a *attempt) portableLink(path string) (string, error) {
	target, err := os.Readlink(path)
	if err == nil && strings.HasPrefix(target+"/", a.workDir+"/") {
		return filepath.Rel(filepath.Dir(path), target)
	}
	return target, err
}

func (a *attempt) canHalt() error {
	p, err := a.workParcel()
	if err != nil {
		return err
	}
	return p.Fits(spool.MaxParcel)
}

func (a *attempt) halt(ctx context.Context, o spool.Order) error {
	p, err := a.workParcel()
	if err != nil {
		return err
	}
	p.Program = a.program
	return a.sendParcel(ctx, o, p, spool.MaxParcel, savePatience)
}

// restore takes up where a halted attempt left off.
func (a *attempt) restore(ctx context.Context) error {
	err := a.insist(ctx, savePatience, func() (err error) {
		a.program, err = a.client.Restore(ctx, a.workDir)
		if errors.Is(err, logserver.ErrNotSaved) {
			return verdict("it has been deleted; run the job from its beginning with crs_job -retry")
		}
		return err
	})
	if err == nil && (a.program < 0 || a.program >= len(a.spec.Job.Programs)) {
		err = verdict("it names a program that the job does not have")
	}
	if err != nil {
		// As for an input: an absent logserver is no fault of this machine.
		return failure{job.Failf(job.CodeIO, "the saved working directory could not be restored").Of(kindOf(job.CodeImport, err)), err}
	}
	a.restarted = true
	a.log.printf("restored the working directory; continuing from exec-%d", a.program)
	return nil
}

// keepIfFailed saves the working directory of an attempt that ends with err, if that is a failure and the job asks for it.
func (a *attempt) keepIfFailed(ctx context.Context, err error) {
	if _, failed := errors.AsType[failure](err); !failed || a.spec.KeepFailed == 0 || ctx.Err() != nil {
		return
	}
	p, err := a.workParcel()
	if err == nil {
		err = a.sendParcel(ctx, spool.Order{}, p, a.spec.KeepFailed, briefPatience)
	}
	if err != nil {
		a.log.printf("the working directory was not kept: %v", err)
	} else {
		a.log.printf("the working directory was kept; crs_job -long -verbose says where")
	}
}
