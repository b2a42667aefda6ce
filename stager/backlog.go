package stager

import (
	"iter"
	"math/bits"
)

// backlog lists the waiting jobs by the files that they need, and keeps an index informed.
type backlog struct {
	stores map[string]*store
	index  index
}

// index is an order's own view of the backlog.
type index interface {
	// update says that a demand is new, that its jobs have changed, or that its
	// file is wanted by more or fewer or has gained or lost its slot. A demand
	// without needs is gone for good.
	update(*demand)
	// watched says that a job has begun (+1) or ceased (-1) to watch its anchor.
	watched(e *entry, sign int)
}

// file is a file that a job needs, or that has a slot. It fills 64 bytes.
type file struct {
	path    string
	tape    *tape   // its store's unnamed tape, if none is known
	along   float64 // grows along the tape
	size    int64
	demands *demand // a list, with one for each queue in which jobs wait for it
	slot    *slot   // nil outside the window
	wanted  int32   // by how many waiting jobs
	cached  bool    // when it was located
}

func (f *file) name() File { return File{f.tape.store.name, f.path} }

// popularity grows by one each time that the number of jobs waiting for the file doubles.
func (f *file) popularity() int { return bits.Len32(uint32(f.wanted)) }

func (f *file) allDemands() iter.Seq[*demand] {
	return func(yield func(*demand) bool) {
		for d := f.demands; d != nil && yield(d); {
			d = d.next
		}
	}
}

func (f *file) waiting() (jobs []*entry) {
	for d := range f.allDemands() {
		for _, n := range d.needs {
			jobs = append(jobs, n.job)
		}
	}
	return jobs
}

// link returns the place in the list that holds a queue's demand, or else its end.
func (f *file) link(q *queue) **demand {
	link := &f.demands
	for *link != nil && (*link).queue != q {
		link = &(*link).next
	}
	return link
}

// tidy forgets the file if nothing refers to it.
func (f *file) tidy() {
	if f.wanted == 0 && f.slot == nil {
		delete(f.tape.store.files, f.path)
		delete(f.tape.shared, f)
	}
}

// demand is the jobs of one queue that wait for one file. An order ranks these
// rather than jobs, so that news of a file costs the same however many want it.
type demand struct {
	file     *file
	queue    *queue
	next     *demand
	needs    heap[*need] // by job id
	watchers watchList   // those of the jobs whose anchor this is
	worth    int32       // of the watchers
	index    int32       // in a heap of the order's
}

// need is one job's need of one file.
type need struct {
	job   *entry
	file  *file
	index int32 // in its demand
}

func (n *need) before(other *need) bool { return n.job.id < other.job.id }
func (n *need) position() *int32        { return &n.index }

// needs returns a need for each distinct file.
func (b *backlog) needs(inputs []Input) []need {
	needs := make([]need, 0, len(inputs))
	seen := map[*file]bool{}
	for _, in := range inputs {
		s := b.stores[in.File.Store]
		if s == nil {
			s = newStore(in.File.Store)
			b.stores[s.name] = s
		}
		if f := s.intern(in); !seen[f] {
			seen[f] = true
			needs = append(needs, need{file: f})
		}
	}
	return needs
}

func (b *backlog) find(name File) *file {
	if s := b.stores[name.Store]; s != nil {
		return s.files[name.Path]
	}
	return nil
}

func (b *backlog) add(e *entry) {
	for i := range e.inputs {
		n := &e.inputs[i]
		n.job = e
		f := n.file
		link := f.link(e.queue)
		if *link == nil {
			*link = &demand{file: f, queue: e.queue}
		}
		(*link).needs.push(n)
		was := f.popularity()
		f.wanted++
		b.rerank(f)
		if f.wanted > 1 && f.popularity() > was {
			f.tape.share(f)
			b.rewatchAll(f)
		}
	}
	e.queue.waiting++
	b.rewatch(e)
}

func (b *backlog) remove(e *entry) {
	b.unwatch(e)
	for i := range e.inputs {
		f := e.inputs[i].file
		link := f.link(e.queue)
		d := *link
		d.needs.remove(&e.inputs[i])
		if len(d.needs) == 0 {
			*link = d.next
			b.index.update(d)
		}
		f.wanted--
		b.rerank(f)
	}
	e.queue.waiting--
}

func (b *backlog) rerank(f *file) {
	for d := range f.allDemands() {
		b.index.update(d)
	}
}
