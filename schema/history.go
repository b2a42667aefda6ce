package schema

import (
	"context"
	"slices"

	"github.com/jmoiron/sqlx"

	"crs/internal/job"
)

// Change is a job's entry into a state or, if Amended is set, a new queue or new resources in the state that it had.
type Change struct {
	State   job.State `db:"state" json:"state"`
	Attempt int       `db:"attempt" json:"attempt"`
	At      Time      `db:"changed_at" json:"at"`
	By      string    `db:"changed_by" json:"by,omitempty"` // empty unless a person's command made it
	Amended string    `db:"amended" json:"changed,omitempty"`
}

// SignAs has jobs' histories name a person for all that is changed through db. Call it before any other use.
func (db *DB) SignAs(person string) { db.person = clip(person, maxName) }

// blockSize is how many jobs, with ids in a row, can share a row of the changes table.
const blockSize = 64

// sharedChange is a row of the changes table: one change that some jobs of a block made together.
type sharedChange struct {
	Block   job.ID `db:"block"`
	Members int64  `db:"members"` // a bit for each job
	Change
}

const everyMember = ^int64(0)

func member(id job.ID) int64 { return 1 << (id % blockSize) }

func blocksOf(ids []job.ID) []job.ID {
	blocks := make([]job.ID, len(ids))
	for i, id := range ids {
		blocks[i] = id / blockSize
	}
	slices.Sort(blocks)
	return slices.Compact(blocks)
}

// record adds a change to a job's history. It joins an equal one of its block, unless the job has made another since that.
func (t *tx) record(id job.ID, c Change) {
	const lookBack = 8
	for i := len(t.changes) - 1; i >= max(len(t.changes)-lookBack, 0); i-- {
		if shared := &t.changes[i]; shared.Block != id/blockSize || shared.Members&member(id) != 0 {
			break
		} else if shared.Change == c {
			shared.Members |= member(id)
			return
		}
	}
	t.changes = append(t.changes, sharedChange{id / blockSize, member(id), c})
}

func (t *tx) writeChanges() error {
	rows := make([]row, len(t.changes))
	for i, c := range t.changes {
		rows[i] = row{c.Block, c.Members, c.State, c.Attempt, c.At, t.db.person, c.Amended}
	}
	return t.insert(`INSERT INTO changes (block, members, state, attempt, changed_at, changed_by, amended)`, rows)
}

// histories returns the changes of jobs, each job's in order.
func histories(ctx context.Context, q sqlx.QueryerContext, ids []job.ID) (map[job.ID][]Change, error) {
	shared, err := selectIn[sharedChange](ctx, q,
		`SELECT block, members, state, attempt, changed_at, changed_by, amended FROM changes WHERE block IN (...) ORDER BY block, id`, blocksOf(ids))
	byBlock := map[job.ID][]sharedChange{}
	for _, c := range shared {
		byBlock[c.Block] = append(byBlock[c.Block], c)
	}
	byJob := make(map[job.ID][]Change, len(ids))
	for _, id := range ids {
		var history []Change
		for _, c := range byBlock[id/blockSize] {
			if c.Members&member(id) != 0 {
				history = append(history, c.Change)
			}
		}
		byJob[id] = history
	}
	return byJob, err
}

// forgetHistories deletes the changes of those blocks of destroyed jobs in which no job is left.
func (t *tx) forgetHistories(destroyed []job.ID) error {
	var empty []job.ID
	gone := map[job.ID]int64{}
	for _, id := range destroyed {
		gone[id/blockSize] |= member(id)
	}
	for _, block := range blocksOf(destroyed) {
		if gone[block] == everyMember {
			empty = append(empty, block)
			continue
		}
		var inUse bool
		err := t.GetContext(t.ctx, &inUse, `SELECT EXISTS (SELECT 1 FROM jobs WHERE id >= ? AND id < ?)`, block*blockSize, (block+1)*blockSize)
		if err != nil {
			return err
		} else if !inUse {
			empty = append(empty, block)
		}
	}
	_, err := execIn(t, `DELETE FROM changes WHERE block IN (...)`, empty)
	return err
}
