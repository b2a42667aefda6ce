package stager

import (
	"cmp"
	"iter"
	"slices"
)

// watch is a waiting job's eye on one of the files that it lacks, its anchor.
// When that enters the window the job looks for another, and if there is none
// it needs no room. A file that a million jobs share can so come and go without
// visiting them all. The anchor also places the job on a tape.
type watch struct {
	anchor *demand // nil if the job lacks no file
	next   *entry
	link   **entry // what points to this job; nil if it is on no list

	// As of when the watch began.
	seconds float32 // the job's part in the reading of the files that it lacks
	worth   int32
}

// The worth of a job makes CRS's two rules.
const (
	plainWorth        = 1
	sharingWorth      = 2 // other jobs wait for one of its files
	partlyStagedWorth = 3

	// A file that more jobs want tells little about any of them, and they are too many to visit.
	fewJobs = 16
)

// watchList is a list of waiting jobs. A job is on one at a time.
type watchList struct{ first *entry }

func (l *watchList) add(e *entry) {
	e.watch.next, e.watch.link = l.first, &l.first
	if l.first != nil {
		l.first.watch.link = &e.watch.next
	}
	l.first = e
}

func (l *watchList) all() iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for e := l.first; e != nil && yield(e); {
			e = e.watch.next
		}
	}
}

func (b *backlog) unwatch(e *entry) {
	w := e.watch
	if w.link == nil {
		return
	}
	*w.link = w.next
	if w.next != nil {
		w.next.watch.link = w.link
	}
	if w.anchor != nil {
		b.index.watched(e, -1)
	}
	e.watch = watch{}
}

// rewatch puts a waiting job on the right list.
func (b *backlog) rewatch(e *entry) {
	b.unwatch(e)
	var anchor *file
	var w watch
	for _, in := range e.inputs {
		f := in.file
		w.worth = max(w.worth, f.worth())
		if !f.available() {
			w.seconds += float32(f.seconds() / float64(f.wanted))
			if anchor == nil || betterAnchor(f, anchor) {
				anchor = f
			}
		}
	}
	switch {
	case len(e.inputs) == 0:
		e.queue.bare.add(e)
	case anchor == nil:
		e.queue.covered.add(e)
	default:
		w.anchor = *anchor.link(e.queue)
		e.watch = w
		w.anchor.watchers.add(e)
		b.index.watched(e, +1)
	}
}

// betterAnchor prefers the file that is likely to enter last. The path settles
// ties, so that jobs which read the same datasets all anchor in the same one.
func betterAnchor(f, than *file) bool {
	return cmp.Or(
		trueFirst(f.blocked(), than.blocked()),
		trueFirst(!f.cached, !than.cached),
		cmp.Compare(f.popularity(), than.popularity()),
		cmp.Compare(f.path, than.path),
	) < 0
}

// rewatchAll passes on news of a file: to all of its jobs if they are few, and else to its watchers.
func (b *backlog) rewatchAll(f *file) {
	var jobs []*entry
	if f.wanted <= fewJobs {
		jobs = f.waiting()
	} else {
		for d := range f.allDemands() {
			jobs = slices.AppendSeq(jobs, d.watchers.all())
		}
	}
	for _, e := range jobs {
		// A job with a thousand inputs must not go through them all at the news of each.
		if a := e.watch.anchor; a != nil && (a.file == f || e.watch.worth < f.worth()) {
			b.rewatch(e)
		}
	}
}

// worth is the least that a job is worth for needing the file.
func (f *file) worth() int32 {
	switch {
	case f.wanted > fewJobs:
		return plainWorth
	case f.available():
		return partlyStagedWorth
	case f.wanted > 1:
		return sharingWorth
	}
	return plainWorth
}
