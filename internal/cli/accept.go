package cli

import (
	"context"
	"slices"

	"crs/internal/check"
	"crs/internal/job"
	"crs/schema"
)

var accept = change{
	verb: "accept", past: "accepted", to: job.Done, from: job.Stopped,
	already: []job.State{job.Done}, stands: "finished",
	rule:     "only a job that is HELD, KILLED or ERROR can be accepted",
	question: "Accept %s as DONE, where the outputs are in place?",
	act:      acceptJobs,
}

func acceptJobs(ctx context.Context, in *Installation, s schema.Selector, observe observer) error {
	who, err := operator()
	if err != nil {
		return err
	}
	stores := check.NewStores(in.Config.Stores)
	defer stores.Close()
	for page, err := range in.DB.Jobs(ctx, s) {
		if err != nil {
			return err
		}
		isStopped := func(j schema.Job) bool { return j.State.In(job.Stopped) }
		stopped := slices.DeleteFunc(slices.Clone(page), func(j schema.Job) bool { return !isStopped(j) })
		observe(nil, slices.DeleteFunc(page, isStopped), nil)
		for few := range slices.Chunk(stopped, schema.DetailPage) {
			accepted, reasons, err := stores.Accept(ctx, in.DB, few, who)
			if err != nil {
				return err
			}
			observe(accepted, slices.DeleteFunc(few, func(j schema.Job) bool { return reasons[j.ID] == nil }), reasons)
		}
	}
	return nil
}
