package cli

import (
	"context"
	"slices"

	"crs/internal/job"
	"crs/schema"
)

// change is a verb that acts on jobs.
type change struct {
	verb, past string
	to         job.State // empty to destroy
	from       []job.State
	// already has the states in which the verb has nothing left to do.
	already []job.State
	// rule tells a user why a job in another state was refused.
	rule string
	// question, where there is one, is put to a person first. It takes the number of jobs.
	question string
}

var (
	submit = change{
		verb: "submit", past: "submitted", to: job.Queued, from: []job.State{job.Created},
		already: slices.Concat(job.Waiting, job.InFarm, []job.State{job.Done}),
		rule:    "reset it first",
	}
	reset = change{
		verb: "reset", past: "reset", to: job.Created, from: job.Created.Sources(),
		already: []job.State{job.Created},
		rule:    "only a job that is HELD, KILLED or ERROR can be reset",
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
	}
)

func (c change) apply(ctx context.Context, db *schema.DB, s schema.Selector, observe schema.Observer) error {
	if c.to == "" {
		return db.Destroy(ctx, s, observe)
	}
	return db.Move(ctx, s, c.to, observe)
}

// repeats reports whether the verb had been done to a job that has since left CRS.
func (c change) repeats(a absentee) bool {
	return a.last != "" && (c.to == "" || a.last == c.to || a.last == job.Done && a.last.In(c.already))
}
