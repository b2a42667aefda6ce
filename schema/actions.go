package schema

import (
	"context"
	"slices"

	"crs/internal/job"
)

// Observer hears of each page of a bulk action once it is committed: the jobs
// that it changed, and those whose state did not allow it.
type Observer func(changed, skipped []Job)

// Move takes the selected jobs to a state, as far as the transition table
// allows: QUEUED submits them, CREATED resets them and KILLED kills them.
func (db *DB) Move(ctx context.Context, s Selector, to job.State, observe Observer) error {
	return db.inPages(ctx, s, observe, func(t *tx, page []Job) (changed, skipped []Job, _ error) {
		// The other ways to QUEUED are submitd's, and only Accept verifies outputs.
		changed, skipped = part(page, func(j *Job) bool {
			return to != job.Done && (to != job.Queued || j.State == job.Created) && j.State.LeadsTo(to)
		})
		t.moveAll(changed, to)
		return changed, skipped, nil
	})
}

// part splits a page, in place, into the jobs that an action takes and the rest.
func part(page []Job, takes func(*Job) bool) (taken, left []Job) {
	taken = page[:0]
	for i := range page {
		if takes(&page[i]) {
			taken = append(taken, page[i])
		} else {
			left = append(left, page[i])
		}
	}
	return taken, left
}

func (t *tx) moveAll(jobs []Job, to job.State) {
	t.touched = slices.Grow(t.touched, len(jobs))
	for i := range jobs {
		t.move(&jobs[i], to, t.now)
	}
}

// Destroy forgets the selected jobs, in any state. Their logs and outputs stay.
func (db *DB) Destroy(ctx context.Context, s Selector, observe Observer) error {
	return db.inPages(ctx, s, observe, func(t *tx, page []Job) (_, _ []Job, _ error) {
		return page, nil, t.destroy(page)
	})
}

func (db *DB) inPages(ctx context.Context, s Selector, observe Observer, act func(*tx, []Job) (changed, skipped []Job, _ error)) error {
	pages, err := db.pager(ctx, s)
	if err != nil {
		return err
	}
	for !pages.done() {
		var changed, skipped []Job
		err := db.write(ctx, func(t *tx) error {
			page, err := pages.next(ctx, t, len(jobColumns))
			if err != nil {
				return err
			}
			changed, skipped, err = act(t, page)
			t.news = IDsOf(changed)
			return err
		})
		if err != nil {
			return err
		}
		observe(changed, skipped)
	}
	return nil
}
