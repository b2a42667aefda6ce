package stager

import (
	"cmp"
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

// Queue is a queue's claim on the window. One without weight gets only the room that no other wants.
type Queue struct {
	Weight float64
	Paused bool
}

// Plan is what has changed since the last Step.
type Plan struct {
	Admit   []job.ID // their files are now all in the window
	Ready   []job.ID // admitted, with every input on disk; listed once each time that becomes true
	Request []File   // entered the window, in order of preference
	Release []File   // left the window, as no admitted job needs them
	Renew   []File   // stay in the window, but have outlived the cache and are to be requested again
	Unready []job.ID // were ready, and now wait for such files
}

// Planner admits jobs to the window. It admits a job with all of its files or
// not at all, so the window cannot fill with jobs that will never be ready.
// The same calls give the same plans, and each costs what it changes, not what
// waits. It is not safe for concurrent use.
type Planner struct {
	jobs    map[job.ID]*entry
	queues  []*queue // by name
	backlog backlog
	window  window
	turn    turn

	// For the next plan. Step drops the jobs that have been removed since.
	admitted, completed []*entry
}

// entry is a job in the planner. There may be millions, so it is kept small.
type entry struct {
	id     job.ID
	queue  *queue
	inputs []need // distinct
	watch  watch  // while it waits

	ticket  int64 // counts admissions from 1; 0 while it waits
	missing int32 // once admitted: the inputs that are not on disk
	ready   bool  // a plan has said so
	removed bool
}

// NewPlanner returns an empty planner that follows CRS's order.
func NewPlanner(limits Settings) *Planner {
	return &Planner{
		jobs:    map[job.ID]*entry{},
		backlog: backlog{files: map[fileKey]*file{}, order: crsOrder{}},
		window:  window{limits: limits},
	}
}

// Add tells the planner of a job, in place of any with the same id. CRS's order takes no account of the time.
func (p *Planner) Add(j Job, _ time.Time) {
	p.Remove(j.ID)
	e := &entry{id: j.ID, queue: p.queue(j.Queue)}
	p.jobs[j.ID] = e
	p.backlog.add(e, j.Inputs)
	if j.Admitted {
		p.admit(e)
	}
}

// Remove forgets a job that has imported its inputs, was killed or has failed. The id may be unknown.
func (p *Planner) Remove(id job.ID) {
	e := p.jobs[id]
	if e == nil {
		return
	}
	delete(p.jobs, id)
	e.removed = true
	p.turn.forget(e)
	if e.ticket > 0 {
		p.window.letGo(e)
		return
	}
	p.backlog.remove(e)
	for _, in := range e.inputs {
		p.backlog.tidy(in.file)
	}
}

// Arrived records that a file of the window is on disk. Other files are ignored.
func (p *Planner) Arrived(name File, _ time.Time) {
	s := p.backlog.slot(name)
	if s == nil || s.onDisk {
		return
	}
	s.onDisk = true
	for _, e := range s.jobs() {
		if e.missing--; e.missing == 0 {
			p.completed = append(p.completed, e)
		}
	}
}

// Purged records that a file has left the disk, and returns, by id, the jobs
// that a plan had called ready and that now wait for it. The file stays in the
// window: the caller requests it again.
func (p *Planner) Purged(name File) []job.ID {
	s := p.backlog.slot(name)
	if s == nil || !s.onDisk {
		return nil
	}
	s.onDisk = false
	var ids []job.ID
	for _, e := range s.jobs() {
		e.missing++
		if e.ready {
			e.ready = false
			ids = append(ids, e.id)
		}
	}
	return ids
}

// Wanting returns, by id, every job that needs a file, admitted or not.
func (p *Planner) Wanting(name File) []job.ID {
	f := p.backlog.files[keyOf(name)]
	if f == nil {
		return nil
	}
	var ids []job.ID
	for d := range f.allDemands() {
		for _, n := range d.needs {
			ids = append(ids, n.job.id)
		}
	}
	if f.slot != nil {
		for e := range f.slot.holders {
			ids = append(ids, e.id)
		}
	}
	slices.Sort(ids)
	return ids
}

// Step admits the jobs that there is room for, and returns what has changed.
func (p *Planner) Step(_ time.Time) Plan {
	p.fill()

	var plan Plan
	for _, e := range p.admitted {
		if !e.removed {
			plan.Admit = append(plan.Admit, e.id)
		}
	}
	for _, e := range p.completed {
		if !e.removed && e.missing == 0 && !e.ready {
			e.ready = true
			plan.Ready = append(plan.Ready, e.id)
		}
	}
	p.admitted, p.completed = nil, nil

	var left []*file
	plan.Request, plan.Release, left = p.window.settle()
	for _, f := range left {
		p.backlog.rerank(f)
		p.backlog.tidy(f)
	}
	return plan
}

func byID(a, b *entry) int { return cmp.Compare(a.id, b.id) }
