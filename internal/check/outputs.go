package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"crs/internal/job"
	"crs/internal/spool"
	"crs/internal/storage"
	"crs/jobfile"
	"crs/schema"
)

// outputs compares jobs and the ledger with the stores. Its first look takes in
// everything, and each later one only what was found at fault.
type outputs struct {
	*Check
	looked bool
	jobs   map[job.ID]bool
	files  map[jobfile.Digest]jobfile.File
	// unwritten has the optional outputs that a DONE job left out. The ledger may have one from its earlier attempt.
	unwritten map[jobfile.Digest]job.ID
}

func newOutputs(c *Check) *outputs {
	return &outputs{Check: c, jobs: map[job.ID]bool{}, files: map[jobfile.Digest]jobfile.File{}, unwritten: map[jobfile.Digest]job.ID{}}
}

func (o *outputs) look(ctx context.Context) ([]Finding, error) {
	ofJobs, jobsErr := o.lookAtJobs(ctx)
	ofLedger, ledgerErr := o.lookAtLedger(ctx)
	o.looked = true
	return append(ofLedger, ofJobs...), errors.Join(cmp.Or(jobsErr, ledgerErr), o.Stores.failure())
}

func (o *outputs) progress(n int) {
	if !o.looked {
		o.Progress(n)
	}
}

func (o *outputs) lookAtJobs(ctx context.Context) (found []Finding, _ error) {
	var s schema.Selector
	if o.looked {
		s.IDs = append(schema.Ranges(slices.Collect(maps.Keys(o.jobs))), schema.Range{})
	}
	for page, err := range o.DB.Jobs(ctx, s) {
		if err != nil {
			return found, err
		}
		for few := range slices.Chunk(page, schema.DetailPage) {
			more, err := o.lookAtFew(ctx, few)
			if err != nil {
				return found, err
			}
			found = append(found, more...)
			o.progress(len(few))
		}
	}
	return found, nil
}

func (o *outputs) lookAtFew(ctx context.Context, few []schema.Job) (found []Finding, _ error) {
	details, ledger, unfinished, err := describe(ctx, o.DB, few)
	if err != nil {
		return nil, err
	}
	leftovers := inParallel(details, func(d *schema.Detail) []Finding { return o.leftovers(ctx, d, unfinished) })
	for i, d := range details {
		if own := append(o.unrecorded(d, ledger), leftovers[i]...); len(own) > 0 {
			found, o.jobs[d.ID] = append(found, own...), true
		}
	}
	return found, nil
}

// describe reads a few jobs, what the ledger has on their outputs, and which of their attempts are unfinished.
func describe(ctx context.Context, db *schema.DB, few []schema.Job) (
	details []*schema.Detail, ledger map[jobfile.Digest]schema.Written, unfinished map[job.Attempt]bool, err error,
) {
	if details, err = db.Details(ctx, few); err != nil {
		return nil, nil, nil, err
	}
	var files []jobfile.File
	for _, d := range details {
		files = append(files, d.Description.Outputs...)
	}
	if ledger, err = db.LedgerOf(ctx, files); err != nil {
		return nil, nil, nil, err
	}
	unfinished, err = db.UnfinishedAttempts(ctx, details)
	return details, ledger, unfinished, err
}

// unrecorded finds the outputs of a DONE job that the check of the ledger would pass by.
func (o *outputs) unrecorded(d *schema.Detail, ledger map[jobfile.Digest]schema.Written) (found []Finding) {
	for n, f := range d.Description.Outputs {
		switch _, recorded := ledger[f.Key()]; {
		case d.State != job.Done || f.InWorkDir():
		case f.Optional && d.Outputs[n].State != job.FileDone:
			if recorded {
				o.unwritten[f.Key()] = d.ID
			}
		case !recorded:
			found = append(found, Finding{
				Kind: "unrecorded_output", Subject: name(f), Text: fmt.Sprintf("job %d is DONE, but the ledger lacks its output %d", d.ID, n),
				Advice: "Examine the file. To make it again, remove it, destroy the job and insert it again.",
			})
		}
	}
	return found
}

// leftovers finds the temporaries and markers of a job's closed attempts. The markers of
// an unfinished one must stay: they tell the next attempt which files are the job's own.
func (o *outputs) leftovers(ctx context.Context, d *schema.Detail, unfinished map[job.Attempt]bool) (found []Finding) {
	for _, record := range d.Attempts {
		if record.State == "" {
			continue
		}
		a := job.Attempt{Job: d.ID, N: record.N}
		files := spool.Temporaries(a, d.Description.Outputs)
		if !unfinished[a] {
			files = append(files, spool.Markers(a, d.Description.Outputs)...)
		}
		for _, f := range files {
			switch _, err := o.Stores.stat(ctx, f); {
			case err == nil:
				found = append(found, Finding{
					Kind: "leftover", Subject: name(f), Text: "attempt " + a.String() + " left it behind",
					mend: func(ctx context.Context) error { return o.Stores.remove(ctx, f) },
				})
			case !errors.Is(err, storage.ErrMissing):
				found = append(found, unreadable(f, err)...)
			}
		}
	}
	return found
}

func name(f jobfile.File) string { return f.Store + " " + f.Path }

// unreadable is nothing for a store that is away, as that is reported once.
func unreadable(f jobfile.File, err error) []Finding {
	if errors.Is(err, errAway) {
		return nil
	}
	return []Finding{{Kind: "unreadable", Subject: name(f), Text: err.Error(), Advice: "Let this account read it, and check again."}}
}
