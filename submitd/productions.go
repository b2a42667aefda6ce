package submitd

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"

	"crs/internal/control"
	"crs/internal/job"
	"crs/schema"
)

// production is what limits the jobs of one production.
type production struct {
	schema.Brake
	inFarm  int  // its jobs
	files   int  // the inputs on tape of its planned jobs
	staging gate // jobs beyond its part of the stage window
	slots   gate // jobs beyond its limit
}

// production returns nil for a job that belongs to none.
func (s *scheduler) production(name string) *production {
	if name != "" && s.productions[name] == nil {
		p := &production{Brake: schema.Brake{Production: name}}
		p.staging.early, p.staging.why = true, func() *control.Reason {
			return because("production_window", "its production %s has a limit on running jobs, and has used its part of the stage window", name)
		}
		s.productions[name] = p
	}
	return s.productions[name]
}

// room is how many more of its jobs may go to the farm.
func (p *production) room() int {
	switch {
	case p.Paused != "":
		return 0
	case p.MaxRunning > 0:
		return p.MaxRunning - p.inFarm
	}
	return math.MaxInt
}

// part is how many of a window's files it may have, so that what it can't run soon leaves room for others.
func (p *production) part(window int) int {
	switch {
	case p.Paused != "":
		return 0
	case p.MaxRunning > 0:
		return max(window/10, min(2*p.MaxRunning, window/2), 1)
	}
	return math.MaxInt
}

// count keeps a job's production informed of what the job takes up.
func (t *tracked) count(inFarm, planned bool) {
	if p := t.production; p != nil {
		p.inFarm += amount(inFarm, 1) - amount(t.charged.inFarm, 1)
		p.files += amount(planned, t.files) - amount(t.charged.planned, t.files)
	}
	t.charged.inFarm, t.charged.planned = inFarm, planned
}

func amount(counts bool, n int) int {
	if counts {
		return n
	}
	return 0
}

// windowGate returns the gate of a new job whose production has no room for it in the window.
func (s *scheduler) windowGate(t *tracked) *gate {
	if p := t.production; p != nil && t.files > 0 && awaitsSlot(t.state) && p.files >= p.part(s.cfg.Staging.WindowFiles) {
		return &p.staging
	}
	return nil
}

func (s *scheduler) readProductions(ctx context.Context) error {
	brakes, err := s.db.Brakes(ctx)
	if err != nil {
		return err
	}
	window := s.cfg.Staging.WindowFiles
	for _, b := range brakes {
		if b.Paused == "" && s.cfg.Retry.PausesProduction(b.Failures, b.Succeeded) {
			if b.Paused, err = s.pauseFailing(ctx, b); err != nil {
				return err
			}
		}
		p := s.production(b.Production)
		before := p.part(window)
		if p.Brake = b; p.part(window) < min(before, p.files) {
			if err := s.planAgain(ctx, s.surplus(p)); err != nil {
				return err
			}
		}
	}
	return nil
}

// surplus lists the waiting jobs that put a production over its part of the window: those that have come the least far.
func (s *scheduler) surplus(p *production) (ids []job.ID) {
	var planned []*tracked
	for _, t := range s.jobs.All {
		if t.production == p && t.planned && awaitsSlot(t.state) {
			planned = append(planned, t)
		}
	}
	progress := func(t *tracked) int { return amount(t.staged, 1) + amount(t.state == job.Staging, 1) }
	slices.SortFunc(planned, func(a, b *tracked) int { return cmp.Or(progress(a)-progress(b), cmp.Compare(b.id, a.id)) })
	over := p.files - p.part(s.cfg.Staging.WindowFiles)
	for _, t := range planned {
		if over > 0 {
			ids, over = append(ids, t.id), over-t.files
		}
	}
	return ids
}

func (s *scheduler) pauseFailing(ctx context.Context, b schema.Brake) (why string, _ error) {
	failures, err := s.db.LatestFailures(ctx, b.Production, b.Failures)
	if err != nil {
		return "", err
	}
	counts := map[schema.Failure]int{}
	var commonest schema.Failure
	for _, f := range failures {
		if counts[f]++; counts[f] > counts[commonest] {
			commonest = f
		}
	}
	why = english.Plural(b.Failures, "job", "") + " failed in a row"
	if n := counts[commonest]; n > 0 {
		why += fmt.Sprintf(", %d with error %d: %s", n, commonest.Code, commonest.Text)
	}
	s.log.Warnf("production %s is paused: %s", b.Production, why)
	return why, s.db.PauseFailing(ctx, b.Production, why)
}

// feedProductions lets on the jobs that productions have room for. It waits
// until half of a part is free, so that the planner has several files to order.
func (s *scheduler) feedProductions(ctx context.Context) error {
	var ids []job.ID
	for _, name := range slices.Sorted(maps.Keys(s.productions)) {
		p := s.productions[name]
		s.call(&p.slots, func(*tracked) int { return p.room() })
		part, files := p.part(s.cfg.Staging.WindowFiles), p.files
		for t := range p.staging.waiting {
			if p.files > part/2 || files >= part || len(ids) >= 20*fullPage {
				break
			}
			ids, files = append(ids, t.id), files+t.files
		}
	}
	return s.refresh(ctx, ids)
}

func (*scheduler) whyProduction(t *tracked) *control.Reason {
	switch p := t.production; {
	case p == nil || p.room() > 0:
		return nil
	case p.Paused != "":
		return because("production_paused", "its production is paused (%s); crs_prod go %s lets it go on", p.Paused, p.Production)
	case t.inLine == nil && t.gate != &p.slots:
		return nil
	default:
		return because("production_limit", "its production %s has %s in the farm, and a limit of %d",
			p.Production, english.Plural(p.inFarm, "job", ""), p.MaxRunning)
	}
}
