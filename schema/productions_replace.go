package schema

import (
	"errors"
	"maps"
	"slices"

	"crs/internal/job"
)

// releaseRows destroys the jobs that are to be replaced, and returns what they were.
func (t *tx) releaseRows(production string, rows []*RowEntry) (map[job.ID]described, error) {
	var old []ProductionRow
	for _, r := range rows {
		if r.Was != nil {
			old = append(old, *r.Was)
		}
	}
	replaced, err := readDescriptions(t.ctx, t, JobsOf(old))
	if err != nil {
		return nil, err
	}
	return replaced, t.dropRows(production, old)
}

// inheritFiles makes what rows' earlier jobs wrote, or had inherited, their new jobs' own, to replace or delete.
func (t *tx) inheritFiles(rows []*RowEntry) error {
	heirs := map[job.ID]*RowEntry{}
	for _, r := range rows {
		if r.Was != nil && r.start != job.Recorded {
			heirs[r.Was.Job] = r
		}
	}
	writers, err := selectIn[job.ID](t.ctx, t, `SELECT DISTINCT job_id FROM ledger WHERE job_id IN (...)`, slices.Sorted(maps.Keys(heirs)))
	if err != nil {
		return err
	}
	for _, was := range writers {
		r := heirs[was]
		_, err := execIn(t, `UPDATE ledger SET work = ?, job_id = ? WHERE job_id = ? AND file_key IN (...)`,
			keysOf(r.description.Outputs), key(r.description.Work()), r.ID, was)
		if err != nil {
			return err
		}
	}
	return nil
}

// inheritAmendments keeps what a person has changed in a row's job, such as a move to a paused queue, for its new one.
func (t *tx) inheritAmendments(rows []*RowEntry, replaced map[job.ID]described) error {
	heirs := map[Amendment][]job.ID{}
	for _, r := range rows {
		if r.Was != nil && r.Was.Present && r.start != job.Recorded && replaced[r.Was.Job].inserted != nil {
			a := replaced[r.Was.Job].bequest(r.description)
			heirs[a] = append(heirs[a], r.ID)
		}
	}
	delete(heirs, Amendment{})
	for a, ids := range heirs {
		if _, err := t.queue(a.Queue); errors.Is(err, errNoQueue) {
			a.Queue = "" // that of a DONE job may have been removed
		} else if err != nil {
			return err
		}
		jobs, err := loadJobs(t.ctx, t, ids)
		if err != nil {
			return err
		}
		if err := t.amend(jobs, a); err != nil {
			return err
		}
	}
	return nil
}
