package submitd

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"crs/internal/control"
	"crs/internal/job"
)

// mend acts on what health has concluded.
func (s *scheduler) mend(ctx context.Context) error {
	s.health.review(s.now)
	s.troubles.set("use every machine", s.health.avoidance(), s.now)
	s.troubles.set("get jobs through the farm", s.health.pause(), s.now)

	kinds := map[job.Attempt]job.Kind{}
	for _, m := range s.health.pardons {
		kinds[m.Attempt] = m.kind
	}
	s.health.pardons = nil
	ids, err := s.db.Pardon(ctx, kinds)
	if err != nil {
		return err
	}
	return s.refresh(ctx, ids)
}

// noteLongRuns tells health of programs that did not fail at once. Without
// that, a bad machine could fail jobs for as long as a good one takes to finish its first.
func (s *scheduler) noteLongRuns() {
	for id, a := range s.pool.attempts {
		if t := s.jobs.Get(id); t == nil || t.state != job.Running || a.unwanted {
			continue
		} else if a.seenRunning.IsZero() {
			a.seenRunning = s.now
		} else if s.now.Sub(a.seenRunning) >= atOnce {
			s.health.stillWorks(id, a.machine, s.now)
		}
	}
}

// avoidance describes the machines that are avoided, if any are.
func (h *health) avoidance() error {
	var each []string
	for _, name := range h.avoided() {
		each = append(each, name+" until "+h.machines[name].avoidUntil.Format(time.DateTime))
	}
	if each == nil {
		return nil
	}
	return errors.New("avoiding what failed jobs while other machines ran theirs: " + strings.Join(each, ", "))
}

// pause describes the pause, if there is one.
func (h *health) pause() error {
	if !h.outage.paused {
		return nil
	}
	return fmt.Errorf("jobs fail everywhere (%s), so submitd has paused; it probes with %d at %s, and goes on when one gets through",
		h.outage.cause, probeJobs, h.outage.nextProbe.Format(time.DateTime))
}

func (s *scheduler) whyOutage(t *tracked) *control.Reason {
	if err := s.health.pause(); err != nil && t.inLine != nil {
		return because("outage", "%s", err)
	}
	return nil
}

// whyAvoiding speaks for an attempt that is idle in the farm.
func (s *scheduler) whyAvoiding(a *attempt) *control.Reason {
	if err := s.health.avoidance(); err != nil {
		return because("avoiding", "it is idle in the farm as %s, and submitd is %s", a.Ticket, err)
	}
	return nil
}
