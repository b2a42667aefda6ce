package submitd

import (
	"time"

	"crs/internal/config"
	"crs/internal/job"
)

// health tells a bad machine from a bad job, and both from an outage. It is
// pure: it hears what became of attempts, and says which machines to avoid,
// whether to pause, and which failures were not their jobs' fault.
type health struct {
	rules    config.Retry
	pool     []string // the farm's machines
	machines map[string]*machine
	outage   outage
	resumed  time.Time // when the last pause ended
	pardons  []mishap  // for the caller to take
}

// mishap is a failure that may be its machine's doing.
type mishap struct {
	job.Attempt
	kind    job.Kind
	machine string // empty where unknown
}

func newHealth(rules config.Retry) health {
	return health{rules: rules, machines: map[string]*machine{}}
}

// atOnce is the longest that a program may work and still be thought to have failed because of its machine.
const atOnce = time.Minute

// hear takes in the end of an attempt, and reports whether a failure is excused from the start.
func (h *health) hear(a job.Attempt, machine string, t trial, now time.Time) (excused bool) {
	m := mishap{a, t.failure.Kind, machine}
	switch {
	case !t.failure.Failed():
		h.endOutage(now)
		h.succeeded(a.Job, machine, now)
	case m.kind.Infrastructure():
		// An attempt that was under way in an outage may report it late.
		return t.began.Before(h.resumed) || h.broke(m, t.failure.Text, now)
	case m.kind == job.KindFile || m.kind == job.KindProgram:
		h.endOutage(now) // a worker has got as far as the job's own fault
		return t.usage.CPU < atOnce && h.blame(m, now)
	}
	return false
}

// outage is a run of failures of the infrastructure, with nothing else between them.
type outage struct {
	mishaps []mishap
	jobs    map[job.ID]bool
	spread  map[string]bool // the machines

	paused    bool
	cause     string // of the latest
	probes    int
	nextProbe time.Time
}

const (
	// outageJobs is how many jobs make an outage, on most machines or on as many.
	outageJobs = 5
	// probeJobs is how many jobs make a probe.
	probeJobs = 2
)

func (h *health) broke(m mishap, cause string, now time.Time) (excused bool) {
	o := &h.outage
	if o.cause = cause; o.paused || h.blame(m, now) {
		return true
	}
	if o.jobs == nil {
		o.jobs, o.spread = map[job.ID]bool{}, map[string]bool{}
	}
	o.mishaps, o.jobs[m.Job], o.spread[m.machine] = append(o.mishaps, m), true, true
	// Failures on no machine at all are the submit side's, and so are everywhere.
	nowhere := len(o.spread) == 1 && o.spread[""]
	if most := (len(h.pool)-len(h.avoided()))/2 + 1; len(o.jobs) < outageJobs || !nowhere && len(o.spread) < min(most, outageJobs) {
		return false
	}
	for _, earlier := range o.mishaps[:len(o.mishaps)-1] {
		if earlier.machine == "" || h.machine(earlier.machine).holds(earlier) {
			h.pardons = append(h.pardons, earlier)
		}
	}
	*o = outage{paused: true, cause: cause, nextProbe: now.Add(h.rules.Pause(0))}
	for name, record := range h.machines {
		if !record.proven() {
			delete(h.machines, name) // the outage explains what was held against it
		}
	}
	return true
}

func (h *health) endOutage(now time.Time) {
	if h.outage.paused {
		h.resumed = now
	}
	h.outage = outage{}
}

// allowance is how many of n jobs may be handed to the farm now.
func (h *health) allowance(n int, now time.Time) int {
	switch {
	case !h.outage.paused:
		return n
	case now.Before(h.outage.nextProbe):
		return 0
	}
	return min(n, probeJobs)
}

// dispatched notes that jobs were handed to the farm, which in a pause is a probe.
func (h *health) dispatched(now time.Time) {
	if o := &h.outage; o.paused {
		o.probes++
		o.nextProbe = now.Add(h.rules.Pause(o.probes))
	}
}
