package schema

import (
	"encoding/json"
	"fmt"
	"strings"

	"crs/internal/job"
)

// flush writes what the transaction has gathered so far.
func (t *tx) flush() error {
	for _, step := range []func() error{t.reopen, t.updateTouched, t.forgetFiles, t.writeChanges, t.writeCounts, t.postNews} {
		if err := step(); err != nil {
			return err
		}
	}
	t.touched, t.afresh, t.changes, t.news = nil, nil, nil, nil
	clear(t.isTouched)
	return nil
}

// mutable names the columns of jobs that a transaction may change through a Job.
var mutable = [...]string{
	"state", "attempt", "machine", "changed_at", "error_code", "error_text", "error_kind", "misses", "faults", "crashes", "setbacks",
	"retry_at", "more_memory", "more_time", "stale", "queue", "cpus", "memory", "reset_at",
}

// edit has the new value of each mutable column, or nil for one that stays.
type edit [len(mutable)]any

func differs[T comparable](was, now T) any {
	if was == now {
		return nil
	}
	return now
}

func (e touched) edit() edit {
	was, now := &e.was, e.now
	return edit{
		differs(was.State, now.State), differs(was.Attempt, now.Attempt), differs(was.Machine, clip(now.Machine, maxName)),
		differs(was.ChangedAt.UnixMilli(), now.ChangedAt.UnixMilli()),
		differs(was.Code, now.Code), differs(was.Text, clip(now.Text, maxText)), differs(was.Kind, now.Kind),
		differs(was.Misses, now.Misses), differs(was.Faults, now.Faults), differs(was.Crashes, now.Crashes), differs(was.Setbacks, now.Setbacks),
		differs(was.RetryAt.stored(), now.RetryAt.stored()), differs(was.MoreMemory, now.MoreMemory), differs(was.MoreTime, now.MoreTime),
		differs(was.Stale, now.Stale), differs(was.Queue, now.Queue), differs(was.CPUs, now.CPUs), differs(was.Memory, now.Memory),
		differs(was.resetAt, now.resetAt),
	}
}

// updateTouched writes the jobs that changed alike with one statement,
// guarded by the state and attempt that they were loaded with.
func (t *tx) updateTouched() error {
	type update struct {
		from    job.State
		attempt int
		edit    edit
	}
	groups := map[update]*[]job.ID{}
	var last update
	var ids *[]job.ID
	for _, e := range t.touched {
		// In bulk, most jobs change as the one before did, which saves hashing them.
		if u := (update{e.was.State, e.was.Attempt, e.edit()}); ids == nil || u != last {
			if last, ids = u, groups[u]; ids == nil {
				ids = new([]job.ID)
				groups[u] = ids
			}
		}
		*ids = append(*ids, e.now.ID)
		t.counts[groupOf(&e.was)]--
		t.counts[groupOf(e.now)]++
	}
	for u, ids := range groups {
		var set []string
		var args row
		for i, value := range u.edit {
			if value != nil {
				set, args = append(set, mutable[i]+" = ?"), append(args, value)
			}
		}
		if len(set) == 0 {
			continue
		}
		// As a plain term, the state would tempt the server to go by its index.
		n, err := execIn(t, `UPDATE jobs SET `+strings.Join(set, ", ")+` WHERE (state = ?) IS TRUE AND attempt = ? AND id IN (...)`,
			*ids, append(args, u.from, u.attempt)...)
		if err != nil {
			return err
		}
		if n != len(*ids) {
			return fmt.Errorf("%d jobs left %s while the database was locked", len(*ids)-n, u.from)
		}
	}
	return nil
}

func (t *tx) forgetFiles() error {
	_, err := execIn(t, `DELETE FROM file_results WHERE job_id IN (...)`, t.afresh)
	return err
}

func (t *tx) postNews() error {
	if len(t.news) == 0 {
		return nil
	}
	ids, err := json.Marshal(t.news)
	if err != nil {
		return err
	}
	return t.exec(`INSERT INTO inbox (job_ids) VALUES (?)`, string(ids))
}
