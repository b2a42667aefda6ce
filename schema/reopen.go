package schema

import (
	"maps"
	"slices"

	"crs/internal/job"
)

// reopen does what follows from moved jobs being no longer DONE.
func (t *tx) reopen() error {
	var ids []job.ID
	for _, e := range t.touched {
		if e.was.State == job.Done && e.now.State != job.Done {
			ids = append(ids, e.now.ID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	if _, err := execIn(t, `DELETE FROM acceptances WHERE job_id IN (...)`, ids); err != nil {
		return err
	}
	descriptions, err := describe(t.ctx, t, ids)
	if err != nil {
		return err
	}
	var files []place
	writers := map[key]job.ID{}
	for id, d := range descriptions {
		for n, f := range d.Outputs {
			if !f.InWorkDir() {
				p := placeOf(n, f)
				files, writers[p.key] = append(files, p), max(writers[p.key], id)
			}
		}
	}
	if err := t.reclaim(writers); err != nil {
		return err
	}
	return t.alertReaders(files)
}

// reclaim gives jobs back the claims that others took while they were DONE, unless those others are unfinished.
func (t *tx) reclaim(writers map[key]job.ID) error {
	claimants, err := selectIn[Upstream](t.ctx, t,
		`SELECT file_key, id, state FROM claims CROSS JOIN jobs ON id = job_id WHERE file_key IN (...)`, slices.Collect(maps.Keys(writers)))
	if err != nil {
		return err
	}
	for _, c := range claimants {
		if c.ID == writers[c.Key] || c.State != job.Done {
			delete(writers, c.Key)
		}
	}
	var rows []row
	for k, id := range writers {
		rows = append(rows, row{k, id})
	}
	return t.insert(`REPLACE INTO claims (file_key, job_id)`, rows)
}
