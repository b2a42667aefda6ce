package schema

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"crs/internal/job"
	"crs/jobfile"
)

// OpenAttempt is an attempt that the farm may have.
type OpenAttempt struct {
	job.Attempt
	Name        string
	Ticket      string // empty until the farm is known to have it
	BeganAt     Time
	Description *jobfile.Job // with the memory and time that this attempt gets
}

type openAttemptRow struct {
	Job     job.ID `db:"job_id"`
	N       int    `db:"n"`
	Name    string `db:"name"`
	Ticket  string `db:"ticket"`
	BeganAt Time   `db:"began_at"`
	Body    []byte `db:"body"`
}

func decodeAttempts(rows []openAttemptRow) ([]OpenAttempt, error) {
	attempts := make([]OpenAttempt, len(rows))
	for i, r := range rows {
		description, err := decode(r.Body)
		if err != nil {
			return nil, err
		}
		attempts[i] = OpenAttempt{job.Attempt{Job: r.Job, N: r.N}, r.Name, r.Ticket, r.BeganAt, description}
	}
	return attempts, nil
}

// OpenAttempts returns all open attempts, and how far the farm's events have been read.
func (l *Leader) OpenAttempts(ctx context.Context) (attempts []OpenAttempt, cursor string, err error) {
	if err := l.sql.GetContext(ctx, &cursor, `SELECT farm_cursor FROM installation`); err != nil {
		return nil, "", err
	}
	var rows []openAttemptRow
	if err := l.sql.SelectContext(ctx, &rows, `SELECT * FROM open_attempts ORDER BY job_id`); err != nil {
		return nil, "", err
	}
	attempts, err = decodeAttempts(rows)
	return attempts, cursor, err
}

// Begin makes jobs SUBMITTED and opens an attempt for each, passing over any
// that are no longer waiting. It fails if one has an attempt open already.
func (l *Leader) Begin(ctx context.Context, ids []job.ID) (begun []OpenAttempt, _ error) {
	err := l.withJobs(ctx, ids, func(t *tx, jobs []*Job) error {
		jobs = slices.DeleteFunc(jobs, func(j *Job) bool { return !t.move(j, job.Submitted, t.now) })
		descriptions, err := describe(ctx, t, pointerIDs(jobs))
		if err != nil {
			return err
		}
		var rows []row
		for _, j := range jobs {
			d := descriptions[j.ID]
			if d == nil {
				continue // One damaged job must not stop the rest; crsctl check names it.
			}
			asked := &d.Resources
			asked.Memory, asked.TimeLimit = max(asked.Memory, j.MoreMemory), max(asked.TimeLimit, j.MoreTime)
			body, err := json.Marshal(d)
			if err != nil {
				return err
			}
			rows = append(rows, row{j.ID, j.Attempt, j.Name, "", t.now, string(body)})
			begun = append(begun, OpenAttempt{job.Attempt{Job: j.ID, N: j.Attempt}, j.Name, "", t.now, d})
		}
		return t.insert(`INSERT INTO open_attempts (job_id, n, name, ticket, began_at, body)`, rows)
	})
	if err != nil {
		return nil, err
	}
	return begun, nil
}

// SetTickets records that the farm has attempts. Only then may they start.
func (l *Leader) SetTickets(ctx context.Context, tickets map[job.ID]string) error {
	return l.write(ctx, func(t *tx) error {
		const perStatement = 100 // each row is compared with every case
		for ids := range slices.Chunk(slices.Sorted(maps.Keys(tickets)), perStatement) {
			var cases row
			for _, id := range ids {
				cases = append(cases, id, tickets[id])
			}
			update := `UPDATE open_attempts SET ticket = CASE job_id` + strings.Repeat(` WHEN ? THEN ?`, len(ids)) + ` END WHERE job_id IN (...)`
			if _, err := execIn(t, update, ids, cases...); err != nil {
				return err
			}
		}
		return nil
	})
}

// Interrupt moves a job to HELD, RETRY or ERROR while its attempt is still in the farm. The attempt stays open.
func (l *Leader) Interrupt(ctx context.Context, verdicts map[job.Attempt]Verdict) error {
	var ids []job.ID
	for a := range verdicts {
		ids = append(ids, a.Job)
	}
	return l.withJobs(ctx, ids, func(t *tx, jobs []*Job) error {
		var judged []*Job
		for _, j := range jobs {
			if v, current := verdicts[job.Attempt{Job: j.ID, N: j.Attempt}]; current && t.pronounce(j, v) {
				judged = append(judged, j)
			}
		}
		descriptions, err := describe(ctx, t, pointerIDs(judged))
		if err != nil {
			return err
		}
		return t.conclude(judged, descriptions)
	})
}

// Verdict is what becomes of a job because of its attempt.
type Verdict struct {
	State   job.State
	Failure job.Failure
	Machine string // empty where unknown
	Tally   Tally  // the job's, with this attempt counted
}

func (t *tx) pronounce(j *Job, v Verdict) bool {
	overtakesKill := j.State == job.Killed && v.State == job.Archived
	if !j.State.In(job.InFarm) && !overtakesKill || !t.move(j, v.State, t.now) {
		return false
	}
	j.Failure, j.Tally = Failure(v.Failure), v.Tally
	j.Machine = cmp.Or(j.Machine, v.Machine) // the runner's name for it, rather than the farm's
	return true
}

// RecentJobTime returns how long the successful attempts of the newest jobs were in the farm on average, and how many it saw.
func (db *DB) RecentJobTime(ctx context.Context) (mean time.Duration, attempts int, err error) {
	var ms float64
	err = db.sql.QueryRowContext(ctx, `
		SELECT COALESCE(AVG(ended_at - began_at), 0), COUNT(*)
		FROM (SELECT began_at, ended_at FROM attempts
			WHERE state = ? AND (SELECT id FROM jobs WHERE id = job_id) IS NOT NULL -- a join would read the whole backlog first
			ORDER BY job_id DESC LIMIT ?) AS recent`,
		job.Done, pageSize).Scan(&ms, &attempts)
	return time.Duration(ms) * time.Millisecond, attempts, err
}

// FirstFailures returns when jobs first failed in one way since their last reset. It leaves out those that have not.
func (db *DB) FirstFailures(ctx context.Context, kind job.Kind, ids []job.ID) (map[job.ID]time.Time, error) {
	rows, err := selectIn[Attempt](ctx, db.sql, `
		SELECT job_id, MIN(ended_at) AS ended_at FROM attempts a JOIN jobs ON id = job_id
		WHERE a.error_kind = ? AND began_at >= reset_at AND job_id IN (...) GROUP BY job_id`, ids, kind)
	first := map[job.ID]time.Time{}
	for _, r := range rows {
		first[r.JobID] = r.EndedAt.Time
	}
	return first, err
}

// Progress records what runners have told logserver. A report is ignored if
// it is late, repeated, or not from the job's current attempt.
func (db *DB) Progress(ctx context.Context, reports []job.Progress) error {
	ids := make([]job.ID, len(reports))
	for i, r := range reports {
		ids[i] = r.Attempt.Job
	}
	return db.write(ctx, func(t *tx) error {
		jobs, err := t.load(ids)
		for _, r := range reports {
			if j := jobs[r.Attempt.Job]; j != nil && t.progress(j, r) && r.State == job.Running {
				t.news = append(t.news, j.ID) // its inputs may leave the stage window
			}
		}
		return err
	})
}

func (t *tx) progress(j *Job, r job.Progress) bool {
	live := r.State.In(job.InFarm) && r.State != job.Submitted
	if !live || j.Attempt != r.Attempt.N || !t.move(j, r.State, Time{r.At}) {
		return false
	}
	j.Machine = r.Machine
	return true
}
