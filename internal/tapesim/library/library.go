// Package library models a tape library in virtual time. It is pure: time
// moves only when the caller advances it.
//
// Requests are sorted as BNL's ERADAT sorts them. A free drive takes the
// unmounted tape with the most requests, reads onward in position order,
// starts over for any behind the head, and dismounts when none is left.
package library

import (
	"cmp"
	"slices"
	"time"
)

// File is a stretch of a tape. Files must not overlap, nor end past TapeBytes.
type File struct {
	ID    int // the caller's own; the library only hands it back
	Tape  int
	Start int64 // in bytes from the start of the tape
	Size  int64 // above 0
}

// Arrival says that a file has been read.
type Arrival struct {
	File File
	At   time.Duration
}

// Library is a set of drives and the requests that wait for them.
type Library struct {
	now    time.Duration
	drives []drive
	tapes  map[int]*tape
	shelf  []*tape // the unmounted tapes with requests, longest waiting first
	mounts int
}

type tape struct {
	requests []File // by Start
	drive    *drive // nil while unmounted
}

type drive struct {
	tape  *tape // nil while idle
	phase phase
	until time.Duration // when the phase ends
	file  File          // the one being read
	head  int64         // where the phase leaves the head
}

type phase int

const (
	mounting phase = iota
	reading
	dismounting
)

// New returns an idle library at time 0.
func New(drives int) *Library {
	return &Library{drives: make([]drive, drives), tapes: map[int]*tape{}}
}

// Now is the virtual time.
func (l *Library) Now() time.Duration { return l.now }

// Mounts counts the mounts begun so far.
func (l *Library) Mounts() int { return l.mounts }

// Request asks for a file, and reports whether it was not on its way already.
// Drives choose at the next call of Next or Advance, and so see a batch whole.
func (l *Library) Request(f File) bool {
	t := l.tapes[f.Tape]
	if t == nil {
		t = &tape{}
		l.tapes[f.Tape] = t
	}
	i, found := t.search(f.Start)
	if d := t.drive; found || d != nil && d.phase == reading && d.file.Start == f.Start {
		return false
	}
	if t.drive == nil && len(t.requests) == 0 {
		l.shelf = append(l.shelf, t)
	}
	t.requests = slices.Insert(t.requests, i, f)
	return true
}

// Cancel withdraws a request, and reports whether it could. A file that a drive has set out to read still arrives.
func (l *Library) Cancel(f File) bool {
	t := l.tapes[f.Tape]
	if t == nil {
		return false
	}
	i, found := t.search(f.Start)
	if !found {
		return false
	}
	t.requests = slices.Delete(t.requests, i, i+1)
	if t.drive == nil && len(t.requests) == 0 {
		l.unshelve(t)
	}
	return true
}

// Next returns the time of the next event, or false if the library has nothing to do.
func (l *Library) Next() (time.Duration, bool) {
	if d := l.nextDrive(); d != nil {
		return d.until, true
	}
	return 0, false
}

// Advance moves time forward to the given time, and returns the files read meanwhile, in order.
func (l *Library) Advance(to time.Duration) []Arrival {
	var arrivals []Arrival
	for d := l.nextDrive(); d != nil && d.until <= to; d = l.nextDrive() {
		l.now = d.until
		if d.phase == reading {
			arrivals = append(arrivals, Arrival{d.file, l.now})
		}
		l.proceed(d)
	}
	l.now = max(l.now, to)
	return arrivals
}

// nextDrive gives work to idle drives, and returns the busy one that finishes first.
func (l *Library) nextDrive() *drive {
	var first *drive
	for i := range l.drives {
		d := &l.drives[i]
		if d.tape == nil && len(l.shelf) > 0 {
			l.mount(d)
		}
		if d.tape != nil && (first == nil || d.until < first.until) {
			first = d
		}
	}
	return first
}

func (l *Library) mount(d *drive) {
	t := slices.MaxFunc(l.shelf, func(a, b *tape) int { return cmp.Compare(len(a.requests), len(b.requests)) })
	l.unshelve(t)
	*d = drive{tape: t, phase: mounting, until: l.now + mountTime}
	t.drive = d
	l.mounts++
}

// proceed starts a drive's next phase.
func (l *Library) proceed(d *drive) {
	switch t := d.tape; {
	case d.phase == dismounting:
		d.tape, t.drive = nil, nil
		if len(t.requests) > 0 {
			l.shelf = append(l.shelf, t)
		}
	case len(t.requests) == 0:
		d.phase, d.until = dismounting, l.now+rewindTime(d.head)+dismountTime
	default:
		f := t.take(d.head)
		d.phase, d.until = reading, l.now+positionTime(d.head, f.Start)+readTime(f.Size)
		d.file, d.head = f, f.Start+f.Size
	}
}

func (l *Library) unshelve(t *tape) {
	i := slices.Index(l.shelf, t)
	l.shelf = slices.Delete(l.shelf, i, i+1)
}

func (t *tape) search(start int64) (int, bool) {
	return slices.BinarySearchFunc(t.requests, start, func(f File, start int64) int { return cmp.Compare(f.Start, start) })
}

// take removes the first request at or after the head, or else the first on the tape.
func (t *tape) take(head int64) File {
	i, _ := t.search(head)
	i %= len(t.requests)
	f := t.requests[i]
	if i == 0 { // the usual case need move nothing
		t.requests = t.requests[1:]
	} else {
		t.requests = slices.Delete(t.requests, i, i+1)
	}
	return f
}
