package submitd

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"crs/internal/job"
	"crs/jobfile"
	"crs/schema"
)

const (
	maxInputs = 3
	// simCallback leaves a line in callbackFile, in $CRS_HOME.
	callbackFile = "callbacks"
	simCallback  = `echo "<$CRS_JOB_ID.$CRS_JOB_TRIES $CRS_JOB_STATE>" >>` + callbackFile
)

var simQueues = []string{"low", "default", "high"}

// planUsers puts on the agenda all that users do during the storm.
func (w *world) planUsers() {
	for n := range 3 + w.IntN(7) {
		w.after(w.upTo(pick(w, time.Second, storm)), func() { w.insert(w.describe(n)) })
	}
	for range w.IntN(16) {
		w.after(w.upTo(storm), w.meddle)
	}
	w.after(storm, func() {
		for _, name := range simQueues {
			w.pause(name, false)
		}
	})
}

func (w *world) describe(n int) *jobfile.Job {
	j := &jobfile.Job{
		Name: fmt.Sprint("job", n), Queue: pick(w, simQueues...), Priority: pick(w, 0, 0, 0, 2, 8), MaxTries: 3,
		AutoRemove: w.IntN(6) == 0, Resources: jobfile.Resources{CPUs: pick(w, 1, 1, 1, 2)},
		Programs: []jobfile.Program{{Exec: "/bin/true", Args: fmt.Sprint(n)}},
	}
	for range w.IntN(maxInputs + 1) {
		j.Inputs = append(j.Inputs, jobfile.File{Store: jobfile.HPSS, Path: pick(w, w.tape.paths...)})
	}
	if w.IntN(3) == 0 {
		j.Outputs = []jobfile.File{{Store: jobfile.NFS, Path: filepath.Join(string(w.cfg.Home), j.Name+".out")}}
	}
	if w.IntN(6) == 0 {
		j.OnComplete, j.OnError = simCallback, simCallback
	}
	return j
}

func (w *world) insert(description *jobfile.Job) {
	entries := []*schema.Entry{get(schema.NewEntry(description.Name, description)).or(w.t)}
	must(w.t, w.db.Check(context.Background(), entries))
	must(w.t, w.db.Insert(context.Background(), entries, pick(w, job.Queued, job.Queued, job.Queued, job.Created)))
	e := entries[0]
	w.require(!e.Existing && len(e.Faults) == 0, "%s was refused: %v", e.Name, e.Faults)
	w.logf("user inserts job %d in %s, reading %v", e.ID, e.Queue, description.Inputs)
	w.audit.jobs = append(w.audit.jobs, &simJob{id: e.ID, description: description})
	w.audit.check()
}

// meddle does something to a job, whatever its state. Each command is checked as a step of its own.
func (w *world) meddle() {
	if len(w.audit.jobs) == 0 {
		return
	}
	defer w.audit.check()
	j := pick(w, w.audit.jobs...)
	only := schema.Selector{IDs: schema.Ranges([]job.ID{j.id})}
	move := func(states ...job.State) {
		for _, to := range states {
			w.logf("user moves job %d to %s", j.id, to)
			must(w.t, w.db.Move(context.Background(), only, to, func(_, _ []schema.Job) {}))
			w.audit.check()
		}
	}
	switch w.IntN(11) {
	case 0:
		move(job.Killed)
	case 1, 2:
		move(job.Killed, job.Created, job.Queued)
	case 3, 4:
		move(job.Created, job.Queued)
	case 5:
		if j.gone {
			return
		}
		w.logf("user destroys job %d", j.id)
		must(w.t, w.db.Destroy(context.Background(), only, func(_, _ []schema.Job) {}))
		if j.gone = true; w.IntN(2) == 0 {
			w.insert(j.description)
		}
	case 6, 7:
		change := pick(w, w.db.Amend, w.db.Retry)
		w.logf("user amends or retries job %d", j.id)
		must(w.t, change(context.Background(), only, schema.Amendment{Queue: pick(w, simQueues...)}, func(_, _ []schema.Job) {}))
	case 8:
		w.accept(j)
	default:
		w.pause(j.description.Queue, w.IntN(3) > 0)
	}
}

func (w *world) accept(j *simJob) {
	if j.gone || !j.state.In(job.Stopped) {
		return
	}
	w.logf("user accepts job %d", j.id)
	detail := get(w.db.Details(context.Background(), []schema.Job{{ID: j.id}})).or(w.t)[0]
	verified := []schema.Verified{{Detail: detail, Found: make([]job.FileResult, len(j.description.Outputs))}}
	j.accepted = len(get(w.db.Accept(context.Background(), verified, "operator")).or(w.t)) > 0
}

func (w *world) pause(queue string, paused bool) {
	w.logf("user sets paused to %t for %s", paused, queue)
	must(w.t, w.db.EditQueue(context.Background(), queue, func(q *schema.Queue) { q.Paused = paused }))
}
