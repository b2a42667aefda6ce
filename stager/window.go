package stager

import (
	"cmp"
	"maps"
	"slices"
)

// window keeps account of the files that admitted jobs hold.
type window struct {
	limits  Settings
	used    usage
	jobs    int     // admitted jobs that hold any file
	tickets int64   // admissions so far
	changed []*file // taken or let go since the last plan
}

// slot is a file's place in the window. When its last holder goes, its room is
// free at once, but the slot lasts until the end of the next Step, so that a
// job admitted by then finds the file still there.
type slot struct {
	holders   map[*entry]struct{}
	payer     *queue // whose share it counts against
	requested bool   // a plan has said so
	onDisk    bool
}

// jobs returns the holders by id.
func (s *slot) jobs() []*entry { return slices.SortedFunc(maps.Keys(s.holders), byID) }

// held reports whether an admitted job needs the file.
func (f *file) held() bool { return f.slot != nil && len(f.slot.holders) > 0 }

// fits reports whether there is room for a job. An empty window has room for any.
func (w *window) fits(e *entry) bool {
	after := w.used
	for _, in := range e.inputs {
		if !in.file.held() {
			after.add(in.file)
		}
	}
	return w.used.files == 0 || after.within(w.limits)
}

// tooSmallFor reports whether a job is over the limits by itself.
func (w *window) tooSmallFor(e *entry) bool {
	var alone usage
	for _, in := range e.inputs {
		alone.add(in.file)
	}
	return !alone.within(w.limits)
}

// hold admits a job, and returns the files that it brought in, the most wanted first.
func (w *window) hold(e *entry) (entered []*file) {
	w.tickets++
	e.ticket = w.tickets
	if len(e.inputs) > 0 {
		w.jobs++
	}
	for _, in := range e.inputs {
		f := in.file
		if f.slot == nil {
			f.slot = &slot{holders: map[*entry]struct{}{}}
		}
		if !f.held() {
			f.slot.payer = e.queue
			e.queue.used.add(f)
			w.used.add(f)
			entered = append(entered, f)
		}
		f.slot.holders[e] = struct{}{}
		if !f.slot.onDisk {
			e.missing++
		}
	}
	slices.SortStableFunc(entered, func(a, b *file) int { return cmp.Compare(b.wanted, a.wanted) })
	w.changed = append(w.changed, entered...)
	return entered
}

// letGo undoes hold.
func (w *window) letGo(e *entry) {
	if len(e.inputs) > 0 {
		w.jobs--
	}
	for _, in := range e.inputs {
		f := in.file
		delete(f.slot.holders, e)
		if !f.held() {
			f.slot.payer.used.subtract(f)
			w.used.subtract(f)
			w.changed = append(w.changed, f)
		}
	}
}

// settle returns the net change since it was last called, and the files that lost their slots.
func (w *window) settle() (request, release []File, left []*file) {
	for _, f := range w.changed {
		switch {
		case f.slot == nil: // listed twice
		case !f.held():
			if f.slot.requested {
				release = append(release, f.name())
			}
			f.slot = nil
			left = append(left, f)
		case !f.slot.requested:
			f.slot.requested = true
			request = append(request, f.name())
		}
	}
	w.changed = nil
	return request, release, left
}

// usage is an amount of the window.
type usage struct {
	files int
	bytes int64
}

func (u *usage) add(f *file)      { u.files, u.bytes = u.files+1, u.bytes+f.size }
func (u *usage) subtract(f *file) { u.files, u.bytes = u.files-1, u.bytes-f.size }

func (u *usage) within(l Settings) bool {
	return (l.Files == 0 || u.files <= l.Files) && (l.Bytes == 0 || u.bytes <= l.Bytes)
}

// fraction is how much of the window u is, by whichever limit it is nearer to.
func (u *usage) fraction(l Settings) (part float64) {
	if l.Files > 0 {
		part = float64(u.files) / float64(l.Files)
	}
	if l.Bytes > 0 {
		part = max(part, float64(u.bytes)/float64(l.Bytes))
	}
	return part
}
