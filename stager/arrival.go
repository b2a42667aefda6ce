package stager

import (
	"slices"
	"time"

	"crs/internal/job"
)

// arrival is when a file came to disk. It is out of date if the slot has had news since.
type arrival struct {
	slot *slot
	at   time.Time
}

// await notes that a file of the window is to be read from its tape.
func (w *window) await(f *file, now time.Time) {
	t := f.source()
	if len(t.awaited) == 0 {
		t.awaited, t.heard, t.started = map[*slot]struct{}{}, now, false
	}
	if t.store.awaited++; t.store.awaited == 1 {
		t.store.heard = now
	}
	if !t.busy {
		t.busy = true
		w.busy = append(w.busy, t)
	}
	t.awaited[f.slot] = struct{}{}
	t.backlog += f.seconds()
	f.slot.awaited = t
}

// hurry notes that an urgent job awaits the file.
func (s *slot) hurry(urgent bool) {
	if urgent && !s.urgent {
		s.urgent = true
		s.awaited.urgent++
	}
}

// endWait undoes await and hurry.
func (s *slot) endWait() {
	t := s.awaited
	if t == nil {
		return
	}
	delete(t.awaited, s)
	t.store.awaited--
	t.backlog -= s.file.seconds()
	if s.urgent {
		t.urgent--
	}
	if len(t.awaited) == 0 {
		t.awaited, t.stuck = nil, false
	}
	s.awaited, s.urgent = nil, false
}

func (w *window) arrive(f *file, now time.Time) {
	s, t := f.slot, f.slot.awaited
	t.heard, t.store.heard, t.started = now, now, true
	s.endWait()
	s.arrived, s.read = now, false
	if w.lifetime > 0 {
		w.arrivals = append(w.arrivals, arrival{s, now})
	}
}

// lose undoes arrive, and returns the jobs that are no longer ready.
func (w *window) lose(f *file, now time.Time) (unready []job.ID) {
	w.await(f, now)
	f.slot.stale = false
	for _, e := range f.slot.jobs() {
		e.stay.missing++
		f.slot.hurry(e.queue.urgent)
		if e.stay.ready {
			w.setReady(e, false)
			unready = append(unready, e.id)
		}
	}
	return unready
}

// expire returns the files that have outlived the cache. One that was kept all
// that time in vain, or whose jobs have been paused, leaves the window. One whose
// jobs all lack other files is only marked stale: if it were renewed at once, a
// slow library could spend all of its time on files that expire again.
func (w *window) expire(plan *Plan, now time.Time) (expired []*file) {
	for ; len(w.arrivals) > 0; w.arrivals = w.arrivals[1:] {
		a := w.arrivals[0]
		s, f := a.slot, a.slot.file
		if f.slot != s || !s.onDisk() || !s.arrived.Equal(a.at) {
			continue
		}
		if now.Sub(a.at) < w.lifetime {
			break
		}
		if s.stale = !s.kept && !slices.ContainsFunc(s.jobs(), func(e *entry) bool { return e.stay.ready }); s.stale {
			continue
		}
		if s.kept && (!s.read || !f.inDemand()) {
			w.leave(f)
		}
		plan.Unready = append(plan.Unready, w.lose(f, now)...)
		expired = append(expired, f)
	}
	slices.Sort(plan.Unready)
	return expired
}

// refresh returns the stale files of a job that lacks no others, and has it wait for them.
func (w *window) refresh(e *entry, now time.Time) (expired []*file) {
	for _, in := range e.inputs {
		if in.file.slot.stale {
			w.lose(in.file, now)
			expired = append(expired, in.file)
		}
	}
	return expired
}
