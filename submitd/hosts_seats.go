package submitd

import (
	"cmp"
	"context"
	"slices"
	"time"

	"crs/internal/farm"
)

// placement is where an attempt may start.
type placement struct {
	choice   *choice
	seats    []string  // the limited machines that it is allowed on
	seatedAt time.Time // when it last got a seat
	want     *farm.Place
	barred   bool // no machine is open to it

	// told lists the places that the farm may yet act on, since it can have matched the attempt just before an edit.
	told   []*farm.Place
	toldAt time.Time // when the farm was known to have the last of them; zero if it isn't
}

const (
	// settleTime is how long after an edit an attempt must still be idle for its earlier places to lapse.
	settleTime = 5 * time.Second
	// seatTime is how long an attempt may hold a seat on a machine with free cores, before another gets to try.
	seatTime = 2 * time.Minute
)

func (a *attempt) waits() bool { return !a.started && !a.unwanted }

// takesSeat is for an attempt that is unplaced.
func (a *attempt) takesSeat(machine string) bool {
	return slices.Contains(a.seats, machine) || slices.ContainsFunc(a.told, func(p *farm.Place) bool { return p.Allows(machine) })
}

// stillWaits notes that the farm has listed the attempt as idle or parked.
func (a *attempt) stillWaits(now time.Time) {
	if !a.toldAt.IsZero() && now.Sub(a.toldAt) >= settleTime {
		a.told = a.told[len(a.told)-1:]
	}
}

func (h *hosts) hasSeat(machine string) bool { return h.taken[machine] < h.rules[machine].Limit }

// seat takes back the seats that attempts should no longer have, and hands a free one to each that is eligible.
func (s *scheduler) seat(eligible func(*attempt) bool) {
	h := &s.hosts
	clear(h.taken)
	for _, name := range h.limited {
		h.taken[name] = s.pool.onMachine[name]
	}
	var waiting []*attempt
	for _, a := range s.pool.unplaced {
		for _, name := range h.limited {
			if a.takesSeat(name) {
				h.taken[name]++
			}
		}
		if t := s.jobs.Get(a.Job); t != nil && a.waits() {
			if c := s.choice(t.wish); c != a.choice {
				a.choice, a.want = c, nil
			}
			waiting = append(waiting, a)
		}
	}
	for _, a := range waiting {
		s.unseat(a)
	}
	waiting = slices.DeleteFunc(waiting, func(a *attempt) bool { return len(a.choice.limited) == 0 || !eligible(a) })
	slices.SortFunc(waiting, func(a, b *attempt) int { return cmp.Or(a.seatedAt.Compare(b.seatedAt), a.turn-b.turn) })
	for _, a := range waiting {
		if i := slices.IndexFunc(a.choice.limited, func(name string) bool { return h.hasSeat(name) && !slices.Contains(a.seats, name) }); i >= 0 {
			a.seats, a.seatedAt, a.want = append(a.seats, a.choice.limited[i]), s.now, nil
			h.taken[a.choice.limited[i]]++
		}
	}
}

func (s *scheduler) unseat(a *attempt) {
	h, had := &s.hosts, len(a.seats)
	stale := s.now.Sub(a.seatedAt) > seatTime && a.Ticket != ""
	a.seats = slices.DeleteFunc(a.seats, func(name string) bool {
		if !slices.Contains(a.choice.limited, name) || h.taken[name] > h.rules[name].Limit {
			a.seatedAt = time.Time{}
			return true
		}
		return stale && slices.ContainsFunc(s.pool.slots.Machines, func(m farm.Machine) bool { return m.Name == name && m.Free > 0 })
	})
	if len(a.seats) != had {
		a.want = nil
	}
}

// placeAttempts decides where each attempt that has yet to start may do so. One that may nowhere gives back its slots.
func (s *scheduler) placeAttempts() {
	if len(s.hosts.limited) > 0 {
		s.seat(func(a *attempt) bool { return a.choice.needsSeat && len(a.seats) == 0 })
	}
	// Seats that are left over go round again in each cycle, so that no attempt waits for one busy machine while another is free.
	s.seat(func(*attempt) bool { return true })
	for _, a := range s.pool.unplaced {
		if !a.waits() || a.choice == nil {
			continue
		}
		if a.want == nil {
			a.want = a.choice.seatless
			if len(a.seats) > 0 {
				others := slices.DeleteFunc(slices.Clone(s.hosts.limited), func(name string) bool { return slices.Contains(a.seats, name) })
				a.want = new(a.choice.Place.Without(others))
			}
		}
		barred := a.choice.Obstacle != "" || a.choice.needsSeat && len(a.seats) == 0
		if barred {
			s.pool.stick(a)
		} else if a.barred {
			s.pool.unstick(a)
		}
		a.barred = barred
		if due := a.toldAt.Add(settleTime); len(s.hosts.limited) > 0 && len(a.told) > 1 && s.now.Before(due) && due.Before(s.pool.nextCheck) {
			s.pool.nextCheck = due
		}
	}
}

// unbarred leaves out the attempts that no machine is open to.
func (s set) unbarred() set {
	open := set{}
	for id, a := range s {
		if !a.barred && a.want != nil {
			open[id] = a
		}
	}
	return open
}

// steer brings up to date the attempts that wait in the farm: each time, all that are to have the same place as the oldest.
func (s *scheduler) steer() {
	p := &s.pool
	if !p.steer.free(s.now) || !p.counted() {
		return
	}
	outdated := set{}
	for id, a := range p.unplaced {
		if !a.waits() || a.Ticket == "" || a.want == nil {
			continue
		}
		if last := &a.told[len(a.told)-1]; a.toldAt.IsZero() || *last != a.want && !(*last).Equal(*a.want) {
			outdated[id] = a
		} else {
			*last = a.want // which makes the next comparison cheap
		}
	}
	if len(outdated) == 0 {
		return
	}
	batch := outdated.first(len(outdated))
	place := batch[0].want
	batch = slices.DeleteFunc(batch, func(a *attempt) bool { return !a.want.Equal(*place) })
	for _, a := range batch {
		if a.toldAt = (time.Time{}); a.told[len(a.told)-1] != place {
			a.told = append(a.told, place)
		}
	}
	tickets := ticketsOf(batch)
	s.launch(&p.steer, func(ctx context.Context) error {
		if pool, ok := s.farm.(farm.Steerer); ok {
			return pool.Steer(ctx, tickets, *place)
		}
		return nil
	}, func(err error) error {
		if err == nil {
			for _, a := range batch {
				a.toldAt = s.now
			}
		}
		return nil
	})
}
