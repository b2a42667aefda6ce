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

// request is a file in the window.
type request struct {
	schema.StageRequest
	due         time.Time // when it is overdue
	stuckSince  time.Time // when cancelling or releasing it first failed
	notBefore   time.Time // when it may be asked for again
	excused     bool      // it was made before a restart or during an outage, and cannot use up an ask
	interrupted bool      // it has been through an outage, which may be why it is dropped
}

// tapeSystem is one store's part of the stage window.
type tapeSystem struct {
	store   string
	backend stager.Backend
	asSet   storeSet
	lane    lane
	locator locator

	window  map[string]*request // by path
	earlier map[string]*request // found in the database at the start
	aside   map[string]*aside   // by path
	toAsk   []*request          // in the planner's order
	leaving []request           // to be cancelled or released
	touched map[string]bool     // paths whose rows are out of date

	lastVisit time.Time
	nextVisit time.Time
	gap       time.Duration
}

// storeSet has a bit for each tape system. Past 32 of them bits are shared, which only blurs crs_job -why.
type storeSet uint32

// shortestGap keeps visits from following each other without a break.
const shortestGap = 200 * time.Millisecond

func newTapeSystems(backends map[string]stager.Backend) (tapes []*tapeSystem) {
	for i, store := range slices.Sorted(maps.Keys(backends)) {
		tapes = append(tapes, &tapeSystem{
			store: store, backend: backends[store], lane: lane{what: "stage from " + store},
			asSet: 1 << (i % 32), locator: locator{lane: lane{what: "locate files to stage from " + store}},
			window: map[string]*request{}, earlier: map[string]*request{}, aside: map[string]*aside{}, touched: map[string]bool{},
		})
	}
	return tapes
}

func (t *tapeSystem) hasNews() bool {
	herald, ok := t.backend.(stager.Herald)
	return ok && herald.News()
}

// recall takes in a row from before a restart. One that waits to be asked
// for again still names its old request, which may not have been ended yet.
func (t *tapeSystem) recall(row schema.StageRequest, deadline time.Duration) {
	t.earlier[row.Path] = &request{StageRequest: row, due: row.RequestedAt.Add(deadline), excused: true}
	if was, replaced := stateBefore[row.State]; replaced && row.Handle != "" {
		row.State = was
		t.leaving = append(t.leaving, request{StageRequest: row})
	}
}

// stateBefore gives, for each reason to ask again, the state of the request that is replaced.
var stateBefore = map[job.FileState]job.FileState{
	job.FileUnknown:   job.FileStaging,
	job.FileError:     job.FileStaging,
	job.FileMiss:      job.FileReady,
	job.FileRequested: job.FileReady,
}

// enter adds a file to the window, and reports whether it was on disk before a restart.
func (t *tapeSystem) enter(path string, now time.Time) (onDisk bool) {
	r := t.earlier[path]
	delete(t.earlier, path)
	if r == nil {
		r = &request{StageRequest: schema.StageRequest{Store: t.store, Path: path, State: job.FileRequested, RequestedAt: schema.Time{Time: now}}}
		t.touched[path] = true
	}
	if a := t.aside[path]; a != nil {
		r.Asks, r.notBefore = a.asks, a.until
		delete(t.aside, path)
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

// unsaved returns the rows to write and to delete. A file that has left keeps a row until its request has been ended.
func (t *tapeSystem) unsaved() (changed, left []schema.StageRequest) {
	for _, r := range t.leaving {
		if t.touched[r.Path] && t.window[r.Path] == nil && (r.State == job.FileStaging || r.State == job.FileReady) {
			changed = append(changed, r.StageRequest)
			delete(t.touched, r.Path)
		}
	}
	for path := range t.touched {
		if r := t.window[path]; r != nil {
			changed = append(changed, r.StageRequest)
		} else {
			left = append(left, schema.StageRequest{Store: t.store, Path: path})
		}
	}
	clear(t.touched)
	return changed, left
}

// errand gathers all that there is to tell or ask the tape system.
func (t *tapeSystem) errand(now time.Time) *errand {
	e := &errand{began: now}
	for _, r := range t.leaving {
		switch r.State {
		case job.FileStaging:
			e.cancel = append(e.cancel, r)
		case job.FileReady:
			e.release = append(e.release, r)
		default: // the tape system has nothing of it
			t.touched[r.Path] = true
		}
	}
	for _, r := range slices.Concat(e.cancel, e.release) {
		delete(t.touched, r.Path) // its row stays until the errand is back
	}
	var later []*request
	for _, r := range t.toAsk {
		switch {
		case t.window[r.Path] != r:
		case now.Before(r.notBefore):
			later = append(later, r)
		default:
			e.ask = append(e.ask, &answer{request: r, path: r.Path})
		}
	}
	for _, r := range t.window {
		if r.State == job.FileStaging {
			e.poll = append(e.poll, &answer{request: r, path: r.Path, handle: r.Handle})
		}
	}
	slices.SortFunc(e.poll, func(a, b *answer) int { return strings.Compare(a.path, b.path) })
	t.leaving, t.toAsk = nil, later
	return e
}
