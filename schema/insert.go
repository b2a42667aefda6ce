package schema

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"crs/internal/job"
)

// Insert creates a job, in state CREATED or QUEUED, for each entry that Check
// found to be new. It is one transaction, so callers pass a page at a time, in
// order. An entry can still turn out to exist or to conflict, if another insert has come between.
func (db *DB) Insert(ctx context.Context, entries []*Entry, state job.State) error {
	if fresh := slices.DeleteFunc(slices.Clone(entries), func(e *Entry) bool { return !e.isNew() }); len(fresh) > 0 {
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
	if err := checkAgainstJobs(t.ctx, t, entries); err != nil {
		return err
	}
	if err := t.joinChains(entries); err != nil {
		return err
	}
	queues, err := listQueues(t.ctx, t)
	if err != nil {
		return err
	}
	var jobs, descriptions, inputs, claims []row
	for _, e := range entries {
		if !slices.ContainsFunc(queues, func(q Queue) bool { return q.Name == e.Queue }) {
			e.faultf(0, "the queue %q has just been removed", e.Queue)
		}
		if !e.isNew() {
			continue
		}
		t.lastJob++
		e.ID, e.State = t.lastJob, cmp.Or(e.start, state)
		jobs = append(jobs, row{e.ID, e.Name, e.Queue, e.production, e.owner, e.project, e.host, e.top, e.priority, e.cpus, e.memory, e.State, t.now, t.now})
		descriptions = append(descriptions, row{e.ID, e.digest, sql.NullString{String: e.ownName, Valid: e.ownName != ""}, e.body})
		for n, f := range e.inputs {
			inputs = append(inputs, row{e.ID, n, f.Store, f.Path})
		}
		for _, o := range e.outputs {
			claims = append(claims, row{o.key, e.ID})
		}
		t.changes = append(t.changes, row{e.ID, job.Created, 0, t.now})
		if e.State != job.Created {
			t.changes = append(t.changes, row{e.ID, e.State, 0, t.now})
		}
		if e.State == job.Queued {
			t.news = append(t.news, e.ID)
		}
	}
	err = t.insertAll(
		batch{`INSERT INTO jobs (id, name, queue, production, owner, project, host, top, priority, cpus, memory, state, created_at, changed_at)`, jobs},
		batch{`INSERT INTO descriptions (job_id, digest, own_name, body)`, descriptions},
		batch{`INSERT INTO inputs (job_id, n, store, path)`, inputs},
		batch{`REPLACE INTO claims (file_key, job_id)`, claims},
	)
	if err != nil {
		return err
	}
	return t.exec(`UPDATE installation SET last_job = ?`, t.lastJob)
}
