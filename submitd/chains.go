package submitd

import (
	"context"
	"slices"

	"crs/internal/control"
	"crs/internal/job"
	"crs/schema"
)

// chains has the unfinished jobs that are to write the inputs of waiting ones.
type chains map[job.ID]*upstream

// upstream is a job that others wait for.
type upstream struct {
	gate
	state job.State
}

func (c chains) behind(u schema.Upstream) *gate {
	if c[u.ID] == nil {
		w := &upstream{}
		w.early, w.why = true, func() *control.Reason {
			return because("upstream", "it waits for job %d (%s), which is to write one of its inputs", u.ID, w.state)
		}
		c[u.ID] = w
	}
	c[u.ID].state = u.State
	return &c[u.ID].gate
}

// chained finds the gates of those jobs that must wait for their inputs to be written.
func (s *scheduler) chained(ctx context.Context, jobs []schema.Job, inputs map[job.ID][]schema.Input) (map[job.ID]*gate, error) {
	upstreams, err := s.db.Upstreams(ctx, inputs)
	gates := map[job.ID]*gate{}
	for _, j := range jobs {
		if u, ok := upstreams[j.ID]; ok && awaitsSlot(j.State) {
			gates[j.ID] = s.chains.behind(u)
		}
	}
	return gates, err
}

// follow takes in what has become of jobs, given the rows of those that
// still exist, and returns the gates of those that are DONE or gone.
func (c chains) follow(ids []job.ID, rows []schema.Job) (over []*gate) {
	unfinished := map[job.ID]bool{}
	for _, j := range rows {
		if u := c[j.ID]; u != nil && j.State != job.Done {
			u.state, unfinished[j.ID] = j.State, true
		}
	}
	for _, id := range ids {
		if u := c[id]; u != nil && !unfinished[id] {
			over = append(over, &u.gate)
			delete(c, id)
		}
	}
	return over
}

// unchained returns those jobs that have no unfinished upstream. It is the last
// look before a step that can't be taken back, as news of one may still be in the inbox.
func (s *scheduler) unchained(ctx context.Context, ids []job.ID) ([]job.ID, error) {
	inputs, err := s.db.Inputs(ctx, ids)
	if err != nil {
		return nil, err
	}
	upstreams, err := s.db.Upstreams(ctx, inputs)
	return slices.DeleteFunc(slices.Clone(ids), func(id job.ID) bool { return upstreams[id].ID != 0 }), err
}
