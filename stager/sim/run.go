package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"crs/internal/job"
	"crs/stager"
)

const usualCycle = 10 * time.Second

// longestIdle is how long a run may go without a job starting before the rule is taken to be stuck.
const longestIdle = 365 * 24 * time.Hour

// run plays submitd's part between a rule, a cache and a farm.
type run struct {
	*Campaign
	Conditions
	rule  Rule
	cache *cache
	farm  *farm

	now       time.Duration
	inserted  int
	importing []int // jobs, in the order in which they started
	started   int
	lastStart time.Duration
	starts    []time.Duration
}

// Run plays a campaign to its end.
func Run(ctx context.Context, c *Campaign, rule Rule, in Conditions) (Outcome, error) {
	if in.Drives < 1 || in.Slots < 1 || in.JobTime < 0 {
		return Outcome{}, errors.New("a site needs at least one drive and one slot, and a job time that is not negative")
	}
	in.Cycle, in.Import = cmp.Or(in.Cycle, usualCycle), cmp.Or(in.Import, time.Minute)
	r := &run{Campaign: c, Conditions: in, rule: rule, cache: newCache(c, in), farm: newFarm(c, in), starts: make([]time.Duration, len(c.Jobs))}
	for ; r.started < len(c.Jobs); r.now += in.Cycle {
		if err := ctx.Err(); err != nil {
			return Outcome{}, err
		}
		if r.now-r.lastStart > in.JobTime+longestIdle {
			return Outcome{}, fmt.Errorf("no job started for a year, with %d left", len(c.Jobs)-r.started)
		}
		r.tellNews()
		r.carryOut(rule.Step(r.clock()))
		r.startJobs()
	}
	out := r.cache.outcome()
	if out.Starts = r.starts; r.started > 0 {
		out.Duration = r.lastStart + in.JobTime
	}
	return out, nil
}

func (r *run) clock() time.Time { return time.Unix(0, 0).Add(r.now) }

func (r *run) tellNews() {
	for _, f := range r.cache.advance(r.now) {
		r.rule.Arrived(r.Files[f].File, r.clock())
	}
	for len(r.importing) > 0 && r.starts[r.importing[0]]+r.Import <= r.now {
		r.rule.Remove(job.ID(r.importing[0] + 1))
		r.importing = r.importing[1:]
	}
	last := len(r.Jobs)
	if r.Batch > 0 {
		last = min(last, r.inserted+r.Batch)
	}
	if r.Backlog > 0 {
		last = min(last, r.started+r.Backlog)
	}
	for ; r.inserted < last && r.Jobs[r.inserted].At <= r.now; r.inserted++ {
		r.rule.Add(r.job(r.inserted), r.clock())
	}
}

func (r *run) carryOut(plan stager.Plan) {
	for _, f := range plan.Release {
		r.cache.release(f)
	}
	for _, f := range plan.Request {
		r.cache.request(f)
	}
	for _, f := range plan.Renew {
		r.cache.request(f)
	}
	r.farm.recall(plan.Unready)
	r.farm.offer(plan.Ready)
}

// startJobs fills the free slots. A job that finds a file purged goes back to wait for it.
func (r *run) startJobs() {
	for {
		i, ok := r.farm.next(r.now)
		if !ok {
			return
		}
		missing := r.cache.read(r.Jobs[i].Files)
		for _, f := range missing {
			r.farm.recall(r.rule.Purged(f))
			r.cache.request(f)
		}
		if len(missing) == 0 {
			r.farm.start(i, r.now)
			r.importing = append(r.importing, i)
			r.starts[i], r.lastStart = r.now, r.now
			r.started++
		}
	}
}
