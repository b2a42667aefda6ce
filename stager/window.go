package stager

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// window keeps account of the files that admitted jobs hold, and of those kept for later jobs.
type window struct {
	limits   usage
	lifetime time.Duration
	keeps    bool // whether files are kept for later jobs

	used    usage
	staging usage // the loads of all fronts, open or closed
	idle    usage // kept files

	kept     heap[*slot] // the least wanted first
	busy     []*tape     // those that have had files awaited since the last plan
	arrivals []arrival   // oldest first
	tickets  int64       // admissions so far
	changed  []*file     // taken or let go since the last plan
}

// slot is a file's place in the window. When its last holder goes, its room is
// free at once, but the slot lasts until the end of the next Step, so that a
// job admitted by then finds the file still there.
type slot struct {
	file      *file
	holders   map[*entry]struct{}
	payer     *queue // whose share it counts against; nil without holders
	awaited   *tape  // nil once it is on disk
	arrived   time.Time
	requested bool // a plan has said so
	urgent    bool // awaited by an urgent job
	read      bool // a job has had it since it arrived
	stale     bool // it has outlived the cache, and will be renewed when a job is otherwise ready
	kept      bool // for later jobs; it has no holders
	index     int32
}

// stay is an admitted job's time in the window.
type stay struct {
	ticket  int64 // counts admissions from 1
	missing int   // the inputs that are not on disk
	ready   bool  // a plan has said so

	// Until it is first ready, what it brought counts against the front that admitted it.
	front *front
	load  usage
}

func (s *slot) onDisk() bool { return s.awaited == nil }

// jobs returns the holders by id.
func (s *slot) jobs() []*entry { return slices.SortedFunc(maps.Keys(s.holders), byID) }

// held reports whether the file takes up room.
func (f *file) held() bool { return f.slot != nil && (f.slot.kept || len(f.slot.holders) > 0) }

// available reports whether a job can count on the file without taking room.
func (f *file) available() bool { return f.held() && !f.blocked() }

// lacks returns the room that a job would take.
func lacks(e *entry) usage {
	room := usage{jobs: 1}
	for _, in := range e.inputs {
		if !in.file.held() {
			room.add(in.file.usage())
		}
	}
	return room
}

// total returns the room that a job would take in an empty window.
func total(e *entry) (room usage) {
	for _, in := range e.inputs {
		room.add(in.file.usage())
	}
	return room
}

// hasRoom reports whether more would be within the limits.
func (w *window) hasRoom(more usage) bool {
	more.add(w.used)
	return more.within(w.limits)
}

// fits reports whether there is room for a job. An empty window has room for any.
func (w *window) fits(e *entry) bool { return w.used.files == 0 || w.hasRoom(lacks(e)) }

// tooSmallFor reports whether a job is over the limits by itself.
func (w *window) tooSmallFor(e *entry) bool {
	alone := total(e)
	return !alone.within(w.limits)
}

// hold admits a job, and returns the files that it brought in, the most wanted first.
func (w *window) hold(e *entry, now time.Time) (entered []*file) {
	w.tickets++
	e.stay = cmp.Or(e.stay, &stay{})
	e.stay.ticket = w.tickets
	w.count(e, +1)
	for _, in := range e.inputs {
		f := in.file
		if !f.held() {
			w.enter(f, now)
			entered = append(entered, f)
		}
		s := f.slot
		if len(s.holders) == 0 {
			w.unkeep(s)
			s.payer = e.queue
			s.payer.used.add(f.usage())
		}
		s.holders[e] = struct{}{}
		if !s.onDisk() {
			e.stay.missing++
			s.hurry(e.queue.urgent)
		}
	}
	slices.SortStableFunc(entered, func(a, b *file) int { return cmp.Compare(b.wanted, a.wanted) })
	w.changed = append(w.changed, entered...)
	return entered
}

// enter gives a file room.
func (w *window) enter(f *file, now time.Time) {
	if f.slot == nil {
		f.slot = &slot{file: f, holders: map[*entry]struct{}{}}
		w.await(f, now)
	}
	w.used.add(f.usage())
}

// leave takes a file's room back.
func (w *window) leave(f *file) {
	w.unkeep(f.slot)
	w.used.subtract(f.usage())
	w.changed = append(w.changed, f)
}

// letGo undoes hold.
func (w *window) letGo(e *entry) {
	w.count(e, -1)
	w.setReady(e, false)
	e.stay = nil
	for _, in := range e.inputs {
		f, s := in.file, in.file.slot
		delete(s.holders, e)
		s.read = true
		if len(s.holders) > 0 {
			continue
		}
		s.payer.used.subtract(f.usage())
		s.payer = nil
		if w.keeps && s.onDisk() && !s.stale && f.inDemand() {
			w.keep(s)
		} else {
			w.leave(f)
		}
	}
}

func (w *window) count(e *entry, sign int) {
	if len(e.inputs) > 0 {
		w.used.jobs += sign
		e.queue.used.jobs += sign
	}
}

func (w *window) setReady(e *entry, ready bool) {
	s := e.stay
	if s.front != nil {
		s.front.load.subtract(s.load)
		w.staging.subtract(s.load)
		s.front = nil
	}
	switch {
	case s.ready == ready || len(e.inputs) == 0:
	case ready:
		e.queue.pace.ready++
	default:
		e.queue.pace.ready--
	}
	s.ready = ready
}

// settle puts the net change since the last plan in a new one, and returns the files that lost their slots.
func (w *window) settle(plan *Plan) (left []*file) {
	for _, f := range w.changed {
		switch {
		case f.slot == nil: // listed twice
		case !f.held():
			if f.slot.requested {
				plan.Release = append(plan.Release, f.name())
			}
			f.slot.endWait()
			f.slot = nil
			left = append(left, f)
		case !f.slot.requested:
			f.slot.requested = true
			plan.Request = append(plan.Request, f.name())
		}
	}
	w.changed = nil
	w.busy = slices.DeleteFunc(w.busy, func(t *tape) bool {
		t.busy = len(t.awaited) > 0
		return !t.busy
	})
	return left
}
