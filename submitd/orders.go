package submitd

import (
	"context"
	"time"

	"crs/internal/spool"
	"crs/jobfile"
	"crs/schema"
)

// archiveTime is how long an order to archive protects an attempt from a kill.
const archiveTime = time.Hour

// spareArchiving takes the attempts that are being archived off the list to remove. Each check of the farm puts them back.
func (s *scheduler) spareArchiving() {
	for ticket := range s.pool.toRemove {
		if a := s.pool.byTicket[ticket]; a != nil && a.interrupted.State == "" && s.spool.Archiving(a.Attempt, s.now.Add(-archiveTime)) {
			delete(s.pool.toRemove, ticket)
		}
	}
}

// provideForOrders adds to specs what a restart, an archive and the keeping of a failure need.
func (s *scheduler) provideForOrders(ctx context.Context, open []schema.OpenAttempt, specs []spool.Spec) error {
	resuming, err := s.db.Resuming(ctx, open)
	if err != nil {
		return err
	}
	partials, err := s.db.OwnAt(ctx, open, jobfile.File.Partial)
	for i := range specs {
		spec := &specs[i]
		spec.Resume, spec.OwnPartials = resuming[spec.Attempt.Job], partials[spec.Attempt.Job]
		if spec.Job.KeepFailed || s.cfg.Logs.KeepFailed {
			spec.KeepFailed = min(s.cfg.Logs.KeepFailedSize.Bytes, spool.MaxParcel)
		}
	}
	return err
}
