package monitor

import (
	"context"
	"fmt"
	"math"
	"time"

	"crs/internal/job"
	"crs/schema"
)

const listLength = 100

type listing struct {
	Filter   filter
	Queues   []schema.Queue
	Verbs    []verb
	Counts   *job.Counts // of the jobs that match but for their state
	Matching int
	Found    bool // the search has ended
	Jobs     []schema.Job
	Named    []schema.Job // the job whose id was searched for
	Paged    bool         // these are not the newest
	Older    string       // the address of the next page
}

func jobList(v *visit) error {
	query := v.r.URL.Query()
	f, err := parseFilter(query)
	if err != nil {
		return err
	}
	l, below := listing{Filter: f, Verbs: verbs, Paged: query.Has("below")}, job.ID(math.MaxInt64)
	if l.Paged {
		if below, err = parseID(query.Get("below")); err != nil {
			return err
		}
	}
	if l.Queues, err = v.db.Queues(v.r.Context()); err != nil {
		return err
	}
	if id, notID := parseID(f.Fields["q"]); notID == nil {
		if l.Named, err = v.db.Load(v.r.Context(), []job.ID{id}); err != nil {
			return err
		}
	}
	jobs := v.lists.read(v, f.With("below", fmt.Sprint(below)), time.Second, func(ctx context.Context) ([]schema.Job, error) {
		return v.db.Newest(ctx, f.Selector, below, listLength+1)
	})
	if l.Found = jobs != nil; l.Found {
		if l.Jobs = *jobs; len(l.Jobs) > listLength {
			l.Jobs = l.Jobs[:listLength]
			l.Older = f.With("below", fmt.Sprint(l.Jobs[listLength-1].ID))
		}
	}
	anyState := f.Selector
	anyState.States = nil
	if l.Counts = v.count(f.With("state", ""), anyState); l.Counts != nil {
		for state, n := range *l.Counts {
			if len(f.States) == 0 || state.In(f.States) {
				l.Matching += n
			}
		}
	}
	return render(v, "jobs", "Jobs", l)
}
