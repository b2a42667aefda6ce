package submitd

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"crs/internal/config"
	"crs/internal/job"
	"crs/schema"
	"crs/stager"
)

// maxAsks is how often a file may fail to arrive before its jobs fail.
const maxAsks = 3

var stateAfter = map[stager.State]job.FileState{
	stager.Pending: job.FileStaging,
	stager.OnDisk:  job.FileReady,
	stager.Failed:  job.FileError,
}

// report takes in how far an errand got, and returns the files that have arrived or failed.
func (t *tapeSystem) report(e *errand, now time.Time, cfg config.Staging) (settled []*answer) {
	deadline := cfg.Deadline.Duration
	t.reportLeaving(e.cancel, e.cancelled, e.began, deadline)
	t.reportLeaving(e.release, e.released, e.began, deadline)
	t.reportAsked(e.ask, now, deadline)
	t.locator.learn(e.ask, t.window)
	for _, a := range e.poll {
		switch r := a.request; {
		case t.window[a.path] != r:
		case !a.heard: // the deadline stands still during an outage
			r.interrupted = true
			r.due = r.due.Add(now.Sub(cmp.Or(t.lastVisit, now)))
		case a.State == stager.OnTape:
			t.retry(a, !r.excused && !r.interrupted && !a.Outage, cmp.Or(a.Reason, "the tape system dropped the request"), deadline)
		case a.State == stager.Pending && now.After(r.due):
			t.retry(a, !r.excused, fmt.Sprintf("it did not arrive within %s (staging.deadline)", deadline), deadline)
		}
	}
	for _, a := range slices.Concat(e.ask, e.poll) {
		if r := a.request; a.heard && t.window[a.path] == r && (a.State == stager.OnDisk || a.State == stager.Failed) {
			if a.State == stager.Failed { // a job that is reset at once may keep it in the window
				t.leaving, t.toAsk = append(t.leaving, *r), append(t.toAsk, r)
			}
			r.State, r.Asks, t.touched[a.path] = stateAfter[a.State], 0, true
			settled = append(settled, a)
		}
	}
	// Look again soon while files are arriving. While none does, keep the tape system busy for a fiftieth of the time.
	if t.gap = t.gap * 5 / 4; len(settled) > 0 || t.gap == 0 {
		t.gap = shortestGap
	}
	t.gap = min(t.gap, max(2*shortestGap, 50*now.Sub(e.began)), cfg.PollInterval.Duration)
	t.lastVisit, t.nextVisit = now, now.Add(t.gap)
	return settled
}

// reportLeaving keeps what could not be cancelled or released for the next errand, though not for ever.
// It goes by when the errand began, as the wait for a slow answer is no time spent trying.
func (t *tapeSystem) reportLeaving(leaving []request, done bool, tried time.Time, patience time.Duration) {
	for _, r := range leaving {
		if r.stuckSince = cmp.Or(r.stuckSince, tried); done || tried.Sub(r.stuckSince) > patience {
			t.touched[r.Path] = true
		} else {
			t.leaving = append(t.leaving, r)
		}
	}
}

// reportAsked records the new requests, and puts back in line those that were not made.
func (t *tapeSystem) reportAsked(asked []*answer, now time.Time, deadline time.Duration) {
	var unasked []*request
	renewed := map[stager.Request]bool{}
	for _, a := range asked {
		r := a.request
		if !a.heard {
			unasked = append(unasked, r)
			continue
		}
		r.Handle, r.RequestedAt = a.handle, schema.Time{Time: now}
		r.due, r.excused, r.interrupted = now.Add(deadline), a.Outage, false
		if a.State != stager.Pending {
			continue
		}
		r.State, t.touched[a.path] = job.FileStaging, true
		if wanted := t.window[a.path]; wanted != nil {
			// If the file left and came back in the meantime, this request serves in place of another.
			r.Asks, t.window[a.path] = wanted.Asks, r
			renewed[stager.Request{Path: r.Path, Handle: r.Handle}] = true
		} else { // it left the window in the meantime
			t.leaving = append(t.leaving, *r)
		}
	}
	t.toAsk = append(unasked, t.toAsk...)
	// Where an old request and a new one have the same name, a late cancel would hit the new.
	t.leaving = slices.DeleteFunc(t.leaving, func(r request) bool { return renewed[stager.Request{Path: r.Path, Handle: r.Handle}] })
}

// retry has a file that did not arrive asked for again or, if that was its last ask, makes the answer a failure.
func (t *tapeSystem) retry(a *answer, counts bool, why string, deadline time.Duration) {
	r := a.request
	a.Reason = why
	if counts {
		r.Asks++
	}
	if r.Asks >= maxAsks {
		a.State, a.Reason = stager.Failed, fmt.Sprintf("asked %d times for it from %s; the last time, %s", r.Asks, nameTapes(t.locator.tapes[a.path]), why)
		return
	}
	// An outage can look like a run of drops, so the last ask does not follow the others at once.
	if r.Asks == maxAsks-1 {
		r.notBefore = r.RequestedAt.Add(deadline / 4)
	}
	t.askAgain(a.path, job.FileStaging, job.FileUnknown)
}
