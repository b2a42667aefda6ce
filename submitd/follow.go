package submitd

import (
	"cmp"
	"context"
	"maps"
	"time"

	"crs/internal/farm"
	"crs/internal/job"
	"crs/internal/spool"
	"crs/schema"
)

// followFarm takes in the farm's events.
func (s *scheduler) followFarm(ctx context.Context) error {
	events, cursor, err := s.farm.Events(ctx, s.pool.cursor)
	s.troubles.set("read the farm's events", err, s.now)
	if err != nil {
		return nil //nolint:nilerr // the regular check finds out as much, only later
	}
	s.pool.cursor = cursor
	return s.observe(ctx, events)
}

// observe acts on what the farm says of attempts.
func (s *scheduler) observe(ctx context.Context, reports []farm.Report) error {
	trials := map[job.ID]trial{}
	var ids []job.ID
	for _, r := range reports {
		a := s.pool.byTicket[r.Ticket]
		if a == nil {
			continue
		}
		if r.Status == farm.Running {
			s.pool.unstick(a)
		}
		s.pool.setWhere(a, a.started || r.Status == farm.Running, cmp.Or(r.Machine, a.machine))
		s.pool.room = max(s.pool.room, s.running())
		switch r.Status {
		case farm.Ended:
			a.reason, a.kind = r.Reason, r.Kind
			s.pool.gone[a.Job] = a
		case farm.Held, farm.Evicted:
			if r.Status == farm.Evicted && s.cameBackDone(a.Attempt) {
				s.pool.toRemove[r.Ticket] = true // and its result decides, once it has left
			} else if _, repeated := trials[a.Job]; !repeated && !a.unwanted && s.pool.gone[a.Job] == nil {
				trials[a.Job], ids = trial{failure: interruption(r), held: true}, append(ids, a.Job)
			}
		}
	}
	return s.interrupt(ctx, ids, trials)
}

// interrupt judges attempts that the farm has stopped, but still has.
func (s *scheduler) interrupt(ctx context.Context, ids []job.ID, trials map[job.ID]trial) error {
	decided, err := s.decide(ctx, ids, trials)
	if err != nil {
		return err
	}
	verdicts := map[job.Attempt]schema.Verdict{}
	for id, v := range decided {
		a := s.pool.attempts[id]
		a.interrupted, verdicts[a.Attempt] = v, v
		s.callbacks.due = true
	}
	if err := s.db.Interrupt(ctx, verdicts); err != nil {
		return err
	}
	return s.refresh(ctx, ids)
}

// cameBackDone reports whether an attempt's success is in the spool. A schedd that
// was down while it came back has not heard of it, and takes the attempt for evicted.
func (s *site) cameBackDone(a job.Attempt) bool {
	result, err := spool.ReadResult(s.spool.Dir(a))
	return err == nil && result.Attempt == a && result.State == job.Done
}

// check compares the farm's queue with the picture, if that is due, since events can be lost.
func (s *scheduler) check(ctx context.Context) (begun bool) {
	p := &s.pool
	if s.now.Before(p.nextCheck) || !p.check.free(s.now) {
		return false
	}
	var listed []farm.Report
	s.launch(&p.check, func(ctx context.Context) (err error) {
		listed, err = s.farm.List(ctx)
		return err
	}, func(err error) error {
		if err != nil {
			return nil //nolint:nilerr // the lane has recorded it, and tries again
		}
		// Events say why an attempt has gone, so they come first.
		if err := s.followFarm(ctx); err != nil {
			return err
		}
		if err := s.sweepSpool(ctx); err != nil {
			return err
		}
		s.compare(listed)
		s.noteLongRuns()
		return s.observe(ctx, listed)
	})
	return true
}

// patience is how many checks an attempt may sit idle beside free cores before it counts as stuck.
const patience = 3

func (s *scheduler) compare(listed []farm.Report) {
	p := &s.pool
	p.inDoubt, p.nextCheck = false, s.now.Add(s.cfg.Farm.CheckInterval.Duration)
	missing := maps.Clone(p.byTicket)
	for _, r := range listed {
		a := missing[r.Ticket]
		delete(missing, r.Ticket)
		if a != nil && (r.Status == farm.Idle || r.Status == farm.Parked) {
			a.stillWaits(s.now)
		}
		switch {
		case a == nil && r.Status == farm.Parked:
			p.toRemove[r.Ticket] = true
			p.inDoubt, p.nextCheck = true, s.now.Add(time.Second)
		case a == nil || a.unwanted:
			if r.Status != farm.Leaving {
				p.toRemove[r.Ticket] = true
			}
		case r.Status == farm.Parked:
			p.toRelease[a.Job] = a
		case r.Status == farm.Idle && p.slots.Free > 0:
			if a.passedOver++; a.passedOver >= patience {
				p.stick(a)
			}
		}
	}
	for _, a := range missing {
		p.gone[a.Job] = a
	}
}
