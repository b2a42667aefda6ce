package stager

import "crs/internal/job"

// Why says what a job waits for, as of the last Step. It changes nothing.
func (p *Planner) Why(id job.ID) Reason {
	e := p.jobs[id]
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
	if r.Cause == Next && !p.window.fits(e) {
		r.Cause = BytesFull
		if !p.window.hasRoom(usage{files: lacks(e).files}) {
			r.Cause = FilesFull
		}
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
