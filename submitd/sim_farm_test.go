package submitd

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"crs/internal/farm"
	"crs/internal/job"
)

// simFarm keeps to the contract of farm.Farm, and to no more than that.
type simFarm struct {
	w *world
	absence
	stores   absence // makes every attempt fail
	tickets  int
	queue    []*simRun
	released map[job.Attempt]*simRun // all that ever were
	events   []farm.Report
}

var simMachines = []string{"node1", "node2", "node3"}

func newSimFarm(w *world) *simFarm { return &simFarm{w: w, released: map[job.Attempt]*simRun{}} }

func (f *simFarm) Slots(context.Context) (farm.Slots, error) {
	if f.fails(f.w, "count") {
		return farm.Slots{}, errFault
	}
	slots := farm.Slots{Total: 8, Free: f.w.IntN(3)}
	for _, name := range simMachines {
		slots.Machines = append(slots.Machines, farm.Machine{Name: name})
	}
	return slots, nil
}

func (f *simFarm) Steer(_ context.Context, tickets []farm.Ticket, place farm.Place) error {
	if f.fails(f.w, "avoid") {
		return errFault
	}
	for _, r := range f.queue {
		if slices.Contains(tickets, r.Ticket) {
			r.Place = place
		}
	}
	return f.w.answer("avoid")
}

func (f *simFarm) Submit(_ context.Context, requests []farm.Request) ([]farm.Ticket, error) {
	if f.fails(f.w, "submit") {
		return nil, errFault
	}
	if f.w.fault("submit lands late", 0.07) {
		f.w.after(f.w.upTo(time.Minute), func() { f.park(requests) })
		return nil, errFault
	}
	tickets := f.park(requests)
	if err := f.w.answer("submit"); err != nil {
		return nil, err
	}
	return tickets, nil
}

func (f *simFarm) park(requests []farm.Request) (tickets []farm.Ticket) {
	for _, request := range requests {
		f.tickets++
		r := &simRun{w: f.w, Request: request, Report: farm.Report{Ticket: farm.Ticket(fmt.Sprint("t", f.tickets))}}
		f.queue, tickets = append(f.queue, r), append(tickets, r.Ticket)
		r.become(farm.Parked)
	}
	return tickets
}

func (f *simFarm) Release(_ context.Context, tickets []farm.Ticket) error {
	return f.act("release", tickets, func(r *simRun) {
		if r.Status == farm.Parked {
			f.w.audit.checkRelease(r)
			f.released[r.Attempt] = r
			r.wait()
		}
	})
}

func (f *simFarm) Remove(_ context.Context, tickets []farm.Ticket) error {
	return f.act("remove", tickets, func(r *simRun) {
		f.w.audit.checkRemove(r)
		r.remove()
	})
}

func (f *simFarm) act(call string, tickets []farm.Ticket, do func(*simRun)) error {
	if f.fails(f.w, call) {
		return errFault
	}
	f.w.logf("%s %v", call, tickets)
	for _, r := range f.queue {
		if slices.Contains(tickets, r.Ticket) {
			do(r)
		}
	}
	return f.w.answer(call)
}

func (f *simFarm) List(context.Context) (listed []farm.Report, _ error) {
	if f.fails(f.w, "list") {
		return nil, errFault
	}
	for _, r := range f.queue {
		listed = append(listed, r.Report)
	}
	f.w.logf("list %v", listed)
	return listed, nil
}

func (f *simFarm) Events(_ context.Context, cursor string) ([]farm.Report, string, error) {
	if f.w.fault("events fail", 0.03) {
		return nil, "", errFault
	}
	from, _ := strconv.Atoi(cursor) // "" is the beginning
	if f.w.fault("events start over", 0.01) {
		from = 0
	}
	to := min(from+1+f.w.IntN(20), len(f.events))
	return f.events[from:to], strconv.Itoa(to), nil
}

func (f *simFarm) announce(event farm.Report) {
	write := func() { f.events = append(f.events, event) }
	switch {
	case f.w.fault("event lost", 0.15):
	case f.w.fault("event late", 0.1):
		f.w.after(f.w.upTo(time.Minute), write)
	case f.w.fault("event repeated", 0.1):
		write()
		f.w.after(f.w.upTo(time.Minute), write)
	default:
		write()
	}
}

// live returns the job's attempt that has been released and is still in the farm, if there is one.
func (f *simFarm) live(id job.ID) *simRun {
	for _, r := range f.queue {
		if r.Attempt.Job == id && f.released[r.Attempt] == r {
			return r
		}
	}
	return nil
}
