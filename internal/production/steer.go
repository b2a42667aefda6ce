package production

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"crs/internal/job"
	"crs/jobfile"
	"crs/schema"
)

// Steered counts what a verb did to the chosen rows.
type Steered struct {
	Changed int        `json:"changed"`
	Left    job.Counts `json:"left"`   // those that it does not apply to
	Faults  []string   `json:"faults"` // of those that it failed for
}

func newSteered() Steered { return Steered{Left: job.Counts{}, Faults: []string{}} }

func (s *Steered) fault(row, text string) {
	s.Faults = append(s.Faults, fmt.Sprintf("row %q: %s", row, text))
}

// idle has the states of rows that are not done, and will not run until somebody acts.
var idle = slices.Concat(job.Stopped, []job.State{job.Created, job.OnHold, job.Archived, job.Destroyed})

// Go queues the chosen rows that are idle, with jobs from the template as it now is.
func (p *Production) Go(ctx context.Context, c Choice) (Steered, error) {
	return p.renew(ctx, c, func(r schema.ProductionRow) (job.State, bool) { return job.Queued, r.State.In(idle) })
}

// Hold puts ONHOLD the chosen rows that have yet to reach the farm.
func (p *Production) Hold(ctx context.Context, c Choice) (Steered, error) {
	s := newSteered()
	for page, err := range p.Rows(ctx, c) {
		if err != nil {
			return s, err
		}
		held := map[job.ID]bool{}
		if ids := schema.JobsOf(page); len(ids) > 0 {
			unstarted := schema.Selector{IDs: schema.Ranges(ids), States: append([]job.State{job.Created}, job.Waiting...)}
			err = p.DB.Move(ctx, unstarted, job.OnHold, func(changed, _ []schema.Job) {
				for _, j := range changed {
					held[j.ID] = true
				}
			})
		}
		if err != nil {
			return s, err
		}
		for _, r := range page {
			if !held[r.Job] {
				s.Left[r.State]++
			}
		}
		s.Changed += len(held)
	}
	return s, nil
}

// corrected gives the state of a row's job once its template has been corrected, if that applies to it.
func corrected(r schema.ProductionRow) (job.State, bool) {
	if r.State.In(job.Waiting) {
		return job.Queued, true
	}
	return job.OnHold, r.State.In(idle) && r.Present
}

// SetTemplate corrects the template, and the jobs of the rows that are neither done nor running.
// Those that were idle wait ONHOLD. Nothing is changed unless the template suits all of them.
func (p *Production) SetTemplate(ctx context.Context, path string) (Steered, error) {
	if err := p.readTemplate(path); err != nil {
		return newSteered(), err
	}
	if s, err := p.tryTemplate(ctx); err != nil || len(s.Faults) > 0 {
		return s, err
	}
	if err := p.DB.SetProductionSettings(ctx, p.Name, p.Settings); err != nil {
		return newSteered(), err
	}
	return p.renew(ctx, Choice{}, corrected)
}

func (p *Production) tryTemplate(ctx context.Context) (Steered, error) {
	s, claims := newSteered(), newClaims()
	var ids []string
	err := p.eachRemade(ctx, Choice{}, corrected, &s, func(page []remade) error {
		for _, r := range page {
			ids = append(ids, r.Row)
			if conflict, other := claims.take(len(ids), marksOf(r.job)); other != 0 {
				s.fault(r.Row, conflictText(conflict, "row "+strconv.Quote(ids[other-1])))
			}
		}
		return nil
	})
	clear(s.Left)
	return s, err
}

// A target gives the state that a row is to have, or false if it is to be left alone.
type target func(schema.ProductionRow) (job.State, bool)

// renew gives rows the jobs that the template now makes of them.
func (p *Production) renew(ctx context.Context, c Choice, to target) (Steered, error) {
	s := newSteered()
	err := p.eachRemade(ctx, c, to, &s, func(page []remade) error {
		var entries []*schema.RowEntry
		claims := newClaims() // the database knows the earlier pages
		for i, r := range page {
			if conflict, other := claims.take(i+1, marksOf(r.job)); other != 0 {
				s.fault(r.Row, conflictText(conflict, "row "+strconv.Quote(page[other-1].Row)))
			} else {
				entries = append(entries, r.RowEntry)
			}
		}
		if err := p.DB.PutRows(ctx, p.Name, entries); err != nil {
			return err
		}
		for _, e := range entries {
			switch {
			case len(e.Faults) > 0:
				s.fault(e.Row, e.Faults.Error())
			case e.Skipped && e.Was.State.In(job.Waiting): // it has just started
				s.Left[job.Submitted]++
			case e.Skipped:
				s.fault(e.Row, "its job has just changed, or has not yet left the farm; repeat the command")
			default:
				s.Changed++
			}
		}
		return nil
	})
	return s, err
}

type remade struct {
	*schema.RowEntry
	job *jobfile.Job
}

// eachRemade visits, a page at a time, the jobs that the template makes of the rows. It counts the other rows in s.
func (p *Production) eachRemade(ctx context.Context, c Choice, to target, s *Steered, visit func([]remade) error) error {
	template, err := p.template()
	if err != nil {
		return err
	}
	for rows, err := range p.Rows(ctx, c) {
		if err != nil {
			return err
		}
		var page []remade
		for _, r := range rows {
			start, applies := to(r)
			if !applies {
				s.Left[r.State]++
				continue
			}
			made, err := p.remake(template, r, start)
			if faults, ok := errors.AsType[jobfile.Faults](err); ok {
				s.fault(r.ID, faults.Error())
			} else if err != nil {
				return err
			} else {
				page = append(page, made)
			}
		}
		if err := visit(page); err != nil {
			return err
		}
	}
	return nil
}

func (p *Production) remake(t *jobfile.Template, r schema.ProductionRow, start job.State) (made remade, _ error) {
	cells, err := p.Cells(r)
	if err != nil {
		return made, err
	}
	if made.job, err = p.describe(t, cells); err != nil {
		return made, err
	}
	if r.Owner != "" { // a colleague who reruns a row does not take it over
		made.job.Inserter = r.Owner
	}
	if made.RowEntry, err = p.entry(made.job, cells, start); err == nil {
		made.Was = &r
	}
	return made, err
}

// Revive gives a new job, ONHOLD, to each of the rows that have none in CRS. It takes over
// what an earlier one wrote, so that this can be deleted.
func (p *Production) Revive(ctx context.Context, c Choice) (Steered, error) {
	return p.renew(ctx, c, func(r schema.ProductionRow) (job.State, bool) { return job.OnHold, !r.Present })
}
