package schema

import (
	"cmp"
	"context"

	"crs/internal/job"
)

// Insert creates a job, in state CREATED or QUEUED, for each entry that Check
// found to be new. It is one transaction, so callers pass a page at a time, in
// order. An entry can still turn out to exist or to conflict, if another insert has come between.
func (db *DB) Insert(ctx context.Context, entries []*Entry, state job.State) error {
	if fresh := newOnes(entries); len(fresh) > 0 {
		if err := db.write(ctx, func(t *tx) error { return t.create(fresh, state) }); err != nil {
			return err
		}
	}
	for _, e := range entries {
		if e.twin != nil {
			e.ID, e.State, e.Faults = e.twin.ID, e.twin.State, e.twin.Faults
		}
	}
	return nil
}

func (t *tx) create(entries []*Entry, state job.State) error {
	fresh, err := t.admit(entries)
	if err != nil {
		return err
	}
	var jobs, descriptions, inputs []row
	var forerunners []job.ID
	for _, e := range fresh {
		if e.forerunner != 0 {
			forerunners = append(forerunners, e.forerunner)
		}
		t.lastJob++
		e.ID, e.State = t.lastJob, cmp.Or(e.start, state)
		jobs = append(jobs, row{e.ID, e.Name, e.Queue, e.production, e.owner, e.project, e.host, e.top, e.priority, e.cpus, e.memory, e.State, t.now, t.now})
		descriptions = append(descriptions, row{e.ID, e.digest, e.identity(), e.body})
		for n, f := range e.inputs {
			inputs = append(inputs, row{e.ID, n, f.store, f.path})
		}
		t.counts[group{production: e.production, queue: e.Queue, owner: e.owner, state: e.State, stretch: stretchOf(e.ID)}]++
		t.record(e.ID, Change{State: job.Created, At: t.now})
		if e.State != job.Created {
			t.record(e.ID, Change{State: e.State, At: t.now})
		}
		if e.State == job.Queued {
			t.news = append(t.news, e.ID)
		}
	}
	if err := t.tidy(forerunners); err != nil {
		return err
	}
	err = t.insertAll(
		batch{`INSERT INTO jobs (id, name, queue, production, owner, project, host, top, priority, cpus, memory, state, created_at, changed_at)`, jobs},
		batch{`INSERT INTO descriptions (job_id, digest, identity, body)`, descriptions},
		batch{`INSERT INTO inputs (job_id, n, store, path)`, inputs},
	)
	if err != nil {
		return err
	}
	return t.exec(`UPDATE installation SET last_job = ?`, t.lastJob)
}
