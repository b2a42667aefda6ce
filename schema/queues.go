package schema

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"regexp"

	"github.com/jmoiron/sqlx"
)

// Queue is a row of the queues table.
type Queue struct {
	Name     string  `db:"name" json:"name"` // in lower case
	Priority float64 `db:"priority" json:"priority"`
	Paused   bool    `db:"paused" json:"paused"`
}

// maxPriority is far past BNL's usual range of ±6, and keeps weights finite.
const maxPriority = 100

// queueName keeps a name one word in the output that scripts split.
var queueName = regexp.MustCompile(`^[a-z0-9][a-z0-9_.-]*$`)

func (q Queue) check() error {
	if len(q.Name) > 64 || !queueName.MatchString(q.Name) {
		return fmt.Errorf("%q can't name a queue: use up to 64 letters, digits, dots, dashes and underscores", q.Name)
	}
	if math.IsNaN(q.Priority) || math.Abs(q.Priority) > maxPriority {
		return fmt.Errorf("a priority is between %d and %d, and usually between -6 and 6", -maxPriority, maxPriority)
	}
	return nil
}

// Queues lists the queues from the lowest priority to the highest.
func (db *DB) Queues(ctx context.Context) ([]Queue, error) { return listQueues(ctx, db.sql) }

func listQueues(ctx context.Context, q sqlx.QueryerContext) (queues []Queue, err error) {
	err = sqlx.SelectContext(ctx, q, &queues, `SELECT name, priority, paused FROM queues ORDER BY priority, name`)
	return queues, err
}

// AddQueue makes a queue. It is harmless if that queue exists with that priority.
func (db *DB) AddQueue(ctx context.Context, name string, priority float64) error {
	if err := (Queue{Name: name, Priority: priority}).check(); err != nil {
		return err
	}
	return db.write(ctx, func(t *tx) error {
		switch q, err := t.queue(name); {
		case errors.Is(err, errNoQueue):
			return t.exec(`INSERT INTO queues (name, priority) VALUES (?, ?)`, name, priority)
		case err != nil:
			return err
		case q.Priority != priority:
			return fmt.Errorf("the queue %s exists, with priority %g; crs_qedit set changes that", name, q.Priority)
		}
		return nil
	})
}

// EditQueue changes a queue's priority, or whether it is paused.
func (db *DB) EditQueue(ctx context.Context, name string, edit func(*Queue)) error {
	return db.withQueue(ctx, name, func(t *tx, q Queue) error {
		edit(&q)
		if err := q.check(); err != nil {
			return err
		}
		return t.exec(`UPDATE queues SET priority = ?, paused = ? WHERE name = ?`, q.Priority, q.Paused, name)
	})
}

// RemoveQueue removes a queue that has no jobs left to run.
func (db *DB) RemoveQueue(ctx context.Context, name string) error {
	if name == "default" {
		return fmt.Errorf("the queue %s takes the jobs that name none, and can't be removed", name)
	}
	return db.withQueue(ctx, name, func(t *tx, _ Queue) error {
		var n int
		if err := t.GetContext(ctx, &n, `SELECT COALESCE(SUM(n), 0) FROM counts WHERE queue = ? AND state <> 'DONE'`, name); err != nil {
			return err
		}
		if n > 0 {
			return fmt.Errorf("the queue %s has jobs that are not DONE (%d); let them finish, or destroy them", name, n)
		}
		return t.exec(`DELETE FROM queues WHERE name = ?`, name)
	})
}

func (db *DB) withQueue(ctx context.Context, name string, do func(*tx, Queue) error) error {
	return db.write(ctx, func(t *tx) error {
		q, err := t.queue(name)
		if err != nil {
			return err
		}
		return do(t, q)
	})
}

var errNoQueue = errors.New("there is no queue")

func (t *tx) queue(name string) (q Queue, err error) {
	err = t.GetContext(t.ctx, &q, `SELECT name, priority, paused FROM queues WHERE name = ?`, name)
	if errors.Is(err, sql.ErrNoRows) {
		err = fmt.Errorf("%w %q; crs_qedit lists them", errNoQueue, name)
	}
	return q, err
}
