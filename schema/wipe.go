package schema

import (
	"context"
	"slices"

	"crs/internal/job"
	"crs/jobfile"
)

// Product is a file that the ledger records as a job's.
type Product struct {
	Written
	// Place is the key of the output as the job's description names it.
	Place jobfile.Digest
}

// IsAt reports whether a job's input or output is this file.
func (p Product) IsAt(f jobfile.File) bool { return f.Key() == p.Place }

// Products returns, by job, what the ledger records as written by it, under
// whichever description, or at its outputs by a job that did the same work.
func (db *DB) Products(ctx context.Context, details []*Detail) (map[job.ID][]Product, error) {
	var ids []job.ID
	var places []key
	owners, works := map[key]job.ID{}, map[job.ID]key{}
	for _, d := range details {
		ids, works[d.ID] = append(ids, d.ID), key(d.Description.Work())
		for _, f := range d.Description.Outputs {
			k := key(f.Key())
			places, owners[k] = append(places, k), d.ID
		}
	}
	own, err := selectIn[ledgerRow](ctx, db.sql, selectLedger+` WHERE job_id IN (...) ORDER BY path`, ids)
	if err != nil {
		return nil, err
	}
	products := map[job.ID][]Product{}
	for _, r := range own {
		products[r.Job] = append(products[r.Job], Product{r.written(), jobfile.Digest(r.Key)})
	}
	inherited, err := selectIn[ledgerRow](ctx, db.sql, selectLedger+` WHERE file_key IN (...)`, places)
	for _, r := range inherited {
		if id := owners[r.Key]; r.Work == works[id] && !slices.Contains(ids, r.Job) {
			products[id] = append(products[id], Product{r.written(), jobfile.Digest(r.Key)})
		}
	}
	return products, err
}

// RestsAfter reports whether a job is ONHOLD, with this attempt as its last and out of the farm.
func (db *DB) RestsAfter(ctx context.Context, a job.Attempt) (rests bool, err error) {
	err = db.sql.GetContext(ctx, &rests, `
		SELECT EXISTS (SELECT 1 FROM jobs WHERE id = ? AND attempt = ? AND state = ?
			AND NOT EXISTS (SELECT 1 FROM open_attempts WHERE job_id = id))`, a.Job, a.N, job.OnHold)
	return rests, err
}

// Wiped is what became of a job's files.
type Wiped struct {
	job.Attempt           // its last when they were deleted
	Gone        []Product // no longer in their stores
	Whole       bool      // none was kept
}

// RecordWipes takes files out of the ledger, and clears what their jobs' attempts had come to. A job whose
// files all went is queued if again is set, and counts as having served the request, unless that is zero.
// It returns those jobs, passing over any that has been started since.
func (db *DB) RecordWipes(ctx context.Context, wipes []Wiped, again bool, request jobfile.Digest) (finished []job.ID, _ error) {
	ids := make([]job.ID, len(wipes))
	for i, w := range wipes {
		ids[i] = w.Job
	}
	err := db.write(ctx, func(t *tx) error {
		jobs, err := t.load(ids)
		if err != nil {
			return err
		}
		var gone []key
		var cleared []job.ID
		var served []row
		for _, w := range wipes {
			j := jobs[w.Job]
			if j != nil && j.Attempt != w.N {
				continue // The ledger may have its new files by now.
			}
			for _, p := range w.Gone {
				gone = append(gone, key(p.Place))
			}
			if j == nil || j.State != job.OnHold {
				continue
			}
			t.touch(j)
			j.Tally, j.Machine, j.Failure = Tally{}, "", Failure{}
			if cleared = append(cleared, j.ID); !w.Whole {
				continue
			}
			if finished = append(finished, j.ID); again {
				t.move(j, job.Queued, t.now)
			}
			if request != (jobfile.Digest{}) {
				served = append(served, row{j.ID, key(request)})
			}
		}
		t.news = cleared
		if _, err := execIn(t, `DELETE FROM ledger WHERE file_key IN (...)`, gone); err != nil {
			return err
		}
		for _, statement := range []string{`DELETE FROM file_results`, `DELETE FROM acceptances`, `UPDATE inputs SET located_at = 0`} {
			if _, err := execIn(t, statement+` WHERE job_id IN (...)`, cleared); err != nil {
				return err
			}
		}
		return t.insert(`REPLACE INTO wipes (job_id, request)`, served)
	})
	if err != nil {
		return nil, err
	}
	return finished, nil
}

// Unserved returns those of the rows for which RecordWipes has not recorded a request.
func (db *DB) Unserved(ctx context.Context, page []ProductionRow, request jobfile.Digest) ([]ProductionRow, error) {
	rows, err := selectIn[struct {
		Job     job.ID `db:"job_id"`
		Request key    `db:"request"`
	}](ctx, db.sql, `SELECT job_id, request FROM wipes WHERE job_id IN (...)`, JobsOf(page))
	served := map[job.ID]bool{}
	for _, r := range rows {
		served[r.Job] = served[r.Job] || r.Request == key(request)
	}
	return slices.DeleteFunc(slices.Clone(page), func(r ProductionRow) bool { return served[r.Job] }), err
}
