package schema

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"crs/internal/job"
)

// Leader is the database as the one submitd uses it. Its writes fail once another has taken the lead.
type Leader struct {
	*DB
	lock  lock
	epoch int64
}

// ErrLed means that another submitd serves this database.
var ErrLed = errors.New("another submitd is serving this database, perhaps on another machine")

// Lead makes the caller the database's one submitd.
func (db *DB) Lead(ctx context.Context) (*Leader, error) {
	// The server takes a moment to notice that a killed submitd has gone.
	lock, err := db.waitForLock(ctx, "submitd", time.Second)
	if errors.Is(err, errLocked) {
		return nil, ErrLed
	} else if err != nil {
		return nil, err
	}
	l := &Leader{DB: db, lock: lock}
	err = db.write(ctx, func(t *tx) error {
		l.epoch = t.epoch + 1
		// A new leader reads every job, so the inbox has nothing to tell it.
		return errors.Join(t.exec(`UPDATE installation SET epoch = ?`, l.epoch), t.exec(`DELETE FROM inbox`))
	})
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return l, nil
}

// Keep fails if the lead has been lost. It must be called every few seconds, and before acting outside the database.
func (l *Leader) Keep(ctx context.Context) error { return l.lock.keep(ctx) }

// Resign gives up the lead.
func (l *Leader) Resign() error { return l.lock.Close() }

func (l *Leader) write(ctx context.Context, do func(*tx) error) error {
	return l.DB.write(ctx, func(t *tx) error {
		if t.epoch != l.epoch {
			return ErrLed
		}
		return do(t)
	})
}

// TakeInbox returns some of the jobs that others have changed, and forgets them. None means that there are no more.
func (l *Leader) TakeInbox(ctx context.Context) ([]job.ID, error) {
	var letters []struct {
		ID   int64  `db:"id"`
		Jobs []byte `db:"job_ids"`
	}
	if err := l.sql.SelectContext(ctx, &letters, `SELECT id, job_ids FROM inbox ORDER BY id LIMIT 20`); err != nil || len(letters) == 0 {
		return nil, err
	}
	var all []job.ID
	var taken []int64
	for _, letter := range letters {
		var ids []job.ID
		if err := json.Unmarshal(letter.Jobs, &ids); err != nil {
			return nil, err
		}
		all, taken = append(all, ids...), append(taken, letter.ID)
	}
	return all, l.write(ctx, func(t *tx) error {
		_, err := execIn(t, `DELETE FROM inbox WHERE id IN (...)`, taken)
		return err
	})
}

// withJobs passes those of the jobs that exist to do, in order, with a transaction for each page.
func (l *Leader) withJobs(ctx context.Context, ids []job.ID, do func(*tx, []*Job) error) error {
	for page := range slices.Chunk(ids, pageSize) {
		err := l.write(ctx, func(t *tx) error {
			byID, err := t.load(page)
			if err != nil {
				return err
			}
			var jobs []*Job
			for _, id := range page {
				if j := byID[id]; j != nil {
					jobs = append(jobs, j)
				}
			}
			return do(t, jobs)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
