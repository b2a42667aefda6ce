package submitd

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"crs/internal/farm"
	"crs/internal/job"
	"crs/internal/spool"
)

// simRun is an attempt in the farm, and the runner that carries it out.
type simRun struct {
	w *world
	farm.Request
	farm.Report
	result      spool.Result
	delivered   job.State // of the result, if the whole of it came back
	interrupted bool      // the farm held or evicted it
}

func (r *simRun) become(status farm.Status) {
	r.w.logf("%s (attempt %s) is %s", r.Ticket, r.Attempt, status)
	r.Status = status
	r.w.farm.announce(r.Report)
}

// then takes the next step after a while, unless something has come between.
func (r *simRun) then(wait time.Duration, do func()) {
	w, status := r.w, r.Status
	w.after(wait, func() {
		switch {
		case r.Status != status:
		case w.fault("hold", 0.02):
			r.interrupted, r.Kind = true, pick(w, "", job.KindMemory, job.KindTime, job.KindWorker)
			r.become(farm.Held)
		case status == farm.Running && w.fault("eviction", 0.04):
			r.interrupted = true
			r.become(farm.Evicted)
		case w.fault("removal by a person", 0.01):
			r.remove()
		case w.fault("vanishing", 0.01):
			r.Status = farm.Ended
			r.vanish()
		default:
			do()
		}
	})
}

func (r *simRun) wait() {
	r.become(farm.Idle)
	wait := r.w.upTo(5 * time.Second)
	if r.w.fault("no machine", 0.04) {
		wait = r.w.upTo(3 * time.Minute)
	}
	r.then(wait, r.start)
}

func (r *simRun) start() {
	w := r.w
	allowed := slices.DeleteFunc(slices.Clone(simMachines), func(name string) bool { return !r.Place.Allows(name) })
	w.require(len(allowed) > 0, "attempt %s has to avoid every machine", r.Attempt)
	r.Machine = pick(w, allowed...)
	r.become(farm.Running)
	spec, err := spool.ReadSpec(r.Dir)
	w.require(err == nil && spec.Attempt == r.Attempt, "attempt %s started without its spec: %v", r.Attempt, err)
	r.result = spool.Result{Attempt: r.Attempt, Machine: r.Machine}
	r.reach(job.Importing, func() {
		for _, in := range spec.Job.Inputs {
			if !w.tape.read(in.Path) {
				r.result.Inputs = append(r.result.Inputs, job.FileResult{State: job.FileMiss})
				r.end(job.Retry)
				return
			}
			r.result.Inputs = append(r.result.Inputs, job.FileResult{State: job.FileDone})
		}
		r.reach(job.Running, func() { r.reach(job.Exporting, r.conclude) })
	})
}

func (r *simRun) reach(state job.State, next func()) {
	p := job.Progress{Attempt: r.Attempt, State: state, Machine: r.Machine, At: time.Now()}
	r.result.Steps = append(r.result.Steps, p)
	r.w.report(p)
	r.then(r.w.upTo(8*time.Second), next)
}

func (r *simRun) conclude() {
	w := r.w
	var kind job.Kind
	switch {
	case w.farm.stores.fails(w, "export"):
		kind = job.KindStore
	case r.Machine == simMachines[0] && w.fault("bad machine", 0.33):
		kind = pick(w, job.KindWorker, job.KindWorker, job.KindProgram)
	case w.fault("failure", 0.08):
		kind = pick(w, job.KindProgram, job.KindFile, job.KindMemory, job.KindTime)
	default:
		r.end(job.Done)
		return
	}
	r.result.Failure = job.Failf(job.CodeExecution, "simulated").Of(kind)
	r.end(job.Error)
}

func (r *simRun) remove() {
	switch r.Status {
	case farm.Leaving:
	case farm.Running: // it may finish first, or be killed before it can answer
		r.end(pick(r.w, job.Killed, job.Done, ""))
	default:
		r.end("")
	}
}

// end has the attempt leave the farm. Its result, if it has one, comes back at the last moment.
func (r *simRun) end(state job.State) {
	r.become(farm.Leaving)
	r.w.after(r.w.lag("departure"), func() {
		if state != "" && !r.w.fault("result lost", 0.04) {
			r.deliver(state)
		} else if state != "" {
			r.Kind = job.KindWorker
		}
		r.vanish()
		r.become(farm.Ended)
	})
}

func (r *simRun) deliver(state job.State) {
	w := r.w
	r.result.State = state
	data := get(json.Marshal(r.result)).or(w.t)
	switch {
	case w.fault("result cut short", 0.04):
		data = data[:w.IntN(len(data))]
	case w.fault("result of another attempt", 0.03):
		data = get(json.Marshal(spool.Result{Attempt: job.Attempt{Job: r.Attempt.Job, N: r.Attempt.N - 1}, State: job.Done})).or(w.t)
	default:
		r.delivered = state
		w.logf("attempt %s delivers %s", r.Attempt, state)
	}
	err := os.WriteFile(filepath.Join(r.Dir, spool.ResultFile), data, 0o600)
	w.require(err == nil, "attempt %s lost its folder while it was in the farm: %v", r.Attempt, err)
}

func (r *simRun) vanish() {
	f := r.w.farm
	f.queue = slices.DeleteFunc(f.queue, func(other *simRun) bool { return other == r })
}
