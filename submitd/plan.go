package submitd

import (
	"slices"
	"time"

	"crs/internal/job"
	"crs/schema"
	"crs/stager"
)

// plan sends a new job on its way to the planner, given its inputs on tape.
func (s *scheduler) plan(t *tracked, inputs []schema.Input) {
	for _, in := range inputs {
		t.planned, t.stores = true, t.stores|s.tape(in.Store).asSet
	}
	// A job that was admitted before a restart must claim its requests at once.
	if t.planned && (t.state != job.Queued || !s.locateFirst(t, inputs)) {
		s.handOver(t, inputs)
	}
}

// onTape keeps the inputs whose stores have tape systems.
func (s *scheduler) onTape(inputs []schema.Input) []schema.Input {
	return slices.DeleteFunc(inputs, func(in schema.Input) bool { return s.stagers[in.Store] == nil })
}

func (s *scheduler) handOver(t *tracked, inputs []schema.Input) {
	t.locating = false
	if t.state == job.Queued && s.keepAside(t, inputs) {
		return
	}
	s.planner.Add(stager.Job{
		ID: t.id, Queue: t.queue.Name, Urgent: t.urgent(), Admitted: t.state != job.Queued,
		Inputs: plannerInputs(inputs, s.now.Add(-s.cfg.Staging.CacheLifetime.Duration)),
	}, s.now)
}

// plannerInputs no longer believes that a file is on disk if it was seen there before stale.
func plannerInputs(rows []schema.Input, stale time.Time) []stager.Input {
	inputs := make([]stager.Input, len(rows))
	for i, r := range rows {
		inputs[i] = stager.Input{
			File:   stager.File{Store: r.Store, Path: r.Path},
			Place:  stager.Place{Tape: r.Tape, Position: r.Position, Offset: r.Offset, Size: r.Size},
			OnDisk: r.OnDisk && r.LocatedAt.After(stale),
		}
	}
	return inputs
}

const (
	// longestGathering bounds how long a located job is kept from the planner.
	longestGathering = 10 * time.Second
	// An insert commits fullPage jobs at a time, and submitd hears of the next page within pageGap.
	fullPage, pageGap = 1000, 1500 * time.Millisecond
)

// gathering keeps located jobs back while more are on their way. Given the first
// part of an insert, the planner would mount tapes for a few files of each.
type gathering struct {
	jobs      []locatedJob
	since     time.Time // when the first of them came
	moreUntil time.Time // an insert may be under way until then
}

type locatedJob struct {
	*tracked
	inputs []schema.Input // those on tape
}

func (g *gathering) add(j locatedJob, now time.Time) {
	if len(g.jobs) == 0 {
		g.since = now
	}
	g.jobs = append(g.jobs, j)
}

func (g *gathering) expectMore(arrivals int, now time.Time) {
	if arrivals >= fullPage {
		g.moreUntil = now.Add(pageGap)
	}
}

// take returns the jobs once the picture is whole, or they have waited long enough for that.
func (g *gathering) take(locating bool, now time.Time) (jobs []locatedJob) {
	if whole := !locating && !now.Before(g.moreUntil); whole || now.Sub(g.since) >= longestGathering {
		jobs, g.jobs = g.jobs, nil
	}
	return jobs
}

func (s *scheduler) handOverGathered() {
	for _, j := range s.gathering.take(slices.ContainsFunc(s.tapes, (*tapeSystem).locating), s.now) {
		if s.jobs.Get(j.id) == j.tracked {
			s.handOver(j.tracked, j.inputs)
		}
	}
}
