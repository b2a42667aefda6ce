package submitd

import (
	"fmt"
	"slices"
	"time"

	"crs/internal/farm"
	"crs/internal/job"
	"crs/jobfile"
)

// checkChange holds a change of state against the transition table and against what the farm has really done.
func (a *audit) checkChange(j *simJob, to job.State, n int) {
	w, from := a.w, j.state
	w.logf("job %d: %s -> %s, attempt %d", j.id, from, to, n)
	require := func(ok bool, fault string) {
		w.t.Helper()
		w.require(ok, "job %d went from %s to %s on attempt %d, %s", j.id, from, to, n, fault)
	}
	require(from.LeadsTo(to) || from == "" && to == job.Created, "which the transition table forbids")
	if to == job.Submitted {
		j.attempt++
	}
	require(n == j.attempt, "which is not its current one")
	j.state = to

	attempt := job.Attempt{Job: j.id, N: n}
	run := w.farm.released[attempt]
	switch {
	case to == job.Staging:
		j.admitted = w.steps
	case to == job.Submitted:
		require(w.farm.live(j.id) == nil, "while the farm still has an earlier one")
	case to.In(job.InFarm):
		require(run != nil && slices.ContainsFunc(run.result.Steps, func(p job.Progress) bool { return p.State == to }), "which has not got that far")
	case to == job.Done:
		require(j.accepted || run != nil && run.delivered == job.Done, "which has no successful result")
	case from.In(job.InFarm) && to != job.Killed && run != nil:
		require(run.interrupted || run.Status == farm.Ended, "on no news, while that is still in the farm")
		require(run.delivered != job.Done, "though that has succeeded")
	case to == job.Error && !from.In(job.InFarm):
		require(slices.ContainsFunc(j.description.Inputs, a.troubled), "though nothing is wrong with its inputs")
	}
	if (to == job.Done || to == job.Error) && j.description.OnError != "" {
		a.callbacks = append(a.callbacks, fmt.Sprintf("<%s %s>", attempt, to))
	}
}

func (a *audit) troubled(f jobfile.File) bool { return a.w.tape.files[f.Path].troubled }

// checkRelease is for an attempt that is about to be free to start.
func (a *audit) checkRelease(r *simRun) {
	w := a.w
	w.require(w.farm.released[r.Attempt] == nil, "attempt %s was released twice", r.Attempt)
	w.require(w.farm.live(r.Attempt.Job) == nil, "job %d is in the farm twice", r.Attempt.Job)
	recorded := query[farm.Ticket](a, `SELECT ticket FROM open_attempts WHERE job_id = ? AND n = ?`, r.Attempt.Job, r.Attempt.N)
	w.require(slices.Contains(recorded, r.Ticket), "attempt %s was released as %s, which the database does not know", r.Attempt, r.Ticket)
}

// checkRemove is for an attempt that submitd is removing.
func (a *audit) checkRemove(r *simRun) {
	if j := a.job(r.Attempt.Job); !j.gone && j.state.In(job.InFarm) && j.attempt == r.Attempt.N {
		current := query[farm.Ticket](a, `SELECT ticket FROM open_attempts WHERE job_id = ?`, j.id)
		a.w.require(!slices.Contains(current, r.Ticket), "attempt %s was removed, though its job is %s", r.Attempt, j.state)
	}
}

// checkDismissal is for a stage request that submitd is cancelling or releasing.
// It may replace one that is overdue or in trouble, and one that has lost the lead knows no better.
func (a *audit) checkDismissal(r *simRequest) {
	w := a.w
	f := w.tape.files[r.Path]
	if w.caller != w.daemon {
		f.troubled = true
	}
	if f.troubled || r.writtenOff || time.Since(r.at) > w.cfg.Staging.Deadline.Duration {
		return
	}
	for _, j := range a.jobs {
		needs := slices.ContainsFunc(j.description.Inputs, func(in jobfile.File) bool { return in.Path == r.Path })
		waited := !j.gone && (j.state == job.Staging || j.state == job.Submitted) && j.admitted < r.step
		w.require(!needs || !waited || slices.ContainsFunc(j.description.Inputs, a.troubled), "the request %v was ended, though job %d needs it", r.Request, j.id)
	}
}

// checkBounds is for the end of a cycle. Attempts that are stuck have given back their slots.
func (a *audit) checkBounds(s *scheduler, dispatched bool) {
	w := a.w
	files := len(s.tapes[0].window)
	w.require(files <= w.cfg.Staging.WindowFiles, "the window holds %d files", files)
	placed := map[string]int{}
	for id, open := range s.pool.attempts {
		runs := open.started && open.machine != ""
		w.require(runs == (s.pool.unplaced[id] == nil), "a cycle visits attempt %s though it runs, or passes over it though it waits", open.Attempt)
		placed[open.machine] += amount(runs, 1)
	}
	for _, name := range simMachines {
		w.require(s.pool.onMachine[name] == placed[name], "%s counts %d attempts, and has %d", name, s.pool.onMachine[name], placed[name])
	}
	if !dispatched {
		return
	}
	cores := 0
	for _, id := range query[job.ID](a, `SELECT job_id FROM open_attempts`) {
		if open := s.pool.attempts[id]; open == nil || open.cores > 0 {
			cores += a.job(id).description.Resources.CPUs
		}
	}
	w.require(cores <= w.cfg.Farm.Slots, "attempts hold %d slots", cores)
}
