package stager

import (
	"cmp"
	"maps"
	"slices"
)

// keptPart is the most of the window that files kept for later jobs may take.
// Reading needs little room, and fetching a file again costs a mount.
const keptPart = 0.72

func (s *slot) position() *int32 { return &s.index }

func (s *slot) before(other *slot) bool { return byDemand(s.file, other.file) > 0 }

// byDemand puts the most wanted file first.
func byDemand(a, b *file) int {
	if a.wanted != b.wanted {
		return cmp.Compare(b.wanted, a.wanted)
	}
	return cmp.Or(byPosition(a, b), cmp.Compare(a.path, b.path))
}

// inDemand reports whether a job that is not paused waits for the file.
func (f *file) inDemand() bool {
	for d := range f.allDemands() {
		if !d.queue.Paused {
			return true
		}
	}
	return false
}

// keep lets a file without holders stay, if need be at the cost of less wanted ones.
func (w *window) keep(s *slot) {
	s.kept = true
	w.kept.push(s)
	w.idle.add(s.file.usage())
	for w.idle.fraction(w.limits) > keptPart {
		w.leave(w.kept[0].file)
	}
}

func (w *window) unkeep(s *slot) {
	if s.kept {
		s.kept = false
		w.kept.remove(s)
		w.idle.subtract(s.file.usage())
	}
}

// reconsider ranks anew the kept files of a job that has joined or left the backlog.
func (w *window) reconsider(e *entry) {
	for _, in := range e.inputs {
		switch f := in.file; {
		case f.slot == nil || !f.slot.kept:
		case f.wanted == 0:
			w.leave(f)
		default:
			w.kept.remove(f.slot)
			w.kept.push(f.slot)
		}
	}
}

// clearFor drops kept files until they alone could not be in a job's way.
func (w *window) clearFor(e *entry) {
	for len(w.kept) > 0 && !w.fits(e) {
		both := total(e)
		if both.add(w.idle); both.within(w.limits) {
			return
		}
		w.leave(w.kept[0].file)
	}
}

// wishAlong is for a job that is being admitted. Where it has a tape mounted
// just for a popular file, the tape's other such files are worth having too.
func (o *tapeOrder) wishAlong(e *entry) {
	for _, in := range e.inputs {
		f := in.file
		if !f.held() && !f.cached && len(f.tape.awaited) == 0 && f.popularity() > e.watch.anchor.file.popularity() {
			o.wishes = append(o.wishes, slices.SortedFunc(maps.Keys(f.tape.shared), byDemand)...)
		}
	}
}

// grantWishes brings in and keeps the files wished for, and reports whether none is left waiting for room.
func (o *tapeOrder) grantWishes() bool {
	w := &o.window
	for ; len(o.wishes) > 0; o.wishes = o.wishes[1:] {
		f := o.wishes[0]
		idle := f.usage()
		idle.add(w.idle)
		if f.held() || f.wanted < 2 || f.anchors() || f.blocked() || !f.inDemand() || idle.fraction(w.limits) > keptPart {
			continue
		}
		if !w.hasRoom(f.usage()) {
			return false
		}
		w.enter(f, o.now)
		w.keep(f.slot)
		w.changed = append(w.changed, f)
	}
	return true
}

// anchors reports whether the file is some job's anchor, and so will be reached by a front.
func (f *file) anchors() bool {
	for d := range f.allDemands() {
		if d.watchers.first != nil {
			return true
		}
	}
	return false
}
