package submitd

import (
	"context"
	"maps"
	"slices"

	"crs/internal/job"
	"crs/schema"
	"crs/stager"
)

// stage carries out the planner's next step, and keeps the tape systems in line with the window.
func (s *scheduler) stage(ctx context.Context) error {
	for _, t := range s.tapes {
		if err := s.bringBack(ctx, t); err != nil {
			return err
		}
	}
	s.handOverGathered()
	plan := s.planner.Step(s.now)
	for _, f := range plan.Release {
		s.tape(f.Store).leave(f.Path)
	}
	for _, f := range plan.Request {
		if s.tape(f.Store).enter(f.Path, s.now) {
			s.planner.Arrived(f, s.now)
		}
	}
	for _, f := range plan.Renew {
		s.tape(f.Store).askAgain(f.Path, job.FileReady, job.FileRequested)
	}
	for _, t := range s.tapes {
		t.dropUnclaimed()
		if err := s.save(ctx, t); err != nil {
			return err
		}
		s.visit(ctx, t)
		if err := s.locate(ctx, t); err != nil {
			return err
		}
	}

	if err := s.withdraw(ctx, plan.Withdraw); err != nil {
		return err
	}
	admitted := slices.DeleteFunc(plan.Admit, func(id job.ID) bool { return s.jobs.Get(id).state != job.Queued })
	if err := s.db.Advance(ctx, admitted, job.Queued, job.Staging); err != nil {
		return err
	}
	s.setStaged(plan.Unready, false)
	s.setStaged(plan.Ready, true)
	return s.refresh(ctx, admitted)
}

// withdraw records that jobs have left the window, so that a restart doesn't put them back in.
// They are not read again, which would have the planner start them over.
func (s *scheduler) withdraw(ctx context.Context, ids []job.ID) error {
	for _, id := range ids {
		if t := s.jobs.Get(id); t.state == job.Staging {
			t.state = job.Queued
		}
	}
	return s.db.Advance(ctx, ids, job.Staging, job.Queued)
}

func (s *scheduler) setStaged(ids []job.ID, staged bool) {
	for _, id := range ids {
		t := s.jobs.Get(id)
		t.staged = staged
		s.lineUp(t)
	}
}

// missed has a file staged again that a job found to have left the cache.
func (s *scheduler) missed(f stager.File) {
	if t := s.tape(f.Store); t != nil && t.askAgain(f.Path, job.FileReady, job.FileMiss) {
		s.setStaged(s.planner.Purged(f), false)
	}
}

// visit talks to a tape system, if there is something to tell or ask it.
func (s *scheduler) visit(ctx context.Context, t *tapeSystem) {
	if !t.lane.free(s.now) || t.locator.lane.busy || s.now.Before(t.nextVisit) && !t.hasNews() {
		return
	}
	e := t.errand(s.now)
	if e.empty() {
		s.troubles.set(t.lane.what, nil, s.now)
		return
	}
	s.launch(&t.lane, func(ctx context.Context) error {
		return e.run(ctx, t.backend, s.cfg.Staging.Timeout.Duration)
	}, func(error) error {
		for _, a := range t.report(e, s.now, s.cfg.Staging) {
			f := stager.File{Store: t.store, Path: a.path}
			if a.State == stager.OnDisk {
				s.planner.Arrived(f, s.now)
			} else if err := s.failInputs(ctx, s.planner.Wanting(f), t.store, map[string]string{a.path: a.Reason}); err != nil {
				return err
			}
		}
		if err := s.setAside(ctx, t, e.poll); err != nil {
			return err
		}
		return s.save(ctx, t)
	})
}

// failInputs ends jobs because of files that can't be had. The reasons are by path.
func (s *scheduler) failInputs(ctx context.Context, ids []job.ID, store string, reasons map[string]string) error {
	if len(ids) == 0 {
		return nil
	}
	first := slices.Min(slices.Collect(maps.Keys(reasons)))
	s.log.Warnf("cannot stage %d files, which %d jobs need; the first is %q: %s", len(reasons), len(ids), first, reasons[first])
	failed, err := s.unchained(ctx, ids)
	if err != nil {
		return err
	}
	if err := s.db.FailInputs(ctx, failed, store, reasons); err != nil {
		return err
	}
	s.callbacks.due = true
	return s.refresh(ctx, ids)
}

func (s *scheduler) save(ctx context.Context, t *tapeSystem) error {
	changed, left := t.unsaved()
	return s.db.SaveStageRequests(ctx, changed, left)
}

func (s *scheduler) loadStageRequests(ctx context.Context) error {
	requests, err := s.db.StageRequests(ctx)
	if err != nil {
		return err
	}
	var orphans []schema.StageRequest // of stores that crs.toml no longer stages
	for _, r := range requests {
		if t := s.tape(r.Store); t != nil {
			t.recall(r, s.cfg.Staging.Deadline.Duration)
		} else {
			orphans = append(orphans, r)
		}
	}
	return s.db.SaveStageRequests(ctx, nil, orphans)
}

func (s *scheduler) tape(store string) *tapeSystem {
	for _, t := range s.tapes {
		if t.store == store {
			return t
		}
	}
	return nil
}
