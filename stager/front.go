package stager

import "slices"

// front is one pass along a tape, admitting the jobs anchored there in position
// order. Jobs of every queue ride along, as a second pass would cost far more.
// Whole jobs are admitted, so a front drags their other tapes with it.
type front struct {
	tape   *tape
	urgent bool    // it admits urgent jobs, and only those
	last   *file   // the anchor of its latest job
	width  float64 // how many tapes its jobs have lately needed, and so how many drives it can use
	load   usage   // what its jobs that are not yet ready brought into the window
}

// passed reports whether the front is beyond a stop. Where positions are
// unknown, CRS's rules matter more than the order of paths.
func (f *front) passed(s *stop) bool {
	if order := byPosition(s.file, f.last); order != 0 {
		return order < 0
	}
	return s.worth == plainWorth && s.file.path < f.last.path
}

// head returns the job that a front on the tape would admit next, or nil.
func (t *tape) head(urgent bool) *entry {
	var first *stop
	for _, l := range t.lines {
		if q := l.queue; q.urgent == urgent && q.eligible() && len(l.ahead) > 0 && (first == nil || l.ahead[0].before(first)) {
			first = l.ahead[0]
		}
	}
	if first == nil || t.stuck {
		return nil
	}
	return first.watchers.first
}

func (q *queue) eligible() bool { return !q.Paused && !q.pace.sated }

func (o *tapeOrder) take(e *entry) {
	if e.watch.anchor == nil {
		return
	}
	anchor := e.watch.anchor.file
	t, width := anchor.source(), float64(width(e))
	if t.front == nil || e.queue.urgent && !t.front.urgent {
		o.open(&front{tape: t, urgent: e.queue.urgent, width: width})
		e.queue.charge(mountSeconds)
	}
	f := t.front
	f.last = anchor
	f.width += (width - f.width) / 16

	e.stay = &stay{front: f, load: lacks(e)}
	f.load.add(e.stay.load)
	o.window.staging.add(e.stay.load)
	e.queue.charge(float64(e.watch.seconds))
	o.wishAlong(e)
}

// width counts the tapes that a job needs, but for those of popular files.
func width(e *entry) int {
	tapes := map[*tape]bool{}
	for _, in := range e.inputs {
		if f := in.file; !f.held() && !f.cached && f.popularity() <= e.watch.anchor.file.popularity() {
			tapes[f.source()] = true
		}
	}
	return max(1, len(tapes))
}

func (o *tapeOrder) open(f *front) {
	if old := f.tape.front; old != nil {
		o.close(old)
	}
	f.tape.front = f
	for _, l := range f.tape.lines {
		l.queue.agenda.note(f.tape)
	}
	at := len(o.fronts)
	for f.urgent && at > 0 && !o.fronts[at-1].urgent {
		at--
	}
	o.fronts = slices.Insert(o.fronts, at, f)
}

func (o *tapeOrder) close(f *front) {
	o.fronts = slices.DeleteFunc(o.fronts, func(other *front) bool { return other == f })
	f.tape.front = nil
	for _, l := range f.tape.lines {
		l.rewind(o.now)
	}
}
