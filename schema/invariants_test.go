package schema_test

import (
	"database/sql"
	"fmt"
	"net/url"
	"testing"

	"crs/internal/job"
	"crs/jobfile"
	"crs/schema"
)

func (r rig) raw() *sql.DB {
	driver, source := "mysql", r.dsn
	if r.dsn == "" {
		driver, source = "sqlite", (&url.URL{Scheme: "file", Path: r.file}).String()
	}
	raw, err := sql.Open(driver, source)
	r.must(err)
	r.Cleanup(func() { r.must(raw.Close()) })
	return raw
}

// damage runs statements behind the schema's back.
func (r rig) damage(statements ...string) {
	r.Helper()
	raw := r.raw()
	for _, s := range statements {
		_, err := raw.ExecContext(r.Context(), s)
		r.must(err)
	}
}

func (r rig) rowsIn(tables ...string) []int {
	raw, rows := r.raw(), make([]int, len(tables))
	for i, table := range tables {
		r.must(raw.QueryRowContext(r.Context(), `SELECT COUNT(*) FROM `+table).Scan(&rows[i]))
	}
	return rows
}

func (r rig) breaches() (found []string) {
	breaches, err := r.Breaches(r.Context())
	r.must(err)
	for _, b := range breaches {
		found = append(found, b.Kind+": "+b.Subject+";")
	}
	return found
}

func TestBreachesAndOrphans(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		for n := range 8 {
			r.insert(reco(fmt.Sprint("é", n)))
		}
		_, err := r.lead().Begin(r.Context(), []job.ID{1, 2, 8})
		r.must(err)
		equal(r, r.breaches(), "[]")
		r.damage(
			`DELETE FROM open_attempts WHERE job_id = 1`,
			`UPDATE jobs SET attempt = 0, state = 'KILLED' WHERE id = 2`,
			`UPDATE jobs SET state = 'LOST' WHERE id = 3`,
			`UPDATE jobs SET queue = 'gone' WHERE id = 4`,
			`DELETE FROM descriptions WHERE job_id = 5`,
			`UPDATE descriptions SET body = '{' WHERE job_id = 6`,
			`DELETE FROM jobs WHERE id = 7`,
			`INSERT INTO callbacks (id, body) VALUES (1, '{}'), (2, '{')`,
		)
		equal(r, r.breaches(), "[no_attempt: job 1; attempt_ahead: job 2; unknown_state: job 3; no_queue: job 4; "+
			"no_description: job 5; no_description: job 6; bad_callback: callback 2;]")
		tickets, err := r.Tickets(r.Context())
		r.must(err)
		equal(r, tickets, "[{2 1  false} {8 1  true}]")

		for _, want := range []string{"[7]", "[]"} {
			orphans, err := r.Orphans(r.Context())
			r.must(err)
			equal(r, orphans, want)
			r.must(r.RemoveOrphan(r.Context(), 7))
			r.must(r.RemoveOrphan(r.Context(), 8))
		}
		equal(r, r.detail(8).State, "SUBMITTED")
	})
}

func TestAmendAndAccept(t *testing.T) {
	onEachDatabase(t, func(r rig) {
		r.insert(reco("a", named("a")), reco("b"), reco("c"))
		r.damage(`UPDATE jobs SET more_memory = 99 WHERE id = 1`)
		a := schema.Amendment{Queue: "high", Resources: jobfile.Resources{Memory: 8 << 30}}
		r.must(r.Amend(r.Context(), only(1), a, func(_, _ []schema.Job) {}))
		d := r.detail(1)
		equal(r, fmt.Sprintln(d.Queue, d.CPUs, d.Memory, d.MoreMemory, d.Description.Queue, d.Description.Resources.Memory),
			"high 1 8589934592 0 high 8589934592\n")
		equal(r, r.check(reco("a", named("a")))[0].ID, "1")

		// Job 3 runs again between the look at its outputs and the commit.
		r.move(job.Killed, 2, 3)
		found := []job.FileResult{{State: job.FileDone, Sum: job.Sum{Size: 5, Adler32: "0000abcd"}}}
		verified := []schema.Verified{{Detail: r.detail(2), Found: found}, {Detail: r.detail(3), Found: found}}
		r.must(r.Retry(r.Context(), only(3), schema.Amendment{}, func(_, _ []schema.Job) {}))
		_, err := r.lead().Begin(r.Context(), []job.ID{3})
		r.must(err)
		r.move(job.Killed, 3)
		equal(r, r.move(job.Done, 2), "0")
		_, err = r.Accept(r.Context(), verified, "night shift")
		r.must(err)
		equal(r, r.history(3), "[CREATED QUEUED KILLED CREATED QUEUED SUBMITTED KILLED]")
		equal(r, r.detail(2).Accepted.By, "night shift")
		var ledger []string
		for page, err := range r.Ledger(r.Context()) {
			r.must(err)
			for _, w := range page {
				ledger = append(ledger, fmt.Sprint(w.Path, w.Sum, w.Job, w.Final))
			}
		}
		equal(r, ledger, "[/reco/b{5 0000abcd} 2 true]")
	})
}
