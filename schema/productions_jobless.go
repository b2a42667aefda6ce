package schema

import (
	"crs/internal/job"
)

// joblessRows is the rows that one row of the jobless_rows table stands for.
type joblessRows struct {
	production string
	state      job.State
}

// withoutJob is a row's state once its job has gone.
func withoutJob(s job.State) job.State {
	if s == job.Done || s == job.Recorded {
		return s
	}
	return job.Destroyed
}

func (t *tx) countJobless(gains map[joblessRows]int) error {
	var rows []row
	for g, n := range gains {
		if n != 0 {
			rows = append(rows, row{g.production, g.state, n})
		}
	}
	return t.add(`jobless_rows (production, state, n)`, rows...)
}

// leaveRows has the rows of jobs that are about to go remember how those ended.
func (t *tx) leaveRows(jobs []Job) error {
	var done, undone []job.ID
	gains := map[joblessRows]int{}
	for _, j := range jobs {
		if j.Production == "" {
			continue
		}
		if gains[joblessRows{j.Production, withoutJob(j.State)}]++; j.State == job.Done {
			done = append(done, j.ID)
		} else {
			undone = append(undone, j.ID)
		}
	}
	_, err := execIn(t, `UPDATE production_rows SET last_state = 'DONE', left_at = (SELECT changed_at FROM jobs WHERE id = job_id) WHERE job_id IN (...)`, done)
	if err != nil {
		return err
	}
	if _, err := execIn(t, `UPDATE production_rows SET left_at = ? WHERE job_id IN (...)`, undone, t.now); err != nil {
		return err
	}
	return t.countJobless(gains)
}

// dropRows destroys the jobs of rows that the caller is about to delete or replace, and stops counting the rows.
func (t *tx) dropRows(production string, rows []ProductionRow) error {
	gains, ids := map[joblessRows]int{}, JobsOf(rows)
	for _, r := range rows {
		gains[joblessRows{production, withoutJob(r.State)}]--
	}
	t.news = append(t.news, ids...)
	if err := t.destroyIDs(ids); err != nil {
		return err
	}
	return t.countJobless(gains)
}
