// Package demo runs a small campaign through the real commands and daemons, in
// an installation of its own, and checks what comes out.
package demo

import (
	"context"
	"errors"
	"fmt"
	"time"

	"crs/internal/job"
	"crs/internal/tapesim"
)

// stall is how long the demo waits for any job to move before it gives up.
const stall = time.Minute

// View is told how the demo is going.
type View interface {
	Step(text string)
	States(counts job.Counts)
}

// Summary describes a campaign whose outputs and logs were all right.
type Summary struct {
	Jobs       int     `json:"jobs"`
	Events     int     `json:"events"`
	Candidates int     `json:"candidates"`
	Tapes      int     `json:"tapes"`
	Mounts     int     `json:"mounts"`
	Seconds    float64 `json:"seconds"`
}

// Run runs a campaign with the programs in the folder bin. However it ends, it
// leaves nothing running and nothing on disk.
func Run(ctx context.Context, bin string, jobs int, view View) (summary Summary, err error) {
	began := time.Now()
	s, err := newSite(bin)
	if err != nil {
		return summary, err
	}
	defer func() { err = errors.Join(err, s.remove(context.WithoutCancel(ctx))) }()

	summary = Summary{Jobs: jobs, Events: jobs * eventsPerRun, Tapes: (jobs + filesPerTape - 1) / filesPerTape}
	view.Step(fmt.Sprintf("Writing %d raw files to simulated tape, and a job file for each, in %s", jobs, s.dir))
	if err := s.writeCampaign(jobs); err != nil {
		return summary, err
	}
	view.Step("Starting the daemons (crsctl start)")
	if err := s.start(ctx, brisk); err != nil {
		return summary, err
	}
	view.Step("Inserting the jobs into the queues low, default and high (crs_insert)")
	if _, err := s.command(ctx, "crs_insert", s.jobFiles()); err != nil {
		return summary, err
	}
	view.Step("Staging and running them (crs_job -stat)")
	ended, err := s.watch(ctx, view)
	if err != nil {
		return summary, err
	}
	view.Step("Checking every output and log")
	if summary.Candidates, err = s.verify(ctx, jobs, ended); err != nil {
		return summary, err
	}
	stats, err := tapesim.Control{Root: s.tape()}.Stats(ctx)
	summary.Mounts, summary.Seconds = stats.Mounts, time.Since(began).Seconds()
	return summary, err
}
