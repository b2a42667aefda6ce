package tapesim

import (
	"errors"
	"io/fs"
	"strconv"
	"syscall"
)

// ticket is one file of a request that outlives its connection. It pins the file until it is let go.
type ticket struct {
	entry     *entry // nil if the file could not be found
	err       error
	fault     FaultKind
	arrived   chan struct{} // nil unless the library was asked
	cancelled bool
	pinned    bool
}

// The states of a ticket, as the Tape REST API names them.
const (
	started   = "STARTED"
	completed = "COMPLETED"
	failed    = "FAILED"
	cancelled = "CANCELLED"
)

// lookUp finds what must be a file, and tells whether it can be read at once. Its errors name no path.
func (a *archive) lookUp(name string) (e *entry, onDisk bool, err error) {
	e, info, err := a.find(absolute(name))
	if about, ok := errors.AsType[*fs.PathError](err); ok {
		err = about.Err
	}
	if err != nil {
		return nil, false, err
	}
	if e == nil {
		return nil, false, syscall.EISDIR
	}
	return e, info.Size() == 0 || a.isCached(e), nil
}

// open makes a request and returns its id. Its tickets are kept under their paths as spelt.
func (a *archive) open(paths []string) string {
	a.lastID++
	id, tickets := strconv.Itoa(a.lastID), map[string]*ticket{}
	a.requests[id] = tickets
	for _, name := range paths {
		if tickets[name] != nil {
			continue
		}
		a.stats.Asks[absolute(name)]++
		e, onDisk, err := a.lookUp(name)
		t := &ticket{entry: e, err: err}
		if err == nil && !onDisk {
			t.fault = e.strike()
		}
		switch {
		case t.fault == Dropped:
			continue
		case t.fault == Unreadable:
			t.err = syscall.EIO
		case err == nil:
			if t.fault == "" && !onDisk {
				t.arrived = a.request(absolute(name), e)
			}
			t.pinned = true
			e.pins++
			a.stats.Pins++
		}
		tickets[name] = t
	}
	if len(tickets) == 0 {
		delete(a.requests, id)
	}
	return id
}

func (t *ticket) state() string {
	switch {
	case t.cancelled:
		return cancelled
	case t.err != nil:
		return failed
	case t.fault == Stuck:
		return started
	case t.arrived == nil:
		return completed
	}
	select {
	case <-t.arrived:
		return completed
	default:
		return started
	}
}

// cancel leaves a file that has arrived pinned.
func (a *archive) cancel(t *ticket) {
	if t == nil || t.state() != started {
		return
	}
	t.cancelled = true
	if t.arrived != nil {
		a.withdraw(t.entry)
	}
	a.release(t)
}

func (a *archive) release(t *ticket) {
	if t == nil || !t.pinned || t.state() == started {
		return
	}
	if t.arrived != nil && !t.cancelled {
		a.withdraw(t.entry)
	}
	t.pinned = false
	t.entry.pins--
	a.stats.Pins--
}
