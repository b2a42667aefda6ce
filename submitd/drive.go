package submitd

import (
	"context"
	"maps"
	"slices"

	"crs/internal/farm"
)

// driveFarm makes the calls that the farm is due. An attempt is submitted
// parked, and released only once its ticket is in the database, so a submit
// whose outcome is unknown can never lead to a second run.
func (s *scheduler) driveFarm(ctx context.Context) error {
	s.placeAttempts()
	s.release()
	s.remove()
	s.countSlots()
	s.steer()
	// A list that overlapped a submit could leave out attempts that are there.
	if s.pool.submit.busy || s.pool.check.busy || s.check(ctx) {
		return nil
	}
	return s.submit(ctx)
}

func (s *scheduler) release() {
	p := &s.pool
	if !p.counted() || !p.release.free(s.now) {
		return
	}
	batch := p.toRelease.unbarred().first(maxSubmit)
	if len(batch) == 0 {
		return
	}
	tickets := ticketsOf(batch)
	s.launch(&p.release, func(ctx context.Context) error { return s.farm.Release(ctx, tickets) }, func(err error) error {
		if err == nil {
			for _, a := range batch {
				delete(p.toRelease, a.Job)
			}
		}
		return nil
	})
}

func ticketsOf(attempts []*attempt) []farm.Ticket {
	tickets := make([]farm.Ticket, len(attempts))
	for i, a := range attempts {
		tickets[i] = farm.Ticket(a.Ticket)
	}
	return tickets
}

func (s *scheduler) remove() {
	p := &s.pool
	if len(p.toRemove) == 0 || !p.remove.free(s.now) {
		return
	}
	if s.spareArchiving(); len(p.toRemove) == 0 {
		return
	}
	tickets := slices.Sorted(maps.Keys(p.toRemove))
	s.launch(&p.remove, func(ctx context.Context) error { return s.farm.Remove(ctx, tickets) }, func(err error) error {
		if err == nil {
			for _, ticket := range tickets {
				delete(p.toRemove, ticket)
			}
			s.log.Infof("removed %d jobs from the farm", len(tickets))
		}
		return nil
	})
}

// counted reports whether the first count of the farm's machines has come, or has failed.
func (p *pool) counted() bool { return !p.nextCount.IsZero() || p.count.pause > 0 }

func (s *scheduler) countSlots() {
	p := &s.pool
	if s.now.Before(p.nextCount) || !p.count.free(s.now) {
		return
	}
	var slots farm.Slots
	s.launch(&p.count, func(ctx context.Context) (err error) {
		slots, err = s.farm.Slots(ctx)
		return err
	}, func(err error) error {
		if err == nil {
			p.slots, p.nextCount = slots, s.now.Add(s.cfg.Farm.CheckInterval.Duration)
			p.room = s.running() + slots.Free
			s.reviewHosts()
			s.reconsiderTooBig()
		}
		return nil
	})
}
