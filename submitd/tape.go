package submitd

import (
	"maps"
	"slices"
	"strings"
	"time"

	"crs/internal/job"
	"crs/schema"
	"crs/stager"
)

type request = schema.StageRequest

// tapeSystem is one store's part of the stage window.
type tapeSystem struct {
	store   string
	backend stager.Backend
	lane    lane

	window  map[string]*request // by path
	earlier map[string]*request // found in the database at the start
	toAsk   []*request          // in the planner's order
	leaving []request           // to be cancelled or released
	touched map[string]bool     // paths whose rows are out of date

	nextVisit time.Time
	gap       time.Duration
}

// shortestGap keeps visits from following each other without a break.
const shortestGap = 200 * time.Millisecond

func newTapeSystems(backends map[string]stager.Backend) (tapes []*tapeSystem) {
	for _, store := range slices.Sorted(maps.Keys(backends)) {
		tapes = append(tapes, &tapeSystem{
			store: store, backend: backends[store], lane: lane{what: "stage from " + store},
			window: map[string]*request{}, earlier: map[string]*request{}, touched: map[string]bool{},
		})
	}
	return tapes
}

// enter adds a file to the window, and reports whether it was on disk before a restart.
func (t *tapeSystem) enter(path string, now time.Time) (onDisk bool) {
	r := t.earlier[path]
	delete(t.earlier, path)
	if r == nil {
		r = &request{Store: t.store, Path: path, State: job.FileRequested, RequestedAt: schema.Time{Time: now}}
		t.touched[path] = true
	}
	t.window[path] = r
	if r.State != job.FileStaging && r.State != job.FileReady {
		t.toAsk = append(t.toAsk, r)
		if soon := now.Add(shortestGap); soon.Before(t.nextVisit) {
			t.nextVisit = soon
		}
	}
	return r.State == job.FileReady
}

func (t *tapeSystem) leave(path string) {
	t.leaving = append(t.leaving, *t.window[path])
	delete(t.window, path)
}

// dropUnclaimed lets go of the requests from before a restart that no job wants now.
func (t *tapeSystem) dropUnclaimed() {
	for _, path := range slices.Sorted(maps.Keys(t.earlier)) {
		t.leaving = append(t.leaving, *t.earlier[path])
	}
	clear(t.earlier)
}

// askAgain has a file requested anew, if it is in the window in that state.
func (t *tapeSystem) askAgain(path string, from, why job.FileState) bool {
	r := t.window[path]
	if r == nil || r.State != from {
		return false
	}
	t.leaving = append(t.leaving, *r)
	t.set(r, why)
	t.toAsk = append(t.toAsk, r)
	return true
}

func (t *tapeSystem) set(r *request, state job.FileState) {
	if r.State != state {
		r.State, t.touched[r.Path] = state, true
	}
}

// unsaved returns the rows to write and to delete.
func (t *tapeSystem) unsaved() (changed, left []request) {
	for path := range t.touched {
		if r := t.window[path]; r != nil {
			changed = append(changed, *r)
		} else {
			left = append(left, request{Store: t.store, Path: path})
		}
	}
	clear(t.touched)
	return changed, left
}

// errand gathers all that there is to tell or ask the tape system.
func (t *tapeSystem) errand() *errand {
	t.toAsk = slices.DeleteFunc(t.toAsk, func(r *request) bool { return t.window[r.Path] != r })
	e := &errand{leaving: t.leaving}
	for _, r := range t.toAsk {
		e.ask = append(e.ask, &answer{request: r, path: r.Path})
	}
	for _, r := range t.window {
		if r.State == job.FileStaging {
			e.poll = append(e.poll, &answer{request: r, path: r.Path, handle: r.Handle})
		}
	}
	slices.SortFunc(e.poll, func(a, b *answer) int { return strings.Compare(a.path, b.path) })
	t.leaving, t.toAsk = nil, nil
	return e
}

// report takes in how far an errand got, and returns the files that have arrived or failed.
func (t *tapeSystem) report(e *errand, now time.Time, longestGap time.Duration) (settled []*answer) {
	if e.left {
		for _, r := range e.leaving {
			t.touched[r.Path] = true
		}
	} else {
		t.leaving = append(e.leaving, t.leaving...)
	}
	var unasked []*request
	for _, a := range e.ask {
		switch r := a.request; {
		case !a.heard:
			unasked = append(unasked, r)
		case t.window[a.path] != r: // it left the window in the meantime
			t.leaving = append(t.leaving, request{Path: a.path, Handle: a.handle, State: stateAfter[a.State]})
		default:
			r.Handle, r.RequestedAt = a.handle, schema.Time{Time: now}
		}
	}
	t.toAsk = append(unasked, t.toAsk...)

	for _, a := range slices.Concat(e.ask, e.poll) {
		if !a.heard || t.window[a.path] != a.request {
			continue
		}
		if a.State == stager.OnTape {
			t.askAgain(a.path, job.FileStaging, job.FileUnknown)
			continue
		}
		t.set(a.request, stateAfter[a.State])
		if a.State == stager.Failed { // a job that is reset at once may keep it in the window
			t.toAsk = append(t.toAsk, a.request)
		}
		if a.State != stager.Pending {
			settled = append(settled, a)
		}
	}
	// Look again soon while files are arriving, and ever less often while none does.
	if t.gap = t.gap * 5 / 4; len(settled) > 0 || t.gap == 0 {
		t.gap = shortestGap
	}
	t.gap = min(t.gap, longestGap)
	t.nextVisit = now.Add(t.gap)
	return settled
}

var stateAfter = map[stager.State]job.FileState{
	stager.OnTape:  job.FileUnknown,
	stager.Pending: job.FileStaging,
	stager.OnDisk:  job.FileReady,
	stager.Failed:  job.FileError,
}
