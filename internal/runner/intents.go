package runner

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"crs/internal/job"
	"crs/internal/spool"
	"crs/internal/storage"
	"crs/jobfile"
	"crs/logserver"
)

// removeTime bounds a tidying up, which goes ahead even when the attempt was told to stop.
const removeTime = 2 * time.Minute

// The ledger learns of outputs from the result, which dies with its runner. So
// no file gets a final name before its intent is safe somewhere else: with
// logserver or, while that is away, in a marker beside the job's first output.

// declare makes intents known to later attempts, at one of the moments that spool names.
func (a *attempt) declare(ctx context.Context, moment int, intents []job.Intent) error {
	err := a.client.Declare(ctx, intents)
	if errors.Is(err, logserver.ErrAway) {
		err = a.writeMarker(ctx, a.besideOutput(spool.Markers(a.spec.Attempt, a.spec.Job.Outputs)[moment]), intents)
	}
	if err != nil {
		return fail(job.CodeExport, "the outputs could not be declared", err)
	}
	return nil
}

func (a *attempt) writeMarker(ctx context.Context, marker *file, intents []job.Intent) error {
	a.log.printf("logserver is away, so %q keeps track of the outputs", marker.Path)
	data, err := json.Marshal(intents)
	if err != nil {
		return err
	}
	a.result.Marked = true
	return a.withScratchFile(func(local string) error {
		if err := os.WriteFile(local, data, 0o666); err != nil {
			return err
		}
		_, err := a.put(ctx, marker, local, marker.Path)
		return err
	})
}

// takeOver learns what unfinished attempts declared while logserver was away, and removes their temporary files.
func (a *attempt) takeOver(ctx context.Context) error {
	var temps []*file
	for i := range a.spec.Unfinished {
		u := &a.spec.Unfinished[i]
		for _, place := range spool.Markers(u.Attempt, a.spec.Job.Outputs) {
			marker := a.besideOutput(place)
			intents, err := a.readMarker(ctx, marker)
			if errors.Is(err, storage.ErrMissing) {
				continue
			} else if err != nil {
				return marker.fail(job.CodeExport, err)
			}
			u.Intents, a.leftovers = append(u.Intents, intents...), append(a.leftovers, marker)
		}
		for _, temp := range spool.Temporaries(u.Attempt, a.spec.Job.Outputs) {
			temps = append(temps, a.besideOutput(temp))
		}
	}
	if !a.remove(ctx, temps) {
		a.leftovers = append(a.leftovers, temps...)
	}
	return nil
}

func (a *attempt) readMarker(ctx context.Context, marker *file) (intents []job.Intent, err error) {
	info, err := a.stat(ctx, marker, marker.Path)
	if err != nil {
		return nil, err
	}
	err = a.withScratchFile(func(local string) error {
		marker.local, marker.listed = local, info.Sum
		if _, err := a.copyIn(ctx, marker); err != nil {
			return err
		}
		data, err := os.ReadFile(local)
		_ = json.Unmarshal(data, &intents) // a torn marker holds none, and nothing was done on its strength
		return err
	})
	return intents, err
}

// remove deletes temporary files and markers as far as it can, and reports whether all are gone.
func (a *attempt) remove(ctx context.Context, files []*file) bool {
	ctx, cancel := context.WithTimeout(ctx, removeTime)
	defer cancel()
	err := each(ctx, files, job.CodeExport, func(ctx context.Context, f *file) error {
		if err := f.store.Remove(ctx, f.Path); err != nil && !errors.Is(err, storage.ErrMissing) {
			a.log.printf("could not remove the temporary %q: %v", f.Path, err)
			f.result.State = job.FileError
		}
		return nil
	})
	return err == nil && !slices.ContainsFunc(files, func(f *file) bool { return f.result.State == job.FileError })
}

// besideOutput is a file of the runner's own in an output's store.
func (a *attempt) besideOutput(f jobfile.File) *file {
	return &file{File: f, label: "the record of the outputs", store: a.stores[f.Store], result: &job.FileResult{}}
}

// withScratchFile lends a local name that no file of the job has.
func (a *attempt) withScratchFile(use func(local string) error) error {
	dir, err := os.MkdirTemp(a.workDir, ".crs")
	if err != nil {
		return err
	}
	return errors.Join(use(filepath.Join(dir, "marker")), os.RemoveAll(dir))
}
