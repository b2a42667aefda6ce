package stager

import (
	"slices"
	"time"

	"crs/internal/job"
)

// Why says what a job waits for, as of the last Step. It changes nothing.
func (p *Planner) Why(id job.ID) Reason {
	e := p.jobs.Get(id)
	switch {
	case e == nil:
		return Reason{}
	case e.stay != nil:
		return whyAdmitted(e)
	case e.queue.Paused:
		return Reason{Cause: Paused}
	case len(e.inputs) == 0:
		return Reason{Cause: Next}
	case p.window.tooSmallFor(e):
		return Reason{Cause: TooBig}
	}
	r := p.order.why(e)
	if p.window.fits(e) {
		return r
	}
	full := FilesFull
	if p.window.hasRoom(usage{files: lacks(e).files}) {
		full, r.ByteLimit = BytesFull, p.window.limits.bytes
	} else {
		r.FileLimit = p.window.limits.files
	}
	if r.Cause == Next {
		r.Cause = full
	}
	return r
}

// whyAdmitted names the tape of the first input that is still awaited.
func whyAdmitted(e *entry) Reason {
	r := Reason{Cause: Ready}
	for _, in := range e.inputs {
		if f := in.file; !f.slot.onDisk() && (r.Files == 0 || f.tape.name == r.Tape) {
			r = Reason{Cause: Staging, Tape: f.tape.name, Files: r.Files + 1}
		}
	}
	return r
}

func (o *tapeOrder) why(e *entry) Reason {
	if e.watch.anchor == nil {
		return Reason{Cause: Next}
	}
	anchor := (*stop)(e.watch.anchor)
	t := anchor.file.source()
	r := Reason{Cause: Next, Tape: anchor.file.tape.name}
	inPass := t.front != nil && !t.front.passed(anchor)
	switch {
	case t.stuck:
		r.Cause = TapeStuck
	case e.queue.pace.crowding:
		r.Cause = ShareUsed
	case e.queue.pace.sated || o.aheadOfFarm():
		r.Cause = FarmBehind
	case o.turn.job == e || t == t.store.cache:
	case t.front != nil && !inPass:
		r.Cause = TapePassed
	case t.reading(o.now):
		r.Cause, r.Ahead = TapeBusy, t.jobsBefore(anchor)
	case len(t.awaited) > 0:
		r.Cause, r.Ahead = TapeAwaited, t.jobsBefore(anchor)
	case !inPass:
		if r.Ahead = len(o.window.awaitedTapes(t.store)); r.Ahead > 0 {
			r.Cause = TapeWaits
		}
	}
	return r
}

// jobsBefore counts the waiting jobs that a front would admit before it came to a stop.
func (t *tape) jobsBefore(at *stop) (jobs int) {
	for _, l := range t.lines {
		for _, s := range l.ahead {
			if l.queue.eligible() && s.before(at) {
				jobs += len(slices.Collect(s.watchers.all()))
			}
		}
	}
	return jobs
}

func (w *window) awaitedTapes(s *store) []*tape {
	return slices.DeleteFunc(slices.Clone(w.busy), func(t *tape) bool { return t.store != s || t == s.cache || len(t.awaited) == 0 })
}

// Silence returns the tapes that a store is asked for, with "" for any that is unknown, and
// since when it has delivered nothing. There are no tapes unless that is an hour or more.
func (p *Planner) Silence(store string, now time.Time) (tapes []string, since time.Time) {
	s := p.backlog.stores[store]
	if s == nil || now.Sub(s.heard) < silence {
		return nil, time.Time{}
	}
	for _, t := range p.window.awaitedTapes(s) {
		tapes = append(tapes, t.name)
	}
	return tapes, s.heard
}
