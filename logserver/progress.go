package logserver

import (
	"context"
	"slices"
	"sync"
	"time"
	"unicode"

	"github.com/sirupsen/logrus"

	"crs/internal/job"
)

const (
	maxBatch   = 1000
	maxMachine = 253 // characters, as in the longest host name
	// recordGap lets reports collect, as a commit costs the database far more than a report in it.
	recordGap = 200 * time.Millisecond
)

// steps are the states that a runner may report.
var steps = []job.State{job.Importing, job.Running, job.Exporting}

// machineName makes a worker's name safe to store and to print.
func machineName(name string) string {
	runes := []rune(name)
	runes = runes[:min(len(runes), maxMachine)]
	for i, r := range runes {
		if !unicode.IsPrint(r) {
			runes[i] = '?'
		}
	}
	return string(runes)
}

// plausible replaces a time that only a wrong clock could give, and that a database might refuse for ever.
func plausible(at, now time.Time) time.Time {
	if at.After(now) || at.Before(now.AddDate(-1, 0, 0)) {
		return now
	}
	return at
}

// reports holds progress until it is recorded: each step of an attempt once, however often it is sent.
type reports struct {
	wake chan struct{}

	mu      sync.Mutex
	pending []job.Progress
	held    map[step]bool
}

type step struct {
	attempt job.Attempt
	state   job.State
}

func newReports() *reports {
	return &reports{wake: make(chan struct{}, 1), held: map[step]bool{}}
}

func (r *reports) add(p job.Progress) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if key := (step{p.Attempt, p.State}); !r.held[key] {
		r.held[key] = true
		r.pending = append(r.pending, p)
		signal(r.wake)
	}
}

func (r *reports) oldest() []job.Progress {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.pending[:min(len(r.pending), maxBatch)])
}

func (r *reports) dropOldest(n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.pending[:n] {
		delete(r.held, step{p.Attempt, p.State})
	}
	r.pending = r.pending[n:]
}

// deliver passes reports to record, in the order they came, until ctx ends.
// Those left over are not lost: runners send theirs again to the next server.
func (r *reports) deliver(ctx context.Context, record func(context.Context, []job.Progress) error, log logrus.FieldLogger) {
	delay := newBackOff()
	for ctx.Err() == nil {
		batch := r.oldest()
		if len(batch) == 0 {
			select {
			case <-r.wake:
			case <-ctx.Done():
			}
			continue
		}
		if err := record(ctx, batch); err == nil {
			r.dropOldest(len(batch))
			delay.Reset()
			if len(batch) < maxBatch {
				pause(ctx, recordGap)
			}
		} else if ctx.Err() == nil {
			log.WithError(err).Warn("cannot record the progress of jobs; will try again")
			pause(ctx, delay.NextBackOff())
		}
	}
}
