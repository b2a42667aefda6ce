package cli

import (
	"cmp"
	"context"
	"slices"

	"crs/internal/job"
	"crs/schema"
)

// change is a verb that acts on jobs.
type change struct {
	verb, past string
	to         job.State // where it leaves them, if that is one state
	from       []job.State
	// already has the states in which the verb has nothing left to do.
	already []job.State
	// stands is what to call those jobs, where past would not be true of them.
	stands string
	// rule tells a user why a job in another state was refused.
	rule string
	// ifHalted is added for a job that is HALTED. It takes the id.
	ifHalted string
	// question, where there is one, is put to a person first. It takes the number of jobs.
	question string
	// act makes the change, unless that is a plain move.
	act func(ctx context.Context, in *Installation, s schema.Selector, observe observer) error
}

// observer is a schema.Observer that also hears why jobs were left whose state allowed the change.
type observer func(changed, left []schema.Job, reasons map[job.ID]error)

func (o observer) byState(changed, left []schema.Job) { o(changed, left, nil) }

var (
	submit = change{
		verb: "submit", past: "submitted", to: job.Queued, from: []job.State{job.Created},
		already: slices.Concat(job.Moving, []job.State{job.Done}),
		rule:    "reset it first",
	}
	reset = change{
		verb: "reset", past: "reset", to: job.Created, from: job.Stopped,
		already: []job.State{job.Created},
		rule:    "only a job that is HELD, KILLED or ERROR can be reset, or one that is HALTED or ARCHIVED",
		act:     resetAndDiscard,
	}
	kill = change{
		verb: "kill", past: "killed", to: job.Killed, from: job.Killed.Sources(),
		already:  []job.State{job.Killed},
		rule:     "it has ended, and there is nothing to kill",
		question: "Kill %s?",
	}
	destroy = change{
		verb: "destroy", past: "destroyed", from: job.States,
		question: "Destroy %s? Logs and outputs stay.",
		act: func(ctx context.Context, in *Installation, s schema.Selector, observe observer) error {
			return in.DB.Destroy(ctx, s, observe.byState)
		},
	}
)

func (c change) apply(ctx context.Context, in *Installation, s schema.Selector, observe observer) error {
	if c.act != nil {
		return c.act(ctx, in, s, observe)
	}
	return in.DB.Move(ctx, s, c.to, observe.byState)
}

// repeats reports whether the verb had been done to a job that has since left CRS.
func (c change) repeats(a absentee) bool {
	return a.last != "" && (c.verb == destroy.verb || a.last == c.to || a.last == job.Done && a.last.In(c.already))
}

// resetAndDiscard resets jobs, and removes what their halts saved.
func resetAndDiscard(ctx context.Context, in *Installation, s schema.Selector, observe observer) error {
	var failed error
	err := in.DB.Move(ctx, s, job.Created, func(changed, left []schema.Job) {
		for _, j := range changed {
			if j.Attempt > 0 {
				failed = cmp.Or(in.logs().DiscardHalted(j.ID), failed)
			}
		}
		observe.byState(changed, left)
	})
	return cmp.Or(err, failed)
}
