package submitd

import (
	"context"
	"slices"
	"time"

	"crs/internal/job"
	"crs/schema"
	"crs/stager"
)

// aside is a file that waits for its last ask outside the window, which
// the files of one unreadable tape would otherwise fill for hours.
type aside struct {
	asks  int
	until time.Time
	jobs  []*tracked // kept from the planner until then
}

// maxAside is a few tapes' worth. More failures than that look like an outage,
// and a full window then keeps the rest of the backlog from using up its asks.
const maxAside = 10_000

// setAside takes out of the planner the jobs of those polled files that may not be asked for again yet.
func (s *scheduler) setAside(ctx context.Context, t *tapeSystem, polled []*answer) error {
	var ids []job.ID
	for _, a := range polled {
		if r := a.request; t.window[a.path] == r && s.now.Before(r.notBefore) && len(t.aside) < maxAside {
			t.aside[a.path] = &aside{asks: r.Asks, until: r.notBefore}
			ids = append(ids, s.planner.Wanting(stager.File{Store: t.store, Path: a.path})...)
		}
	}
	ids = slices.DeleteFunc(ids, func(id job.ID) bool { return !s.jobs[id].state.In(job.Waiting) })
	return s.planAgain(ctx, ids)
}

// keepAside holds a job back if one of its inputs is set aside, and reports whether one is.
func (s *scheduler) keepAside(t *tracked, inputs []schema.Input) bool {
	for _, in := range inputs {
		if a := s.tape(in.Store).aside[in.Path]; a != nil && s.now.Before(a.until) {
			t.aside, a.jobs = a, append(a.jobs, t)
			return true
		}
	}
	return false
}

// bringBack returns jobs to the planner once their files may be asked for again.
func (s *scheduler) bringBack(ctx context.Context, t *tapeSystem) error {
	var ids []job.ID
	for path, a := range t.aside {
		if s.now.Before(a.until) {
			continue
		}
		for _, j := range a.jobs {
			if s.jobs[j.id] == j {
				ids = append(ids, j.id)
			}
		}
		if len(a.jobs) == 0 && len(s.planner.Wanting(stager.File{Store: t.store, Path: path})) == 0 {
			delete(t.aside, path)
		}
		a.jobs = nil
	}
	return s.planAgain(ctx, ids)
}

// planAgain has waiting jobs start over as QUEUED.
func (s *scheduler) planAgain(ctx context.Context, ids []job.ID) error {
	if err := s.db.Advance(ctx, ids, job.Staging, job.Queued); err != nil {
		return err
	}
	for _, id := range ids {
		s.forget(id)
	}
	return s.refresh(ctx, ids)
}
