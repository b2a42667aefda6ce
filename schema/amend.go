package schema

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"crs/internal/job"
	"crs/jobfile"
)

// Amendment is a new queue or new resources for jobs. What is zero stays as it is.
type Amendment struct {
	Queue     string
	Resources jobfile.Resources
}

// Amendable has the states in which a job's queue and resources may change.
var Amendable = slices.Concat(job.Waiting, job.Stopped, []job.State{job.Created, job.OnHold, job.Halted, job.Archived})

// Amend changes the selected jobs that are Amendable. Their digests stay
// those of their files, so that an insert which is repeated still finds them.
func (db *DB) Amend(ctx context.Context, s Selector, a Amendment, observe Observer) error {
	return db.inPages(ctx, s, observe, func(t *tx, page []Job) (changed, skipped []Job, _ error) {
		changed, skipped = part(page, func(j *Job) bool { return j.State.In(Amendable) })
		t.recordAmendment(changed, a)
		return changed, skipped, t.amend(changed, a)
	})
}

// Retry resets, amends and submits the selected jobs that can be reset, each in one step.
func (db *DB) Retry(ctx context.Context, s Selector, a Amendment, observe Observer) error {
	return db.inPages(ctx, s, observe, func(t *tx, page []Job) (changed, skipped []Job, _ error) {
		changed, skipped = part(page, func(j *Job) bool { return j.State.LeadsTo(job.Created) })
		t.moveAll(changed, job.Created)
		t.moveAll(changed, job.Queued)
		t.recordAmendment(changed, a)
		return changed, skipped, t.amend(changed, a)
	})
}

func (t *tx) recordAmendment(jobs []Job, a Amendment) {
	settings := a.Resources.Settings()
	if a.Queue != "" {
		settings = slices.Insert(settings, 0, "queue "+a.Queue)
	}
	if text := strings.Join(settings, ", "); text != "" {
		for i := range jobs {
			t.record(jobs[i].ID, Change{State: jobs[i].State, Attempt: jobs[i].Attempt, At: t.now, Amended: text})
		}
	}
}

// amend leaves the jobs' descriptions alone, as describe lays the jobs table over those.
func (t *tx) amend(jobs []Job, a Amendment) error {
	if a.Queue != "" {
		if _, err := t.queue(a.Queue); err != nil {
			return err
		}
	}
	r := a.Resources
	for _, j := range pointers(jobs) {
		t.touch(j)
		j.Queue, j.CPUs = cmp.Or(a.Queue, j.Queue), cmp.Or(r.CPUs, j.CPUs)
		// A limit that a person sets replaces one that retries have raised.
		if r.Memory != 0 {
			j.Memory, j.MoreMemory = r.Memory, 0
		}
		if r.TimeLimit != 0 {
			j.MoreTime = 0
		}
	}
	if r.Disk == 0 && r.TimeLimit == 0 {
		return nil
	}
	_, err := execIn(t, `UPDATE jobs SET disk = COALESCE(NULLIF(?, 0), disk), time_limit = COALESCE(NULLIF(?, 0), time_limit) WHERE id IN (...)`,
		IDsOf(jobs), r.Disk, r.TimeLimit)
	return err
}
