package submitd

import (
	"context"
	"maps"
	"slices"

	"crs/internal/job"
	"crs/schema"
	"crs/stager"
)

// One call locates about locateFiles files. Where jobs share files, it stops at locateInputs rows.
const locateFiles, locateInputs = 4000, 20_000

// locator is the jobs with inputs that one tape system has yet to locate.
// Their paths stay in the database until their turn.
type locator struct {
	lane         lane
	urgent, rest []unlocated
	tapes        map[string]string // of the window's requested files, by path
}

type unlocated struct {
	*tracked
	inputs int // how many
}

func (l *locator) add(u unlocated) {
	if u.urgent() {
		l.urgent = append(l.urgent, u)
	} else {
		l.rest = append(l.rest, u)
	}
}

// learn notes the tapes of files that have been asked for, and forgets those that have left the window.
func (l *locator) learn(asked []*answer, window map[string]*request) {
	if l.tapes == nil {
		l.tapes = map[string]string{}
	}
	for _, a := range asked {
		if a.Place.Tape != "" {
			l.tapes[a.path] = a.Place.Tape
		}
	}
	maps.DeleteFunc(l.tapes, func(path, _ string) bool { return window[path] == nil })
}

func (l *locator) empty() bool { return len(l.urgent)+len(l.rest) == 0 }

// take removes the next jobs, until they have that many inputs.
func (l *locator) take(inputs int) (taken []unlocated) {
	for _, line := range []*[]unlocated{&l.urgent, &l.rest} {
		for ; len(*line) > 0 && inputs > 0; *line = (*line)[1:] {
			taken, inputs = append(taken, (*line)[0]), inputs-(*line)[0].inputs
		}
		if len(*line) == 0 {
			*line = nil
		}
	}
	return taken
}

func (t *tapeSystem) locating() bool { return t.locator.lane.busy || !t.locator.empty() }

// locateFirst puts a job in line at a tape system that has yet to locate one of its inputs, if there is one.
func (s *scheduler) locateFirst(t *tracked, inputs []schema.Input) bool {
	i := slices.IndexFunc(inputs, func(in schema.Input) bool { return !in.Located() })
	if i >= 0 {
		t.locating = true
		s.tape(inputs[i].Store).locator.add(unlocated{t, len(inputs)})
	}
	return i >= 0
}

// locate asks where the next jobs' files lie. A back end takes one call at a
// time, so this fills the gaps between errands, and one that is due goes first.
func (s *scheduler) locate(ctx context.Context, t *tapeSystem) error {
	if t.lane.busy || !t.locator.lane.free(s.now) {
		return nil
	}
	jobs, paths, err := s.nextToLocate(ctx, t)
	if err != nil {
		return err
	}
	if len(jobs) == 0 {
		s.troubles.set(t.locator.lane.what, nil, s.now)
		return nil
	}
	var statuses []stager.Status
	s.launch(&t.locator.lane, func(ctx context.Context) (err error) {
		ctx, cancel := context.WithTimeout(ctx, s.cfg.Staging.Timeout.Duration)
		defer cancel()
		statuses, err = t.backend.Locate(ctx, paths)
		return err
	}, func(error) error {
		found := make(map[string]stager.Status, len(statuses))
		for i, status := range statuses {
			found[paths[i]] = status
		}
		return s.located(ctx, t.store, jobs, found)
	})
	return nil
}

func (s *scheduler) nextToLocate(ctx context.Context, t *tapeSystem) (jobs []locatedJob, _ []string, _ error) {
	paths := map[string]bool{}
	for rows := 0; !t.locator.empty() && len(paths) < locateFiles && rows < locateInputs; {
		var ids []job.ID
		for _, u := range t.locator.take(locateFiles / 4) {
			if s.jobs.Get(u.id) == u.tracked {
				ids, rows = append(ids, u.id), rows+u.inputs
			}
		}
		inputs, err := s.db.Inputs(ctx, ids)
		if err != nil {
			return nil, nil, err
		}
		for _, id := range ids {
			j := locatedJob{s.jobs.Get(id), s.onTape(inputs[id])}
			if len(j.inputs) == 0 {
				continue // it has been destroyed, as the inbox will say
			}
			jobs = append(jobs, j)
			for _, in := range j.inputs {
				if in.Store == t.store && !in.Located() {
					paths[in.Path] = true
				}
			}
		}
	}
	return jobs, slices.Sorted(maps.Keys(paths)), nil
}

// located records what a tape system has said, and sends each job on: to ERROR,
// to the planner, or back in line if there was no answer or it needs another's too.
func (s *scheduler) located(ctx context.Context, store string, jobs []locatedJob, found map[string]stager.Status) error {
	learnt, reasons := map[job.ID][]schema.Input{}, map[string]string{}
	var failed []job.ID
	for _, j := range jobs {
		for i := range j.inputs {
			in := &j.inputs[i]
			switch status, ok := found[in.Path]; {
			case !ok || in.Store != store || s.jobs.Get(j.id) != j.tracked:
			case status.State == stager.Failed:
				failed, reasons[in.Path] = append(failed, j.id), status.Reason
			default:
				at := status.Place
				in.Location = schema.Location{
					LocatedAt: schema.Time{Time: s.now}, OnDisk: status.State == stager.OnDisk,
					Tape: at.Tape, Position: at.Position, Offset: at.Offset, Size: at.Size,
				}
				learnt[j.id] = append(learnt[j.id], *in)
			}
		}
	}
	if err := s.db.SaveLocations(ctx, learnt); err != nil {
		return err
	}
	if err := s.failInputs(ctx, slices.Compact(failed), store, reasons); err != nil {
		return err
	}
	for _, j := range jobs {
		switch {
		case s.jobs.Get(j.id) != j.tracked || s.locateFirst(j.tracked, j.inputs):
		case j.urgent():
			s.handOver(j.tracked, j.inputs)
		default:
			s.gathering.add(j, s.now)
		}
	}
	return nil
}
