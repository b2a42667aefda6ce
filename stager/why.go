package stager

import "crs/internal/job"

// Why says what a job waits for.
func (p *Planner) Why(id job.ID) Reason {
	switch e := p.jobs[id]; {
	case e == nil:
		return Reason{}
	case e.ticket > 0 && e.missing == 0:
		return Reason{Cause: Ready}
	case e.ticket > 0:
		return Reason{Cause: Staging, Files: int(e.missing)}
	case e.queue.Paused:
		return Reason{Cause: Paused}
	case p.window.tooSmallFor(e):
		return Reason{Cause: TooBig}
	}
	return Reason{Cause: FilesFull}
}
