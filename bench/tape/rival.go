package main

import (
	"slices"
	"time"

	"crs/internal/job"
	"crs/stager"
)

// rival admits jobs in order of submission. As STAR's DataCarousel, it follows
// the oldest job with every other whose first input is on the same tape.
type rival struct {
	room     int
	carousel bool

	jobs    map[job.ID]*rivalJob
	oldest  []*rivalJob // with some that have been admitted
	byTape  map[string][]*rivalJob
	batch   []*rivalJob // to be admitted next
	window  map[stager.File]*rivalFile
	letGo   []stager.File
	arrived []*rivalJob
}

type rivalJob struct {
	stager.Job
	chosen  bool
	missing int
}

type rivalFile struct {
	holders []*rivalJob
	onDisk  bool
}

func newRival(window int, carousel bool) *rival {
	return &rival{
		room: window, carousel: carousel,
		jobs: map[job.ID]*rivalJob{}, byTape: map[string][]*rivalJob{}, window: map[stager.File]*rivalFile{},
	}
}

func (j *rivalJob) tape() string { return j.Inputs[0].Place.Tape }

func (r *rival) Add(added stager.Job, _ time.Time) {
	j := &rivalJob{Job: added}
	r.jobs[j.ID] = j
	r.oldest = append(r.oldest, j)
	if r.carousel {
		r.byTape[j.tape()] = append(r.byTape[j.tape()], j)
	}
}

func (r *rival) Remove(id job.ID) {
	j := r.jobs[id]
	delete(r.jobs, id)
	for _, in := range j.Inputs {
		f := r.window[in.File]
		f.holders = slices.DeleteFunc(f.holders, func(other *rivalJob) bool { return other == j })
		if len(f.holders) == 0 {
			delete(r.window, in.File)
			r.letGo = append(r.letGo, in.File)
		}
	}
}

func (r *rival) Arrived(name stager.File, _ time.Time) {
	if f := r.window[name]; f != nil && !f.onDisk {
		f.onDisk = true
		for _, j := range f.holders {
			if j.missing--; j.missing == 0 {
				r.arrived = append(r.arrived, j)
			}
		}
	}
}

func (r *rival) Purged(name stager.File) (unready []job.ID) {
	if f := r.window[name]; f.onDisk {
		f.onDisk = false
		for _, j := range f.holders {
			j.missing++
			unready = append(unready, j.ID)
		}
	}
	return unready
}

func (r *rival) Step(time.Time) stager.Plan {
	plan := stager.Plan{Release: r.letGo}
	for r.choose() && r.fits(r.batch[0]) {
		r.admit(r.batch[0], &plan)
		r.batch = r.batch[1:]
	}
	for _, j := range r.arrived {
		plan.Ready = append(plan.Ready, j.ID)
	}
	r.letGo, r.arrived = nil, nil
	return plan
}

// choose makes sure of a batch, and reports whether there is one.
func (r *rival) choose() bool {
	for ; len(r.batch) == 0 && len(r.oldest) > 0; r.oldest = r.oldest[1:] {
		j := r.oldest[0]
		if j.chosen {
			continue
		}
		r.batch = []*rivalJob{j}
		if r.carousel {
			r.batch = r.byTape[j.tape()]
			delete(r.byTape, j.tape())
		}
		for _, j := range r.batch {
			j.chosen = true
		}
	}
	return len(r.batch) > 0
}

func (r *rival) fits(j *rivalJob) bool {
	files := len(r.window)
	for _, in := range j.Inputs {
		if r.window[in.File] == nil {
			files++
		}
	}
	return files <= r.room || len(r.window) == 0
}

func (r *rival) admit(j *rivalJob, plan *stager.Plan) {
	for _, in := range j.Inputs {
		f := r.window[in.File]
		if f == nil {
			f = &rivalFile{}
			r.window[in.File] = f
			plan.Request = append(plan.Request, in.File)
		}
		f.holders = append(f.holders, j)
		if !f.onDisk {
			j.missing++
		}
	}
	if j.missing == 0 {
		r.arrived = append(r.arrived, j)
	}
}
