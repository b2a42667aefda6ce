package submitd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"crs/internal/farm"
	"crs/internal/job"
	"crs/internal/spool"
	"crs/jobfile"
	"crs/schema"
	"crs/stager"
)

// maxSettle is the most attempts closed in one transaction.
const maxSettle = 500

// settle closes the attempts that have left the farm. Their logs are completed
// first, so that whoever sees a job's end finds the whole of its log.
func (s *scheduler) settle(ctx context.Context) error {
	p := &s.pool
	if len(p.gone) == 0 || !p.settle.free(s.now) {
		return nil
	}
	var batch []departed
	for _, a := range p.gone.first(maxSettle) {
		d := departed{OpenAttempt: a.OpenAttempt, machine: a.machine, ending: ending{reason: a.reason, kind: a.kind}}
		if a.unwanted {
			d.overruled = cmp.Or(a.interrupted, schema.Verdict{State: job.Killed, Machine: a.machine})
		}
		batch = append(batch, d)
	}
	cursor, waiting := p.cursor, len(p.gone)
	var outcomes []schema.Outcome
	var litter []jobfile.File
	s.launch(&p.settle, func(context.Context) (failed error) {
		all, left := make([]schema.Outcome, len(batch)), make([][]jobfile.File, len(batch))
		for i, err := range onDisk(len(batch), func(i int) (err error) {
			all[i], left[i], err = s.collect(batch[i])
			return err
		}) {
			if failed = cmp.Or(err, failed); err == nil {
				outcomes, litter = append(outcomes, all[i]), append(litter, left[i]...)
			}
		}
		return failed
	}, func(error) error {
		// Only its event says why an attempt left no result, so a restart must find that again.
		if len(outcomes) == waiting {
			p.settledTo = cursor
		}
		return s.close(ctx, outcomes, litter)
	})
	return nil
}

// departed is an attempt that has left the farm.
type departed struct {
	schema.OpenAttempt
	ending
	overruled schema.Verdict // why it was removed, if it was
	machine   string         // the farm's name for it
}

// collect reads an attempt's result and completes its job's log. It also lists what to remove from the stores.
// Unless the attempt was overruled, the outcome has its failure and no state yet.
func (s *site) collect(d departed) (schema.Outcome, []jobfile.File, error) {
	dir := s.spool.Dir(d.Attempt)
	result, err := spool.ReadResult(dir)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable && !errors.Is(err, fs.ErrNotExist) {
		return schema.Outcome{}, nil, err
	}
	if err == nil && result.Attempt == d.Attempt {
		d.result = result
	} else if crash, _ := os.ReadFile(filepath.Join(dir, farm.StderrFile)); len(crash) > 0 {
		line, _, _ := strings.Cut(string(crash), "\n")
		d.reason += "; crs_run said: " + line
	}
	if d.obeyed() == job.Archived && d.overruled.State == job.Killed {
		d.overruled = schema.Verdict{}
	}
	o := schema.Outcome{
		OpenAttempt: d.OpenAttempt, Verdict: cmp.Or(d.overruled, schema.Verdict{Failure: d.failure(), Machine: cmp.Or(d.result.Machine, d.machine)}),
		FarmName: d.machine, Steps: d.result.Steps, Inputs: d.result.Inputs, Outputs: d.result.Outputs, Usage: d.result.Usage,
		Untidy: d.result.Untidy, Intents: d.result.Intents, Obeyed: d.obeyed(), Partials: d.result.Partials,
	}
	note := ""
	if o.State != "" || o.Failure.Code == job.CodeFarm {
		note = fmt.Sprintf("submitd: attempt %d ended as %s", d.N, cmp.Or(o.State, job.Error))
		if o.Failure.Failed() {
			note += fmt.Sprintf(" with code %d: %s", o.Failure.Code, o.Failure.Text)
		}
	}
	if err := s.logs.Finish(s.spool, d.Attempt, note); err != nil {
		return o, nil, err
	}
	if d.result.State == job.Done && o.State == "" && d.N > 1 {
		_ = s.logs.DiscardHalted(d.Job) // or else it goes with the log
	}
	if d.result.State == "" && d.Ticket != "" {
		o.Untidy = true
		if o.Intents, err = s.spool.Intents(d.Attempt); err != nil {
			return o, nil, err
		}
	}
	return o, litterOf(o, d.result.Marked), nil
}

// judgeOutcomes gives a verdict to each outcome that lacks one.
func (s *scheduler) judgeOutcomes(ctx context.Context, outcomes []schema.Outcome) error {
	var ids []job.ID
	trials := map[job.ID]trial{}
	for _, o := range outcomes {
		if o.State == "" {
			trials[o.Job], ids = trial{failure: o.Failure, usage: o.Usage}, append(ids, o.Job)
		}
	}
	verdicts, err := s.decide(ctx, ids, trials)
	for i, o := range outcomes {
		if v, ok := verdicts[o.Job]; ok {
			v.State, v.Machine = cmp.Or(o.Obeyed, v.State), o.Machine
			outcomes[i].Verdict = v
		}
	}
	return err
}

func (s *scheduler) close(ctx context.Context, outcomes []schema.Outcome, litter []jobfile.File) error {
	if err := s.judgeOutcomes(ctx, outcomes); err != nil {
		return err
	}
	s.disks.noteDisks(outcomes)
	if err := s.db.Settle(ctx, outcomes, s.pool.settledTo); err != nil {
		return err
	}
	ids := make([]job.ID, len(outcomes))
	for i, o := range outcomes {
		ids[i] = o.Job
		a := s.pool.attempts[o.Job]
		if o.State == job.Done { // jobs that fail at once must not draw more after them
			s.pool.turnover.add(a.cores, s.now)
		}
		s.dropAttempt(a)
		for n, f := range o.Description.Inputs {
			if n < len(o.Inputs) && o.Inputs[n].State == job.FileMiss {
				s.missed(stager.File{Store: f.Store, Path: f.Path})
			}
		}
	}
	s.callbacks.due = true
	s.sweep(litter)
	s.start(func(context.Context) func() error {
		for _, o := range outcomes {
			if err := s.spool.Remove(o.Attempt); err != nil {
				s.log.WithError(err).Warn("tidy the spool")
			}
		}
		return func() error { return nil }
	})
	return s.refresh(ctx, ids)
}
