package submitd

import (
	"context"
	"fmt"
	"slices"
	"time"

	"crs/internal/job"
	"crs/schema"
	"crs/stager"
)

// simTape keeps to the contract of stager.Backend, and to no more than that.
type simTape struct {
	w *world
	absence
	named    bool // whether requests have handles, or go by path alone
	made     int
	files    map[string]*simFile
	paths    []string
	requests []*simRequest // each pins its file once that has come
}

type simFile struct {
	place        stager.Place
	onDisk, lost bool
	troubled     bool // it has been purged or lost, or a request for it has been dropped or stuck
}

type simRequest struct {
	stager.Request
	at        time.Time
	step      int
	dismissed bool // submitd has tried to end it
	// writtenOff means that a crash has kept it from the database. The tape system lets such a pin expire.
	writtenOff bool
}

func newSimTape(w *world) *simTape {
	t := &simTape{w: w, named: w.IntN(2) == 0, files: map[string]*simFile{}}
	for i := range int64(9) {
		path := fmt.Sprint("/raw/", i)
		t.paths = append(t.paths, path)
		t.files[path] = &simFile{place: stager.Place{Tape: fmt.Sprint("T", i%3), Position: i, Size: 1 << 30}, onDisk: w.IntN(8) == 0}
	}
	return t
}

func (t *simTape) Locate(_ context.Context, paths []string) (statuses []stager.Status, _ error) {
	if t.fails(t.w, "locate") {
		return nil, errFault
	}
	for _, path := range paths {
		f := t.files[path]
		statuses = append(statuses, stager.Status{State: f.state(stager.OnTape), Place: f.place, Unpinned: f.onDisk && t.named})
	}
	return statuses, nil
}

func (f *simFile) state(otherwise stager.State) stager.State {
	switch {
	case f.lost:
		return stager.Failed
	case f.onDisk:
		return stager.OnDisk
	}
	return otherwise
}

func (t *simTape) Request(_ context.Context, paths []string) ([]stager.Request, error) {
	made := make([]stager.Request, len(paths))
	for i, path := range paths {
		if t.fails(t.w, "request") {
			return made, errFault
		}
		r := &simRequest{Request: stager.Request{Path: path}, at: time.Now(), step: t.w.steps, writtenOff: t.w.caller != t.w.daemon}
		if t.made++; t.named {
			r.Handle = fmt.Sprint("h", t.made)
		}
		t.w.logf("request %v", r.Request)
		t.forget(r.Request)
		t.requests, made[i] = append(t.requests, r), r.Request
		t.w.after(t.w.upTo(20*time.Second), func() { t.serve(r) })
	}
	return made, nil
}

func (t *simTape) serve(r *simRequest) {
	switch f := t.files[r.Path]; {
	case t.find(r.Request) != r || f.onDisk || f.lost:
	case t.w.fault("request dropped", 0.1):
		f.troubled = true
		t.forget(r.Request)
	case t.w.fault("request stuck", 0.05):
		f.troubled = true
	case t.w.fault("file lost", 0.03):
		f.troubled, f.lost = true, true
	default:
		t.w.logf("%s is on disk", r.Path)
		f.onDisk = true
	}
}

func (t *simTape) Poll(_ context.Context, requests []stager.Request) (statuses []stager.Status, _ error) {
	if t.fails(t.w, "poll") {
		return nil, errFault
	}
	for _, r := range requests {
		state := stager.OnTape
		if t.find(r) != nil {
			state = stager.Pending
		}
		statuses = append(statuses, stager.Status{State: t.files[r.Path].state(state)})
	}
	return statuses, nil
}

func (t *simTape) Cancel(_ context.Context, requests []stager.Request) error {
	return t.end("cancel", requests)
}

func (t *simTape) Release(_ context.Context, requests []stager.Request) error {
	return t.end("unpin", requests)
}

func (t *simTape) Close() error { return nil }

func (t *simTape) end(call string, requests []stager.Request) error {
	t.w.logf("%s %v", call, requests)
	for _, name := range requests {
		if r := t.find(name); r != nil && !r.dismissed {
			t.w.audit.checkDismissal(r)
			r.dismissed = true
		}
	}
	if t.fails(t.w, call) {
		for _, name := range requests {
			if r := t.find(name); r != nil { // submitd gives up after staging.deadline
				r.writtenOff = r.writtenOff || time.Since(r.at) > t.w.cfg.Staging.Deadline.Duration
			}
		}
		return errFault
	}
	for _, r := range requests {
		t.forget(r)
	}
	return t.w.answer(call)
}

func (t *simTape) find(name stager.Request) *simRequest {
	if i := slices.IndexFunc(t.requests, func(r *simRequest) bool { return r.Request == name }); i >= 0 {
		return t.requests[i]
	}
	return nil
}

func (t *simTape) forget(name stager.Request) {
	t.requests = slices.DeleteFunc(t.requests, func(r *simRequest) bool { return r.Request == name })
}

// read reports whether a runner finds a file on disk.
func (t *simTape) read(path string) bool {
	f := t.files[path]
	if t.w.fault("purge", 0.07) {
		f.onDisk, f.troubled = false, true
	}
	return f.onDisk
}

// writeOffUnrecorded excuses the requests that the last submitd knew of only in memory.
func (t *simTape) writeOffUnrecorded() {
	rows := get(t.w.db.StageRequests(context.Background())).or(t.w.t)
	for _, r := range t.requests {
		r.writtenOff = r.writtenOff || !slices.ContainsFunc(rows, func(row schema.StageRequest) bool {
			return row.Path == r.Path && row.Handle == r.Handle && (r.Handle != "" || row.State == job.FileStaging || row.State == job.FileReady)
		})
	}
}
