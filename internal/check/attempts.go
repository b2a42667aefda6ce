package check

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"crs/internal/farm"
	"crs/internal/job"
	"crs/internal/spool"
	"crs/schema"
)

// around reads the open attempts on both sides of a listing. What is listed and not open
// afterwards belongs to nobody, since an attempt is opened before anything is made for it
// and is never opened again. What is in steady should have been listed.
func (c *Check) around(ctx context.Context, list func() error) (steady, after []schema.Ticketed, _ error) {
	before, err := c.DB.Tickets(ctx)
	if err != nil {
		return nil, nil, err
	}
	if err := list(); err != nil {
		return nil, nil, err
	}
	sent := map[string]bool{}
	for _, a := range before {
		sent[a.Ticket] = a.Ticket != ""
	}
	after, err = c.DB.Tickets(ctx)
	return slices.DeleteFunc(slices.Clone(after), func(a schema.Ticketed) bool { return !sent[a.Ticket] }), after, err
}

func attemptOf(a schema.Ticketed) job.Attempt { return job.Attempt{Job: a.Job, N: a.N} }

// farm compares the farm's queue with the open attempts.
func (c *Check) farm(ctx context.Context) (found []Finding, _ error) {
	f, err := c.OpenFarm()
	if err != nil {
		return nil, err
	}
	var listed []farm.Report
	steady, after, err := c.around(ctx, func() (err error) {
		listed, err = f.List(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	open, inFarm := map[farm.Ticket]bool{}, map[farm.Ticket]bool{}
	for _, a := range after {
		open[farm.Ticket(a.Ticket)] = true
	}
	for _, r := range listed {
		inFarm[r.Ticket] = true
		switch subject := "ticket " + string(r.Ticket); {
		case open[r.Ticket] || r.Status == farm.Leaving:
		case r.Status == farm.Parked && open[""]:
			found = append(found, Finding{Kind: "being_submitted", Subject: subject, Text: "submitd has yet to record or remove it", note: true})
		default:
			found = append(found, Finding{
				Kind: "stray", Subject: subject, Text: "the farm has it (" + string(r.Status) + "), but it is no open attempt",
				mend: func(ctx context.Context) error { return f.Remove(ctx, []farm.Ticket{r.Ticket}) },
			})
		}
	}
	for _, a := range steady {
		if !a.Wanted || !inFarm[farm.Ticket(a.Ticket)] {
			found = append(found, c.unsettled(a))
		}
	}
	return found, nil
}

// unsettled describes an open attempt that has left the farm, or is to leave it.
func (c *Check) unsettled(a schema.Ticketed) Finding {
	f := Finding{Subject: "attempt " + attemptOf(a).String(), note: true}
	switch _, err := spool.ReadResult(c.Spool.Dir(attemptOf(a))); {
	case !a.Wanted:
		f.Kind, f.Text = "being_removed", "its job no longer wants it, and submitd has yet to close it"
	case err == nil:
		f.Kind, f.Text = "ended", "it has ended, and submitd has yet to take its result"
	default:
		f.Kind, f.Text, f.note = "vanished", "the farm no longer has it as "+a.Ticket+", and it left no result", false
		f.Advice = "submitd deals with it when it next lists the farm; see that it runs, with crsctl status."
	}
	return f
}

// spool compares the spool's folders with the open attempts.
func (c *Check) spool(ctx context.Context) (found []Finding, _ error) {
	var folders []job.Attempt
	steady, after, err := c.around(ctx, func() (err error) {
		if folders, err = c.Spool.Attempts(); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	open, present := map[job.Attempt]bool{}, map[job.Attempt]bool{}
	for _, a := range after {
		open[attemptOf(a)] = true
	}
	for _, a := range folders {
		if present[a] = true; !open[a] {
			found = append(found, Finding{
				Kind: "orphan_folder", Subject: c.Spool.Dir(a), Text: "it belongs to no open attempt",
				mend: func(context.Context) error { return c.Spool.Remove(a) },
			})
		}
	}
	for _, t := range steady {
		if a := attemptOf(t); t.Wanted && !present[a] {
			found = append(found, Finding{
				Kind: "no_folder", Subject: "attempt " + a.String(), Text: "its folder in the spool is gone, so its result can't come back",
				Advice: "Kill the job, then use crs_job -retry.",
			})
		}
	}
	return found, nil
}
