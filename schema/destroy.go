package schema

import "crs/internal/job"

// Destroying a job takes it out of the jobs table, through which every reader goes.
// Its other rows cost three times as much to delete, and are left for Prune.

// jobTables have rows that go after their job has.
var jobTables = []string{"descriptions", "inputs", "file_results", "attempts", "acceptances"}

// destroyIDs destroys those of the jobs that exist.
func (t *tx) destroyIDs(ids []job.ID) error {
	jobs, err := loadJobs(t.ctx, t, ids)
	if err != nil {
		return err
	}
	return t.destroy(jobs)
}

// destroy takes jobs as they stand in the table.
func (t *tx) destroy(jobs []Job) error {
	departed := make([]row, len(jobs))
	for i := range jobs {
		departed[i] = row{jobs[i].ID, jobs[i].State, t.now}
		t.counts[groupOf(&jobs[i])]--
	}
	if err := t.insert(`INSERT INTO departures (job_id, state, departed_at)`, departed); err != nil {
		return err
	}
	if err := t.leaveRows(jobs); err != nil {
		return err
	}
	_, err := execIn(t, `DELETE FROM jobs WHERE id IN (...)`, IDsOf(jobs))
	return err
}

// tidy deletes what is left of jobs that have gone.
func (t *tx) tidy(gone []job.ID) error {
	if err := t.dropClaims(gone); err != nil {
		return err
	}
	for _, table := range jobTables {
		if _, err := execIn(t, `DELETE FROM `+table+` WHERE job_id IN (...)`, gone); err != nil {
			return err
		}
	}
	if _, err := execIn(t, `UPDATE departures SET tidy = TRUE WHERE job_id IN (...)`, gone); err != nil {
		return err
	}
	return t.forgetHistories(gone)
}

func (t *tx) dropClaims(gone []job.ID) error {
	bodies, err := selectIn[[]byte](t.ctx, t, `SELECT body FROM descriptions WHERE job_id IN (...)`, gone)
	if err != nil || len(bodies) == 0 {
		return err
	}
	var outputs []key
	for _, body := range bodies {
		if d, err := decode(body); err == nil { // a damaged one may be why its job was destroyed
			for _, f := range d.Outputs {
				outputs = append(outputs, key(f.Key()))
			}
		}
	}
	// A claim on a file in the ledger still keeps other jobs' stdout off it.
	_, err = execIn(t, `DELETE FROM claims WHERE job_id `+among(gone)+`
		AND NOT EXISTS (SELECT 1 FROM ledger WHERE ledger.file_key = claims.file_key) AND file_key IN (...)`, outputs)
	return err
}
