package submitd

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"crs/internal/job"
	"crs/internal/spool"
	"crs/jobfile"
)

// audit follows the tables through a connection of its own, and holds each change against what has really happened.
type audit struct {
	w          *world
	sql        *sqlx.DB
	version    int // SQLite's count of commits, as last seen
	lastChange int
	jobs       []*simJob // all that were ever accepted; ids count from 1
	callbacks  []string  // the lines that are owed
}

type simJob struct {
	id          job.ID
	description *jobfile.Job
	state       job.State
	attempt     int
	admitted    int  // the step at which it last became STAGING
	accepted    bool // as DONE, by a person
	gone        bool // destroyed, or removed by itself
}

type jobRow struct {
	Change  int       `db:"change"`
	ID      job.ID    `db:"job_id"`
	State   job.State `db:"state"`
	Attempt int       `db:"attempt"`
}

func newAudit(w *world) *audit {
	a := &audit{w: w, sql: get(sqlx.Open("sqlite", w.cfg.Home.Database())).or(w.t)}
	w.t.Cleanup(func() { must(w.t, a.sql.Close()) })
	return a
}

func query[T any](a *audit, statement string, args ...any) (rows []T) {
	must(a.w.t, a.sql.Select(&rows, statement, args...))
	return rows
}

func (a *audit) job(id job.ID) *simJob { return a.jobs[id-1] }

// check takes in what has been committed. Every step that may write ends with it.
func (a *audit) check() {
	version := query[int](a, `PRAGMA data_version`)[0]
	if version == a.version {
		return
	}
	a.version = version
	for _, c := range query[jobRow](a, `
		WITH RECURSIVE bits(bit) AS (SELECT 0 UNION ALL SELECT bit + 1 FROM bits WHERE bit < 63)
		SELECT id AS change, block * 64 + bit AS job_id, state, attempt FROM changes JOIN bits ON (members >> bit) & 1 AND amended = ''
		WHERE id > ? ORDER BY id, bit`, a.lastChange) {
		a.lastChange = c.Change
		a.checkChange(a.job(c.ID), c.State, c.Attempt)
	}
	rows := query[jobRow](a, `SELECT id AS job_id, state, attempt FROM jobs`)
	for _, j := range a.jobs {
		if j.gone || slices.Contains(rows, jobRow{ID: j.id, State: j.state, Attempt: j.attempt}) {
			continue
		}
		last := query[job.State](a, `SELECT state FROM departures WHERE job_id = ?`, j.id)
		a.w.require(j.description.AutoRemove && slices.Equal(last, []job.State{job.Done}), "job %d is lost, or has left %s without a record", j.id, j.state)
		if j.gone = true; j.state != job.Done {
			a.checkChange(j, job.Done, j.attempt)
		}
	}
}

// leftOver names something that has yet to end or be tidied, if there is anything.
func (a *audit) leftOver() string {
	w := a.w
	for _, j := range a.jobs {
		if !j.gone && j.state != job.Created && !j.state.In(job.Ended) {
			return fmt.Sprintf("job %d is still %s", j.id, j.state)
		}
	}
	if len(w.farm.queue) > 0 {
		return fmt.Sprintf("the farm still has %v", w.farm.queue[0].Report)
	}
	for _, r := range w.tape.requests {
		if !r.writtenOff {
			return fmt.Sprintf("the tape system still has the request %v", r.Request)
		}
	}
	for _, table := range []string{"open_attempts", "stage_requests", "callbacks", "inbox"} {
		if query[int](a, `SELECT COUNT(*) FROM `+table)[0] > 0 {
			return table + " still has rows"
		}
	}
	if folders := get(spool.Spool(w.cfg.Home.Spool()).Attempts()).or(w.t); len(folders) > 0 {
		return fmt.Sprintf("the spool still has %v", folders)
	}
	return ""
}

func (a *audit) checkCallbacks() {
	ran, _ := os.ReadFile(filepath.Join(string(a.w.cfg.Home), callbackFile)) // there is none if none ran
	for _, line := range a.callbacks {
		a.w.require(strings.Contains(string(ran), line), "no callback ran for %s", line)
	}
}
