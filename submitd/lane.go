package submitd

import (
	"context"
	"sync"
	"time"
)

// A call is work outside the cycle. It runs on another goroutine and must not
// touch the scheduler. What it returns runs between cycles, and may.
type call func(context.Context) (finish func() error)

// calls runs calls, and hands back what finishes them.
type calls struct {
	ctx      context.Context
	cancel   context.CancelFunc
	running  sync.WaitGroup
	finished chan func() error
}

func newCalls(ctx context.Context) *calls {
	ctx, cancel := context.WithCancel(ctx)
	return &calls{ctx: ctx, cancel: cancel, finished: make(chan func() error)}
}

func (c *calls) start(work call) {
	c.running.Go(func() {
		finish := work(c.ctx)
		if c.ctx.Err() != nil {
			return // it was cut short, and its outcome means nothing
		}
		select {
		case c.finished <- finish:
		case <-c.ctx.Done():
		}
	})
}

func (c *calls) stop() {
	c.cancel()
	c.running.Wait()
}

// A lane carries one kind of call, one at a time, and backs off while they fail.
type lane struct {
	what    string // completes "cannot …"
	busy    bool
	pause   time.Duration
	retryAt time.Time
}

const firstPause, longestPause = 250 * time.Millisecond, 30 * time.Second

func (l *lane) free(now time.Time) bool { return !l.busy && !now.Before(l.retryAt) }

// launch runs work in a lane that is free, and afterwards passes its error to then.
func (s *scheduler) launch(l *lane, work func(context.Context) error, then func(error) error) {
	l.busy = true
	s.start(func(ctx context.Context) func() error {
		err := work(ctx)
		return func() error {
			l.busy = false
			if err == nil {
				l.pause = 0
			} else {
				l.pause = min(max(2*l.pause, firstPause), longestPause)
			}
			l.retryAt = s.now.Add(l.pause)
			s.troubles.set(l.what, err, s.now)
			return then(err)
		}
	})
}

// onDisk does n pieces of work on files, several at a time so that their waits overlap, and returns the error of each.
func onDisk(n int, do func(i int) error) []error {
	const workers = 8
	faults := make([]error, n)
	var wg sync.WaitGroup
	for w := range min(n, workers) {
		wg.Go(func() {
			for i := w; i < n; i += workers {
				faults[i] = do(i)
			}
		})
	}
	wg.Wait()
	return faults
}
