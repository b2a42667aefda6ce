package stager

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"crs/internal/job"
)

// File names a file in a store.
type File struct{ Store, Path string }

// Input is a file that a job needs staged.
type Input struct {
	File  File
	Place Place // without a tape, the order of paths stands in for position
	// OnDisk says that the file was cached when it was located, so it probably costs no drive time.
	OnDisk bool
}

// Job is what the planner knows of a job.
type Job struct {
	ID     job.ID
	Queue  string
	Inputs []Input // a file may be named more than once
	Urgent bool    // its tape goes next
	// Admitted is for a job that was STAGING or in the farm before a restart.
	// It is admitted whatever the room, and even if its queue is paused.
	Admitted bool
}

// Plan is what has changed since the last Step.
type Plan struct {
	Admit    []job.ID // their files are now all in the window
	Withdraw []job.ID // were admitted, but wait for a tape that delivers nothing; they will be admitted again
	Ready    []job.ID // admitted, with every input on disk; listed once each time that becomes true
	Unready  []job.ID // were ready, and now wait for files that are renewed

	Request []File // entered the window, in order of preference
	Renew   []File // stay in the window, but have outlived the cache and are to be requested again
	Release []File // left the window
}

// Planner admits jobs to the window. It admits a job with all of its files or
// not at all, so the window cannot fill with jobs that will never be ready.
// The same calls give the same plans, and a step costs what it changes and a
// look at each tape, however many jobs wait. It is not safe for concurrent use.
type Planner struct {
	now     time.Time
	added   time.Time // the latest job
	jobs    job.Table[entry]
	queues  []*queue // by name
	backlog backlog
	window  window
	order   order
	turn    turn

	// For the next plan. Step drops the jobs that have been removed since.
	admitted, completed []*entry
}

// order chooses which job is admitted next. Room, and jobs that need none, are not its concern.
type order interface {
	index
	// prepare begins a step.
	prepare(*Plan)
	// next returns a waiting job, or nil if none should be admitted now.
	next() *entry
	// take says that such a job is about to be admitted.
	take(*entry)
	// why says what keeps a waiting job from being next, or returns Next.
	why(*entry) Reason
}

// entry is a job in the planner. There may be millions, so it is kept small.
type entry struct {
	id     job.ID
	queue  *queue
	inputs []need // distinct
	watch  watch  // while it waits
	stay   *stay  // while it is admitted
}

// NewPlanner returns an empty planner.
func NewPlanner(s Settings) *Planner {
	p := &Planner{}
	p.window = window{limits: usage{files: s.Files, bytes: s.Bytes}, lifetime: s.Lifetime, keeps: s.Order == ByTape}
	p.order = &tapeOrder{Planner: p, drives: drives{count: guessedDrives}}
	if s.Order == CRS {
		p.order = &crsOrder{Planner: p, rankings: map[*queue]*ranking{}}
	}
	p.backlog = backlog{stores: map[string]*store{}, index: p.order}
	return p
}

// Add tells the planner of a job, in place of any with the same id. What the
// planner was first told of a file holds for as long as any job needs the file.
func (p *Planner) Add(j Job, now time.Time) {
	p.now, p.added = now, now
	p.Remove(j.ID)
	e := &entry{id: j.ID, queue: p.queue(j.Queue, j.Urgent), inputs: p.backlog.needs(j.Inputs)}
	p.jobs.Put(j.ID, e)
	p.backlog.add(e)
	p.window.reconsider(e)
	if j.Admitted {
		p.admit(e)
	}
}

// Remove forgets a job that has imported its inputs, was killed or has failed. The id may be unknown.
func (p *Planner) Remove(id job.ID) {
	e := p.jobs.Get(id)
	if e == nil {
		return
	}
	p.jobs.Delete(id)
	p.turn.forget(e)
	if e.stay != nil {
		if e.stay.ready && len(e.inputs) > 0 {
			e.queue.pace.depart()
		}
		p.window.letGo(e)
		return
	}
	p.backlog.remove(e)
	p.window.reconsider(e)
	for _, in := range e.inputs {
		in.file.tidy()
	}
}

// Arrived records that a file of the window is on disk. Other files are ignored.
func (p *Planner) Arrived(name File, now time.Time) {
	p.now = now
	f := p.backlog.find(name)
	if f == nil || f.slot == nil || f.slot.onDisk() {
		return
	}
	p.backlog.unblock(f.slot.awaited)
	p.window.arrive(f, now)
	p.backlog.rewatchAll(f)
	for _, e := range f.slot.jobs() {
		if e.stay.missing--; e.stay.missing == 0 {
			p.completed = append(p.completed, e)
		}
	}
}

// Purged records that a file has left the disk, and returns, by id, the jobs
// that a plan had called ready and that now wait for it. The file stays in the
// window: the caller requests it again.
func (p *Planner) Purged(name File) []job.ID {
	f := p.backlog.find(name)
	if f == nil || f.slot == nil || !f.slot.onDisk() {
		return nil
	}
	return p.window.lose(f, p.now)
}

// Wanting returns, by id, every job that needs a file, admitted or not.
func (p *Planner) Wanting(name File) []job.ID {
	f := p.backlog.find(name)
	if f == nil {
		return nil
	}
	jobs := f.waiting()
	if f.slot != nil {
		jobs = slices.AppendSeq(jobs, maps.Keys(f.slot.holders))
	}
	var ids []job.ID
	for _, e := range jobs {
		ids = append(ids, e.id)
	}
	slices.Sort(ids)
	return ids
}

// Step admits the jobs that there is room for, and returns what has changed.
func (p *Planner) Step(now time.Time) Plan {
	p.now = now
	var plan Plan
	expired := p.window.expire(&plan, now)
	p.order.prepare(&plan)
	p.fill()

	for _, e := range p.admitted {
		if e.stay != nil {
			plan.Admit = append(plan.Admit, e.id)
		}
	}
	for _, e := range p.completed {
		if s := e.stay; s == nil || s.missing > 0 || s.ready {
			continue
		}
		if expired = append(expired, p.window.refresh(e, now)...); e.stay.missing == 0 {
			p.window.setReady(e, true)
			plan.Ready = append(plan.Ready, e.id)
		}
	}
	p.admitted, p.completed = nil, nil

	for _, f := range p.window.settle(&plan) {
		p.backlog.rerank(f)
		f.tidy()
	}
	for _, f := range expired {
		if f.slot != nil {
			plan.Renew = append(plan.Renew, f.name())
		}
	}
	return plan
}

func byID(a, b *entry) int { return cmp.Compare(a.id, b.id) }

// trueFirst orders truth before falsehood.
func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
