package stager

import "slices"

// fill admits jobs until the next one does not fit. Smaller jobs do not pass
// that one, or they would take each bit of room as it came free.
func (p *Planner) fill() {
	if p.turn.job != nil && p.turn.job.queue.Paused {
		p.turn = turn{}
	}
	for {
		p.admitFree()
		e := p.next()
		if e == nil {
			return
		}
		if !p.window.fits(e) {
			if p.turn.job != e {
				p.turn = turn{job: e, since: p.window.tickets, ahead: p.window.jobs}
			}
			return
		}
		p.turn = turn{}
		p.admit(e)
		e.queue.served = e.ticket
	}
}

// next returns the job with the best claim to room, or nil if none waits.
func (p *Planner) next() *entry {
	if e := p.turn.job; e != nil && (p.turn.draining() || p.window.tooSmallFor(e)) {
		return e
	}
	q := p.neediest()
	if q == nil {
		return nil
	}
	return p.backlog.order.next(q)
}

// admitFree admits the jobs that need no room.
func (p *Planner) admitFree() {
	for _, q := range p.queues {
		if q.Paused {
			continue
		}
		jobs := q.bare.drain()
		if !p.turn.draining() {
			jobs = append(jobs, q.covered.drain()...)
		}
		slices.SortFunc(jobs, byID)
		for _, e := range jobs {
			// A file may have left since the job was put on the list.
			if !e.watchAbsent() {
				p.admit(e)
			}
		}
	}
}

func (p *Planner) admit(e *entry) {
	p.turn.pass(e)
	entered := p.window.hold(e)
	p.backlog.remove(e)
	for _, f := range entered {
		for _, watcher := range f.watchers.drain() {
			watcher.rewatch()
		}
	}
	p.admitted = append(p.admitted, e)
	if e.missing == 0 {
		p.completed = append(p.completed, e)
	}
}

// turn is the wait of the job that is next but does not fit. Jobs that need no
// room pass it, and a stream of them could keep their files in the window for
// ever. So once they alone are in its way, they wait too, and the window drains.
type turn struct {
	job    *entry
	since  int64 // the last ticket given before the wait began
	ahead  int   // the jobs that held files then, and still do
	passed bool
}

func (t *turn) draining() bool { return t.passed && t.ahead == 0 }

// pass notes a job's admission.
func (t *turn) pass(e *entry) {
	if e == t.job {
		*t = turn{}
	} else if t.job != nil && len(e.inputs) > 0 {
		t.passed = true
	}
}

// forget notes a job's removal.
func (t *turn) forget(e *entry) {
	if e == t.job {
		*t = turn{}
	} else if 0 < e.ticket && e.ticket <= t.since && len(e.inputs) > 0 {
		t.ahead--
	}
}
