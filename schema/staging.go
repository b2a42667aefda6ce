package schema

import (
	"context"

	"crs/internal/job"
)

// StageRequest is a file in the stage window.
type StageRequest struct {
	Store       string        `db:"store"`
	Path        string        `db:"path"`
	State       job.FileState `db:"state"`
	Handle      string        `db:"handle"`
	Asks        int           `db:"asks"` // how often it has been requested without arriving
	RequestedAt Time          `db:"requested_at"`
}

const selectStageRequests = `SELECT store, path, state, handle, asks, requested_at FROM stage_requests`

// StageRequests returns the whole window.
func (db *DB) StageRequests(ctx context.Context) (requests []StageRequest, err error) {
	err = db.sql.SelectContext(ctx, &requests, selectStageRequests+` ORDER BY requested_at`)
	return requests, err
}

// SaveStageRequests records the files that have entered the window or changed in it, and those that have left.
func (l *Leader) SaveStageRequests(ctx context.Context, changed, left []StageRequest) error {
	if len(changed)+len(left) == 0 {
		return nil
	}
	rows, keys := make([]row, len(changed)), make([]key, len(left))
	for i, r := range changed {
		rows[i] = row{keyOf(r.Store, r.Path), r.Store, r.Path, r.State, r.Handle, r.Asks, r.RequestedAt}
	}
	for i, r := range left {
		keys[i] = keyOf(r.Store, r.Path)
	}
	return l.write(ctx, func(t *tx) error {
		if _, err := execIn(t, `DELETE FROM stage_requests WHERE file_key IN (...)`, keys); err != nil {
			return err
		}
		return t.insert(`REPLACE INTO stage_requests (file_key, store, path, state, handle, asks, requested_at)`, rows)
	})
}
