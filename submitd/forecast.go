package submitd

import (
	"context"
	"slices"
	"time"

	"crs/internal/config"
	"crs/internal/job"
	"crs/jobfile"
	"crs/schema"
	"crs/stager"
	"crs/stager/backends"
	"crs/stager/sim"
)

// Outlook is what a model makes of the backlog.
type Outlook struct {
	sim.Result
	Unplaced int // files whose tape is not known
	Unsized  int // files whose size is not known
	Paused   int // jobs that are left out, as they would never end
}

// Forecast plays the waiting jobs through submitd's planner. It needs only the database.
func Forecast(ctx context.Context, cfg *config.Config, db *schema.DB, site sim.Site, now time.Time) (Outlook, error) {
	rows, err := db.Queues(ctx)
	if err != nil {
		return Outlook{}, err
	}
	requests, err := db.StageRequests(ctx)
	if err != nil {
		return Outlook{}, err
	}
	b := storedBacklog{cfg: cfg, now: now, queues: plannerQueues(rows), arrived: map[stager.File]bool{}, unplaced: map[stager.File]bool{}, unsized: map[stager.File]bool{}}
	for _, r := range requests {
		b.arrived[stager.File{Store: r.Store, Path: r.Path}] = r.State == job.FileReady
	}
	for page, err := range db.Jobs(ctx, schema.Selector{States: job.Waiting}) {
		if err != nil {
			return Outlook{}, err
		}
		if err := b.read(ctx, db, page); err != nil {
			return Outlook{}, err
		}
	}
	result, err := sim.Forecast(ctx, slices.Values(b.jobs), cfg.Staging.Planner(), b.queues, site)
	return Outlook{result, len(b.unplaced), len(b.unsized), b.paused}, err
}

// storedBacklog is the waiting jobs, as the planner would be given them.
type storedBacklog struct {
	cfg                        *config.Config
	now                        time.Time
	queues                     map[string]stager.Queue
	arrived, unplaced, unsized map[stager.File]bool
	jobs                       []stager.Job
	paused                     int
}

func (b *storedBacklog) read(ctx context.Context, db *schema.DB, page []schema.Job) error {
	rows, err := db.Inputs(ctx, schema.IDsOf(page))
	for _, j := range page {
		if b.queues[j.Queue].Paused {
			b.paused++
			continue
		}
		onTape := slices.DeleteFunc(rows[j.ID], func(in schema.Input) bool { return backends.Kind(b.cfg.Stores[in.Store]) == "none" })
		inputs := plannerInputs(onTape, b.now.Add(-b.cfg.Staging.CacheLifetime.Duration))
		for i, in := range inputs {
			inputs[i].OnDisk = in.OnDisk || b.arrived[in.File]
			if in.Place.Tape == "" && !inputs[i].OnDisk {
				b.unplaced[in.File] = true
			}
			if in.Place.Size == 0 {
				b.unsized[in.File] = true
			}
		}
		b.jobs = append(b.jobs, stager.Job{ID: j.ID, Queue: j.Queue, Inputs: inputs, Urgent: j.Priority > jobfile.DefaultPriority})
	}
	return err
}
