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
// whichever description, or, if it has run, at its outputs by a job that did the same work.
func (db *DB) Products(ctx context.Context, details []*Detail) (map[job.ID][]Product, error) {
	var ids []job.ID
	var places []key
	owners, works := map[key]job.ID{}, map[job.ID]key{}
	for _, d := range details {
		ids, works[d.ID] = append(ids, d.ID), key(d.Description.Work())
		if d.Attempt == 0 {
			continue
		}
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

// Namesakes returns, by production, the DONE rows that have one of a page of ids in productions other than this one.
func (db *DB) Namesakes(ctx context.Context, production string, ids []string) (map[string][]ProductionRow, error) {
	var others []string
	if err := db.sql.SelectContext(ctx, &others, `SELECT name FROM productions WHERE name <> ?`, production); err != nil {
		return nil, err
	}
	// Asked about all at once, the server reads every row of each.
	found := map[string][]ProductionRow{}
	for _, name := range others {
		rows, err := findRows(ctx, db.sql, name, ids)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			if rows[id].State == job.Done {
				found[name] = append(found[name], rows[id])
			}
		}
	}
	return found, nil
}

// RestsAfter reports whether a job is ONHOLD, with this attempt as its last and out of the farm.
func (db *DB) RestsAfter(ctx context.Context, a job.Attempt) (rests bool, err error) {
	err = db.sql.GetContext(ctx, &rests, `
		SELECT EXISTS (SELECT 1 FROM jobs WHERE id = ? AND attempt = ? AND state = ?
			AND NOT EXISTS (SELECT 1 FROM open_attempts WHERE job_id = id))`, a.Job, a.N, job.OnHold)
	return rests, err
}

// Wiped lists the files of a job that are no longer in their stores.
type Wiped struct {
	job.Attempt // its last when they were deleted
	Gone        []Product
}

// RecordWipes takes files out of the ledger, and clears what the attempts of their jobs,
// which are ONHOLD, had come to. It passes over a job that has been started since.
func (db *DB) RecordWipes(ctx context.Context, wipes []Wiped) error {
	ids := make([]job.ID, len(wipes))
	for i, w := range wipes {
		ids[i] = w.Job
	}
	return db.write(ctx, func(t *tx) error {
		jobs, err := t.load(ids)
		if err != nil {
			return err
		}
		var gone []key
		for _, w := range wipes {
			j := jobs[w.Job]
			if j != nil && j.Attempt != w.N {
				continue // The ledger may have its new files by now.
			}
			for _, p := range w.Gone {
				gone = append(gone, key(p.Place))
			}
			if j != nil && j.State == job.OnHold {
				t.touch(j)
				j.Tally, j.Machine, j.Failure, j.resetAt = Tally{}, "", Failure{}, t.now.stored()
				t.news, t.afresh = append(t.news, j.ID), append(t.afresh, j.ID)
			}
		}
		_, err = execIn(t, `DELETE FROM ledger WHERE file_key IN (...)`, gone)
		return err
	})
}

// RecordServed remembers that a request, unless it is zero, has been carried out for rows of a production.
func (db *DB) RecordServed(ctx context.Context, production string, ids []string, request jobfile.Digest) error {
	if request == (jobfile.Digest{}) {
		return nil
	}
	for page := range slices.Chunk(ids, pageSize) {
		rows := make([]row, len(page))
		for i, id := range page {
			rows[i] = row{production, id, key(request)}
		}
		if err := db.write(ctx, func(t *tx) error { return t.insert(`REPLACE INTO wipes (production, row_id, request)`, rows) }); err != nil {
			return err
		}
	}
	return nil
}

// Unserved returns those of a page of rows for which RecordServed has not recorded a request.
func (db *DB) Unserved(ctx context.Context, production string, page []ProductionRow, request jobfile.Digest) ([]ProductionRow, error) {
	ids := make([]string, len(page))
	for i, r := range page {
		ids[i] = r.ID
	}
	var found []string
	query, args := withList(`SELECT row_id FROM wipes WHERE production = ? AND request = ? AND row_id IN (...)`, row{production, key(request)}, ids)
	err := db.sql.SelectContext(ctx, &found, query, args...)
	slices.Sort(found)
	return slices.DeleteFunc(slices.Clone(page), func(r ProductionRow) bool {
		_, served := slices.BinarySearch(found, r.ID)
		return served
	}), err
}
