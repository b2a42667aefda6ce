package stager

import (
	"iter"
	"unique"
)

// backlog indexes the waiting jobs by the files that they need, and keeps an order informed.
type backlog struct {
	files map[fileKey]*file // those that a job needs, or that have a slot
	order order
}

// order chooses which of a queue's jobs is admitted next. Room, shares and
// jobs that need no room are not its concern.
type order interface {
	// update says that a demand is new, that its jobs have changed, or that its
	// file is wanted by more or fewer or has gained or lost its slot. A demand
	// without needs is gone for good.
	update(*demand)
	// next returns one of the jobs that wait in a queue, which has some, all with inputs.
	next(*queue) *entry
}

// fileKey is a File in less memory.
type fileKey struct {
	store unique.Handle[string]
	path  string
}

func keyOf(f File) fileKey { return fileKey{unique.Make(f.Store), f.Path} }

type file struct {
	key      fileKey
	size     int64
	wanted   int32     // by how many waiting jobs
	demands  *demand   // a list, with one for each queue that those jobs are in
	watchers watchList // some of those jobs
	slot     *slot     // nil outside the window
}

func (f *file) name() File { return File{f.key.store.Value(), f.key.path} }

func (f *file) allDemands() iter.Seq[*demand] {
	return func(yield func(*demand) bool) {
		for d := f.demands; d != nil && yield(d); {
			d = d.next
		}
	}
}

// link returns the place in the list that holds a queue's demand, or else its end.
func (f *file) link(q *queue) **demand {
	link := &f.demands
	for *link != nil && (*link).queue != q {
		link = &(*link).next
	}
	return link
}

// demand is the jobs of one queue that wait for one file. An order ranks these
// rather than jobs, so that news of a file costs the same however many want it.
type demand struct {
	file  *file
	queue *queue
	next  *demand
	needs heap[*need] // by job id
	rank  rank
}

// need is one job's need of one file.
type need struct {
	job   *entry
	file  *file
	index int32 // in its demand
}

func (n *need) before(other *need) bool { return n.job.id < other.job.id }
func (n *need) position() *int32        { return &n.index }

func (b *backlog) add(e *entry, inputs []Input) {
	e.inputs = make([]need, 0, len(inputs)) // never moved, as demands point into it
	seen := map[*file]bool{}
	for _, in := range inputs {
		f := b.intern(in)
		if seen[f] {
			continue
		}
		seen[f] = true
		e.inputs = append(e.inputs, need{job: e, file: f})

		link := f.link(e.queue)
		if *link == nil {
			*link = &demand{file: f, queue: e.queue}
		}
		(*link).needs.push(&e.inputs[len(e.inputs)-1])
		f.wanted++
		b.rerank(f)
	}
	e.queue.waiting++
	e.rewatch()
}

func (b *backlog) intern(in Input) *file {
	key := keyOf(in.File)
	f := b.files[key]
	if f == nil {
		f = &file{key: key}
		b.files[key] = f
	}
	// A held file must give back the room that it took.
	if in.Place.Size > 0 && !f.held() {
		f.size = in.Place.Size
	}
	return f
}

func (b *backlog) remove(e *entry) {
	for i := range e.inputs {
		f := e.inputs[i].file
		link := f.link(e.queue)
		d := *link
		d.needs.remove(&e.inputs[i])
		if len(d.needs) == 0 {
			*link = d.next
			b.order.update(d)
		}
		f.wanted--
		b.rerank(f)
	}
	e.queue.waiting--
	e.unwatch()
}

func (b *backlog) rerank(f *file) {
	for d := range f.allDemands() {
		b.order.update(d)
	}
}

// tidy forgets a file if nothing refers to it.
func (b *backlog) tidy(f *file) {
	if f.wanted == 0 && f.slot == nil {
		delete(b.files, f.key)
	}
}

// slot returns a file's place in the window, or nil.
func (b *backlog) slot(name File) *slot {
	if f := b.files[keyOf(name)]; f != nil {
		return f.slot
	}
	return nil
}
