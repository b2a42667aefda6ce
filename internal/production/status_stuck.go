package production

import (
	"context"
	"slices"

	"crs/internal/control"
	"crs/internal/job"
	"crs/schema"
)

// needPerson lists submitd's reasons to wait that do not pass by themselves.
var needPerson = []string{"no_machine", "too_big", "paused", "production_paused"}

// Stuck reports whether none of the chosen rows can go on until somebody acts, on them or on a job
// upstream. A job that explain can't speak for is taken to go on. It reads up to the first that does.
func (p *Production) Stuck(ctx context.Context, c Choice, explain control.Explainer) (bool, error) {
	followed := map[job.ID]bool{}
	for page, err := range p.Rows(ctx, c) {
		if err != nil {
			return false, err
		}
		ids := schema.JobsOf(slices.DeleteFunc(page, func(r schema.ProductionRow) bool { return r.State == job.Done }))
		for len(ids) > 0 {
			n := min(len(ids), schema.DetailPage)
			stuck, upstreams, err := p.stuckBehind(ctx, ids[:n], explain)
			if err != nil || !stuck {
				return false, err
			}
			ids = ids[n:]
			for _, u := range upstreams {
				if !followed[u.ID] {
					followed[u.ID], ids = true, append(ids, u.ID)
				}
			}
		}
	}
	return true, nil
}

// stuckBehind reports whether some jobs are all stuck, provided that the upstream jobs which it returns are.
func (p *Production) stuckBehind(ctx context.Context, ids []job.ID, explain control.Explainer) (bool, map[job.ID]schema.Upstream, error) {
	var waiting, submitted []job.ID
	for page, err := range p.DB.Jobs(ctx, schema.Selector{IDs: schema.Ranges(ids)}) {
		if err != nil {
			return false, nil, err
		}
		for _, j := range page {
			switch {
			case j.State.In(job.Waiting):
				waiting = append(waiting, j.ID)
			case j.State == job.Submitted:
				submitted = append(submitted, j.ID)
			case j.State == job.Done || j.State.In(job.InFarm):
				return false, nil, nil
			}
		}
	}
	inputs, err := p.DB.Inputs(ctx, waiting)
	if err != nil {
		return false, nil, err
	}
	upstreams, err := p.DB.Upstreams(ctx, inputs)
	if err != nil {
		return false, nil, err
	}
	rest := slices.Concat(submitted, slices.DeleteFunc(waiting, func(id job.ID) bool { return upstreams[id].ID != 0 }))
	return allNeedPerson(rest, explain), upstreams, nil
}

func allNeedPerson(ids []job.ID, explain control.Explainer) bool {
	if len(ids) == 0 {
		return true
	}
	reasons, err := explain(ids)
	return err == nil && !slices.ContainsFunc(ids, func(id job.ID) bool { return !slices.Contains(needPerson, reasons[id].Code) })
}
