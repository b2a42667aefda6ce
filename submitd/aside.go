package submitd

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"crs/internal/job"
	"crs/schema"
	"crs/stager"
)

// aside is a file that waits for its last ask outside the window, which
// the files of one unreadable tape would otherwise fill for hours.
type aside struct {
	asks  int
	tape  string // empty if unknown
	why   string // the last ask came to nothing
	until time.Time
	jobs  []*tracked // kept from the planner until then
}

// maxAside is a few tapes' worth. More failures than that look like an outage,
// and a full window then keeps the rest of the backlog from using up its asks.
const maxAside = 10_000

// setAside takes out of the planner the jobs of those polled files that may not be asked for again yet.
func (s *scheduler) setAside(ctx context.Context, t *tapeSystem, polled []*answer) error {
	var ids []job.ID
	for _, a := range polled {
		if r := a.request; t.window[a.path] == r && s.now.Before(r.notBefore) && len(t.aside) < maxAside {
			t.aside[a.path] = &aside{asks: r.Asks, tape: t.locator.tapes[a.path], why: strings.Join(strings.Fields(a.Reason), " "), until: r.notBefore}
			ids = append(ids, s.planner.Wanting(stager.File{Store: t.store, Path: a.path})...)
		}
	}
	ids = slices.DeleteFunc(ids, func(id job.ID) bool { return !s.jobs.Get(id).state.In(job.Waiting) })
	return s.planAgain(ctx, ids)
}

// keepAside holds a job back if one of its inputs is set aside, and reports whether one is.
func (s *scheduler) keepAside(t *tracked, inputs []schema.Input) bool {
	for _, in := range inputs {
		if a := s.tape(in.Store).aside[in.Path]; a != nil && s.now.Before(a.until) {
			t.aside, a.jobs = a, append(a.jobs, t)
			return true
		}
	}
	return false
}

// bringBack returns jobs to the planner once their files may be asked for again,
// and until then keeps crsctl status informed.
func (s *scheduler) bringBack(ctx context.Context, t *tapeSystem) error {
	s.troubles.set("read some files from "+t.store, s.asideTrouble(t), s.now)
	s.troubles.set("get any file from "+t.store, s.silenceTrouble(t), s.now)
	var ids []job.ID
	for path, a := range t.aside {
		if s.now.Before(a.until) {
			continue
		}
		for _, j := range a.jobs {
			if s.jobs.Get(j.id) == j {
				ids = append(ids, j.id)
			}
		}
		if len(a.jobs) == 0 && len(s.planner.Wanting(stager.File{Store: t.store, Path: path})) == 0 {
			delete(t.aside, path)
		}
		a.jobs = nil
	}
	return s.planAgain(ctx, ids)
}

// planAgain has waiting jobs start over as QUEUED.
func (s *scheduler) planAgain(ctx context.Context, ids []job.ID) error {
	if err := s.db.Advance(ctx, ids, job.Staging, job.Queued); err != nil {
		return err
	}
	for _, id := range ids {
		s.forget(id)
	}
	return s.refresh(ctx, ids)
}

// asideTrouble tells of the files set aside that jobs still wait for. It gives no counts, as each change is logged.
func (s *scheduler) asideTrouble(t *tapeSystem) error {
	var first *aside
	var tapes []string
	for _, a := range t.aside {
		if !s.now.Before(a.until) || !slices.ContainsFunc(a.jobs, func(j *tracked) bool { return s.jobs.Get(j.id) == j }) {
			continue
		}
		tapes = append(tapes, a.tape)
		if first == nil || cmp.Or(a.until.Compare(first.until), cmp.Compare(a.why, first.why)) < 0 {
			first = a
		}
	}
	if first == nil {
		return nil
	}
	return fmt.Errorf("files from %s are set aside after %d asks, the first until %s; the last time, %s",
		nameTapes(tapes...), first.asks, first.until.Format(time.DateTime), first.why)
}

func (s *scheduler) silenceTrouble(t *tapeSystem) error {
	tapes, since := s.planner.Silence(t.store, s.now)
	if len(tapes) == 0 {
		return nil
	}
	return fmt.Errorf("nothing has arrived since %s, though files are requested from %s", since.Format(time.DateTime), nameTapes(tapes...))
}

// nameTapes names the first few of those tapes that have names.
func nameTapes(tapes ...string) string {
	const most = 5
	tapes = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(tapes))), func(name string) bool { return name == "" })
	if len(tapes) > most {
		tapes = append(tapes[:most], fmt.Sprintf("%d more", len(tapes)-most))
	}
	if len(tapes) == 0 {
		return "tape"
	}
	return english.PluralWord(len(tapes), "tape", "") + " " + english.WordSeries(tapes, "and")
}
