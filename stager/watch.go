package stager

// watch finds the moment when a waiting job's files are all in the window. The
// job watches just one that is not, and looks for another when that one enters.
// A file that a million jobs share can so come and go without visiting them all.
type watch struct {
	next *entry
	link **entry // what points to this job; nil if it is on no list
}

// watchList is a list of waiting jobs. A job is on one at a time.
type watchList struct{ first *entry }

func (l *watchList) add(e *entry) {
	e.watch = watch{next: l.first, link: &l.first}
	if l.first != nil {
		l.first.watch.link = &e.watch.next
	}
	l.first = e
}

// drain empties the list, and returns its jobs.
func (l *watchList) drain() (jobs []*entry) {
	for l.first != nil {
		jobs = append(jobs, l.first)
		l.first.unwatch()
	}
	return jobs
}

func (e *entry) unwatch() {
	if w := e.watch; w.link != nil {
		*w.link = w.next
		if w.next != nil {
			w.next.watch.link = w.link
		}
		e.watch = watch{}
	}
}

// rewatch puts a job that is on no list on the right one.
func (e *entry) rewatch() {
	if len(e.inputs) == 0 {
		e.queue.bare.add(e)
	} else if !e.watchAbsent() {
		e.queue.covered.add(e)
	}
}

// watchAbsent has a job watch a file that the window lacks, and reports whether
// there is one. It takes the least wanted, which is likely to enter last.
func (e *entry) watchAbsent() bool {
	var rarest *file
	for _, in := range e.inputs {
		if f := in.file; !f.held() && (rarest == nil || f.wanted <= rarest.wanted) {
			rarest = f
		}
	}
	if rarest != nil {
		rarest.watchers.add(e)
	}
	return rarest != nil
}
