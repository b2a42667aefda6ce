package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"crs/internal/job"
	"crs/internal/spool"
	"crs/internal/storage"
	"crs/jobfile"
	"crs/schema"
)

// Accept makes DONE, in a user's name, those of a few stopped jobs whose outputs
// are verified at their destinations. For each of the others it gives the reason.
func (s *Stores) Accept(ctx context.Context, db *schema.DB, few []schema.Job, user string) (accepted []schema.Job, reasons map[job.ID]error, _ error) {
	details, ledger, unfinished, err := describe(ctx, db, few)
	if err != nil {
		return nil, nil, err
	}
	type answer struct {
		found []job.FileResult
		err   error
	}
	answers := inParallel(details, func(d *schema.Detail) (a answer) {
		a.found, a.err = s.verify(ctx, d, ledger)
		return a
	})
	reasons = map[job.ID]error{}
	for _, j := range few {
		reasons[j.ID] = errors.New("it changed while its outputs were being verified")
	}
	var verified []schema.Verified
	for i, d := range details {
		if a := answers[i]; a.err != nil {
			reasons[d.ID] = a.err
		} else {
			verified = append(verified, schema.Verified{Detail: d, Found: a.found, Unproven: unproven(d, a.found, ledger)})
		}
	}
	if accepted, err = db.Accept(ctx, verified, user); err != nil {
		return nil, nil, err
	}
	for _, j := range accepted {
		delete(reasons, j.ID)
	}
	for _, v := range verified {
		if reasons[v.ID] == nil {
			s.tidy(ctx, v.Detail, unfinished)
		}
	}
	return accepted, reasons, nil
}

func (s *Stores) verify(ctx context.Context, d *schema.Detail, ledger map[jobfile.Digest]schema.Written) ([]job.FileResult, error) {
	if !d.State.In(job.Stopped) {
		return nil, fmt.Errorf("it has just become %s", d.State)
	}
	if d.InFarm() {
		return nil, errors.New("its attempt is still in the farm; try again once submitd has removed it")
	}
	if err := mayHaveWritten(d); err != nil {
		return nil, err
	}
	found, work := make([]job.FileResult, len(d.Outputs)), d.Description.Work()
	for n, f := range d.Description.Outputs {
		if f.InWorkDir() { // it has no destination
			continue
		}
		sum, err := s.sum(ctx, f)
		w, recorded := ledger[f.Key()]
		switch difference := mismatch(sum, w.Sum); {
		case errors.Is(err, storage.ErrMissing) && f.Optional:
			continue
		case errors.Is(err, storage.ErrMissing):
			return nil, fmt.Errorf("output %d is not at %s", n, name(f))
		case err != nil:
			return nil, fmt.Errorf("output %d could not be verified: %w", n, err)
		case recorded && w.Work == work && difference != "":
			return nil, fmt.Errorf("output %d at %s %s", n, name(f), difference)
		case recorded && w.Work != work && difference == "":
			if f.Optional {
				continue
			}
			return nil, fmt.Errorf("output %d at %s is the file that job %d wrote, from other programs or inputs", n, name(f), w.Job)
		}
		disk, _ := s.configs[f.Store].DiskOf(f.Path) // none outside a pool
		found[n] = job.FileResult{State: job.FileDone, Sum: sum, Disk: disk}
	}
	return found, nil
}

// mayHaveWritten fails unless an attempt ran the job's programs, and neither it nor a later one met somebody else's file.
func mayHaveWritten(d *schema.Detail) error {
	for _, a := range slices.Backward(d.Attempts) {
		if job.Failure(a.Failure).Foreign() {
			return fmt.Errorf("attempt %d found somebody else's file at a destination; move that away, then use crs_job -retry", a.N)
		}
		if slices.ContainsFunc(d.Changes, func(c schema.Change) bool {
			return c.Attempt == a.N && (c.State == job.Running || c.State == job.Exporting)
		}) {
			return nil
		}
	}
	return errors.New("no attempt is known to have run its programs; use crs_job -retry, or destroy it")
}

// unproven numbers the outputs that the ledger does not have, as they were found, from the job's work.
func unproven(d *schema.Detail, found []job.FileResult, ledger map[jobfile.Digest]schema.Written) (numbers []int) {
	work := d.Description.Work()
	for n, f := range d.Description.Outputs {
		if w := ledger[f.Key()]; w.Work != work || w.Sum != found[n].Sum {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// tidy removes what the next attempt would have, had there been one.
func (s *Stores) tidy(ctx context.Context, d *schema.Detail, unfinished map[job.Attempt]bool) {
	for _, record := range d.Attempts {
		if a := (job.Attempt{Job: d.ID, N: record.N}); unfinished[a] {
			for _, f := range append(spool.Temporaries(a, d.Description.Outputs), spool.Markers(a, d.Description.Outputs)...) {
				_ = s.remove(ctx, f) // a check of the outputs finds what stays
			}
		}
	}
}
