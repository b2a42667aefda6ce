package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"crs/internal/job"
	"crs/internal/spool"
	"crs/logserver"
	"crs/schema"
)

const (
	// orderTimeout is how long a command waits for a runner, without -timeout.
	orderTimeout = 15 * time.Minute
	// orderPoll is how often it looks for the outcome.
	orderPoll = 200 * time.Millisecond
)

var (
	halt = change{
		verb: "halt", past: "halted", to: job.Halted, from: []job.State{job.Running},
		already:  []job.State{job.Halted},
		rule:     "only a job that is RUNNING can be halted",
		question: "Halt %s?",
	}
	archive = change{
		verb: "archive", past: "archived", to: job.Archived, from: []job.State{job.Running},
		already:  []job.State{job.Archived},
		rule:     "only a job that is RUNNING can be archived",
		ifHalted: "; use crs_job -restart %[1]d, and -archive once it runs, or take its files from the halted.tar that crs_job -long -verbose %[1]d names",
		question: "Stop and archive %s?",
	}
	restart = change{
		verb: "restart", past: "restarted", stands: "under way", to: job.Queued, from: []job.State{job.Halted},
		already: job.Moving,
		rule:    "only a job that is HALTED can be restarted",
		act: func(ctx context.Context, in *Installation, s schema.Selector, observe observer) error {
			return in.DB.Restart(ctx, s, observe.byState)
		},
	}
)

func attemptOf(j schema.Job) job.Attempt { return job.Attempt{Job: j.ID, N: j.Attempt} }

// order gives a job's runner an order. One that logserver does not take is withdrawn.
func (in *Installation) order(ctx context.Context, j schema.Job, kind spool.OrderKind) (spool.OrderFiles, error) {
	o, err := in.spool().Place(attemptOf(j), kind)
	files := in.spool().Files(attemptOf(j), o)
	if errors.Is(err, os.ErrNotExist) {
		return files, errors.New("it has just left the farm")
	} else if err != nil {
		return files, err
	}
	if err = logserver.Nudge(ctx, in.Config.Home.Logserver(), in.spool(), attemptOf(j)); err != nil {
		_ = os.Remove(files.Order) // fails only if the attempt has gone
	}
	if errors.Is(err, logserver.ErrAway) {
		err = errors.New("logserver is down, and orders go through it; start it with crsctl logserver start")
	}
	return files, err
}

// refusal returns why a runner has declined an order, if it has.
func refusal(files spool.OrderFiles) error {
	if reason, err := os.ReadFile(files.Refusal); err == nil {
		return errors.New(string(reason))
	}
	return nil
}

// stopping returns crs_job -halt or -archive.
func (o *jobOptions) stopping(c change, kind spool.OrderKind) selectionWork {
	return func(cmd *cobra.Command, in *Installation, s *selection) error {
		c.act = func(ctx context.Context, in *Installation, s schema.Selector, observe observer) error {
			stop := stopOrders{in: in, to: c.to, observe: observe, waiting: map[job.ID]placedOrder{}}
			for page, err := range in.DB.Jobs(ctx, s) {
				if err != nil {
					return err
				}
				stop.place(ctx, page, kind)
			}
			return stop.await(ctx, cmp.Or(o.timeout, orderTimeout))
		}
		return o.work(c)(cmd, in, s)
	}
}

// stopOrders follows the orders of one command to their outcomes.
type stopOrders struct {
	in      *Installation
	to      job.State
	observe observer
	waiting map[job.ID]placedOrder
}

type placedOrder struct {
	job   schema.Job
	files spool.OrderFiles
}

func (s *stopOrders) fail(j schema.Job, why error) {
	s.observe(nil, []schema.Job{j}, map[job.ID]error{j.ID: why})
}

func (s *stopOrders) place(ctx context.Context, page []schema.Job, kind spool.OrderKind) {
	for _, j := range page {
		_, gone := os.Stat(s.in.spool().Dir(attemptOf(j)))
		overtakesKill := kind == spool.Archive && j.State == job.Killed && gone == nil
		if j.State != job.Running && !overtakesKill {
			s.observe(nil, []schema.Job{j}, nil)
		} else if files, err := s.in.order(ctx, j, kind); err != nil {
			s.fail(j, err)
		} else {
			s.waiting[j.ID] = placedOrder{j, files}
		}
	}
}

func (s *stopOrders) await(ctx context.Context, timeout time.Duration) error {
	for deadline := time.Now().Add(timeout); len(s.waiting) > 0; {
		if err := pause(ctx, orderPoll); err != nil {
			return err
		}
		if err := s.review(ctx); err != nil {
			return err
		}
		if time.Now().After(deadline) {
			break
		}
	}
	for _, p := range s.waiting {
		s.fail(p.job, fmt.Errorf("there is no outcome after %s, and the order stands; see crs_job -log and crsctl status", timeout))
	}
	return nil
}

// review reports the orders that have been declined, or whose attempts have been settled.
func (s *stopOrders) review(ctx context.Context) error {
	var ended []job.ID
	for id, p := range s.waiting {
		_, gone := os.Stat(p.files.Order) // first, since a refusal is written before its order goes
		if err := refusal(p.files); err != nil {
			s.fail(p.job, err)
			delete(s.waiting, id)
		} else if gone != nil {
			ended = append(ended, id)
		}
	}
	for page, err := range s.in.DB.Jobs(ctx, schema.Selector{IDs: append(schema.Ranges(ended), noJob)}) {
		if err != nil {
			return err
		}
		for _, j := range page {
			if j.State == s.to {
				s.observe([]schema.Job{j}, nil, nil)
			} else {
				s.fail(j, errors.New("its attempt ended before the order was carried out"))
			}
			delete(s.waiting, j.ID)
		}
	}
	for _, id := range ended {
		if p, left := s.waiting[id]; left {
			s.fail(p.job, errors.New("it has been removed from CRS meanwhile"))
			delete(s.waiting, id)
		}
	}
	return nil
}
