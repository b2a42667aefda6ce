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
		p.window.clearFor(e)
		if !p.window.fits(e) {
			if p.turn.job != e {
				p.turn = turn{job: e, since: p.window.tickets, ahead: p.window.used.jobs}
			}
			return
		}
		p.turn = turn{}
		p.order.take(e)
		p.admit(e)
	}
}

// next returns the job with the best claim to room, or nil if none waits.
func (p *Planner) next() *entry {
	if e := p.turn.job; e != nil && (p.turn.draining() || p.window.tooSmallFor(e)) {
		return e
	}
	return p.order.next()
}

// admitFree admits the jobs that need no room.
func (p *Planner) admitFree() {
	for _, q := range p.queues {
		if q.Paused {
			continue
		}
		jobs := slices.Collect(q.bare.all())
		if !p.turn.draining() {
			jobs = slices.AppendSeq(jobs, q.covered.all())
		}
		slices.SortFunc(jobs, byID)
		for _, e := range jobs {
			// A file may have left since the job was put on the list.
			if p.backlog.rewatch(e); e.watch.anchor == nil {
				p.admit(e)
			}
		}
	}
}

func (p *Planner) admit(e *entry) {
	p.turn.pass(e)
	entered := p.window.hold(e, p.now)
	p.backlog.remove(e)
	for _, f := range entered {
		p.backlog.rewatchAll(f)
	}
	p.admitted = append(p.admitted, e)
	if e.stay.missing == 0 {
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

// forget notes that a job is about to leave the window or the backlog.
func (t *turn) forget(e *entry) {
	if e == t.job {
		*t = turn{}
	} else if e.stay != nil && e.stay.ticket <= t.since && len(e.inputs) > 0 {
		t.ahead--
	}
}
