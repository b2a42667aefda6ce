package schema

import (
	"context"
	"slices"

	"crs/internal/job"
	"crs/jobfile"
)

const insertLedger = `REPLACE INTO ledger (file_key, store, path, size, adler32, work, job_id, written_at, real_path)`

// ledgerRows lists what an attempt left in the stores. That includes a UNIX
// output of a failed attempt, which the next one must be free to replace.
// The unproven outputs are entered as no work's, so that none may replace them.
func ledgerRows(o Outcome, now Time, unproven ...int) (rows []row) {
	work := key(o.Description.Work())
	for n, f := range o.Description.Outputs {
		if sum, archived := o.Partials[n]; archived {
			p := f.Partial()
			rows = append(rows, row{key(p.Key()), p.Store, p.Path, sum.Size, clip(sum.Adler32, 8), work, o.Job, now, realPath(o, n, p)})
		}
		if n >= len(o.Outputs) || f.InWorkDir() {
			continue
		}
		if r := o.Outputs[n]; r.State == job.FileDone || r.Sum != (job.Sum{}) {
			owner := work
			if slices.Contains(unproven, n) {
				owner = key{}
			}
			rows = append(rows, row{key(f.Key()), f.Store, f.Path, r.Sum.Size, clip(r.Sum.Adler32, 8), owner, o.Job, now, realPath(o, n, f)})
		}
	}
	return rows
}

// OwnOutputs returns what the same work has written before at the outputs of
// attempts, by job and number of output.
func (db *DB) OwnOutputs(ctx context.Context, attempts []OpenAttempt) (map[job.ID]map[int]job.Sum, error) {
	return db.OwnAt(ctx, attempts, func(f jobfile.File) jobfile.File { return f })
}

// OwnAt is OwnOutputs for places that follow from the outputs.
func (db *DB) OwnAt(ctx context.Context, attempts []OpenAttempt, at func(jobfile.File) jobfile.File) (map[job.ID]map[int]job.Sum, error) {
	type place struct {
		attempt OpenAttempt
		n       int
	}
	places := map[key]place{}
	var keys []key
	for _, a := range attempts {
		for n, f := range a.Description.Outputs {
			k := key(at(f).Key())
			places[k], keys = place{a, n}, append(keys, k)
		}
	}
	written, err := selectIn[struct {
		Key     key    `db:"file_key"`
		Work    key    `db:"work"`
		Size    int64  `db:"size"`
		Adler32 string `db:"adler32"`
	}](ctx, db.sql, `SELECT file_key, work, size, adler32 FROM ledger WHERE file_key IN (...)`, keys)

	own := map[job.ID]map[int]job.Sum{}
	for _, w := range written {
		p := places[w.Key]
		if w.Work != key(p.attempt.Description.Work()) {
			continue
		}
		if own[p.attempt.Job] == nil {
			own[p.attempt.Job] = map[int]job.Sum{}
		}
		own[p.attempt.Job][p.n] = job.Sum{Size: w.Size, Adler32: w.Adler32}
	}
	return own, err
}
