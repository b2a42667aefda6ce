package submitd

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"crs/internal/job"
	"crs/schema"
)

// stalls remembers which have been told of, so that each is told of once while submitd runs.
type stalls struct {
	nextLook time.Time
	silent   map[job.ID]time.Time // since when
	backlog  time.Time            // likewise
}

// noticeStalls records the stalls that have begun. Nothing has been handed to the farm after quietSince.
func (m *mailer) noticeStalls(ctx context.Context, now, quietSince time.Time) error {
	limit := m.cfg.Mail.StallAfter.Duration
	if now.Before(m.stalls.nextLook) || !slices.Contains(m.cfg.Mail.Events, job.EventStalled) {
		return nil
	}
	m.stalls.nextLook = now.Add(limit / 16)
	if now.Sub(quietSince) >= limit && !quietSince.Equal(m.stalls.backlog) {
		if found, err := m.noticeBacklog(ctx, now.Add(-limit)); err != nil {
			return err
		} else if found {
			m.stalls.backlog = quietSince
		}
	}
	return m.noticeSilence(ctx, now.Add(-limit))
}

// noticeSilence finds the running jobs whose logs have not grown after a time.
func (m *mailer) noticeSilence(ctx context.Context, after time.Time) error {
	silent := map[job.ID]time.Time{}
	var fresh []job.ID
	for page, err := range m.db.Jobs(ctx, schema.Selector{States: []job.State{job.Running}}) {
		if err != nil {
			return err
		}
		for _, j := range page {
			since := j.ChangedAt.Time
			if log, err := os.Stat(m.logs.Path(j.ID)); err == nil && log.ModTime().After(since) {
				since = log.ModTime()
			}
			if since.After(after) {
				continue
			}
			if silent[j.ID] = since; !since.Equal(m.stalls.silent[j.ID]) {
				fresh = append(fresh, j.ID)
			}
		}
	}
	text := fmt.Sprintf("it is running, but its log has not grown for %s", m.cfg.Mail.StallAfter.Duration)
	if err := m.db.Notify(ctx, job.EventStalled, text, fresh...); err != nil {
		return err
	}
	m.stalls.silent = silent
	return nil
}

// noticeBacklog tells of each owner's jobs that have waited from before a time, by way
// of the first: there may be a million. Those in a paused queue wait on purpose.
func (m *mailer) noticeBacklog(ctx context.Context, before time.Time) (found bool, _ error) {
	queues, err := m.db.Queues(ctx)
	if err != nil {
		return false, err
	}
	paused := map[string]bool{}
	for _, q := range queues {
		paused[q.Name] = q.Paused
	}
	first, counts := map[string]job.ID{}, map[string]int{}
	for page, err := range m.db.Jobs(ctx, schema.Selector{States: slices.Concat(job.Waiting, []job.State{job.Submitted})}) {
		if err != nil {
			return false, err
		}
		for _, j := range page {
			if paused[j.Queue] || j.ChangedAt.After(before) {
				continue
			}
			if counts[j.Owner]++; counts[j.Owner] == 1 {
				first[j.Owner] = j.ID
			}
		}
	}
	for owner, id := range first {
		text := fmt.Sprintf("nothing has started for %s; it is the first of %d that %s has waiting", m.cfg.Mail.StallAfter.Duration, counts[owner], owner)
		if err := m.db.Notify(ctx, job.EventStalled, text, id); err != nil {
			return false, err
		}
	}
	return len(first) > 0, nil
}
