// Package submitd is the daemon that decides: which files to stage, which jobs
// to hand to the farm, and what each attempt came to.
//
// One goroutine runs the cycle and owns the scheduler, a picture of the
// database in memory. Calls to the outside run beside it in lanes, so that a
// hung service stalls only itself. An intent is committed before such a call
// and its outcome after it, so the picture can be thrown away at any moment
// and read again. That is also how a database error is handled.
package submitd

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"crs/internal/config"
	"crs/internal/control"
	"crs/internal/job"
	"crs/schema"
)

// tick is the longest pause between cycles.
const tick = 200 * time.Millisecond

// Run serves an installation until ctx ends. It fails if it can't start, and
// otherwise calls ready and rides out whatever comes.
func Run(ctx context.Context, cfg *config.Config, log *logrus.Logger, ready func()) error {
	db, err := schema.Open(ctx, cfg.Database.DSN, cfg.Home.Database())
	if err != nil {
		return err
	}
	defer db.Close()
	leader, err := db.Lead(ctx)
	if err != nil {
		return err
	}
	site, err := openSite(ctx, cfg, db, log)
	if err != nil {
		return errors.Join(err, leader.Resign())
	}
	defer site.close()

	wake := make(chan struct{}, 1)
	questions := make(questions)
	stop, err := control.Serve(cfg.Home.Run(), func() control.Health {
		select {
		case wake <- struct{}{}:
		default:
		}
		return site.troubles.health()
	}, func(ids []job.ID) (map[job.ID]control.Reason, error) { return questions.ask(ids, site.troubles) })
	if err != nil {
		return errors.Join(err, leader.Resign())
	}
	defer stop()
	var chores sync.WaitGroup
	defer chores.Wait() // Run returns only once ctx has ended
	chores.Go(func() { site.keepHouse(ctx, db) })
	chores.Go(func() { keepHistory(ctx, db) })
	chores.Go(func() { limitMemory(ctx) })
	ready()

	for {
		if err == nil {
			err = serve(ctx, site, leader, wake, questions)
			_ = leader.Resign() // it fails only where the lead is lost already
		}
		if ctx.Err() != nil {
			return nil
		}
		site.troubles.set(usingDatabase, err, time.Now())
		if !sleep(ctx, time.Second) {
			return nil
		}
		leader, err = db.Lead(ctx)
	}
}

const usingDatabase = "use the database"

// serve runs cycles until the database fails or ctx ends.
func serve(ctx context.Context, site *site, db *schema.Leader, wake <-chan struct{}, questions questions) error {
	calls := newCalls(ctx)
	defer calls.stop()
	s := newScheduler(site, db, calls.start)
	if err := s.load(ctx, time.Now()); err != nil {
		return err
	}
	var gc collector
	defer gc.suit(0)
	timer := time.NewTimer(tick)
	for {
		if err := s.cycle(ctx, time.Now()); err != nil {
			return err
		}
		site.troubles.set(usingDatabase, nil, s.now)
		gc.suit(s.jobs.Len())
		if s.unread.left() {
			timer.Reset(0)
		} else {
			timer.Reset(tick)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-timer.C:
		case <-wake:
			s.nextRead = time.Time{}
		case q := <-questions:
			// The asker has read the database, so the picture catches up first.
			s.nextRead = time.Time{}
			if err := s.cycle(ctx, time.Now()); err != nil {
				close(q.answer)
				return err
			}
			q.answer <- s.explain(q.ids)
		case finish := <-calls.finished:
			s.now = time.Now()
			if err := finish(); err != nil {
				return err
			}
		}
	}
}

// sleep reports whether ctx outlasted the time.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
