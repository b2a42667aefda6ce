package submitd

import (
	"context"
	"time"

	"crs/internal/job"
	"crs/schema"
	"crs/stager"
)

// scheduler is submitd's picture of the jobs that are waiting or in the farm.
type scheduler struct {
	*site
	db    *schema.Leader
	start func(call)
	now   time.Time

	jobs     job.Table[tracked]
	unread   unread
	queues   map[string]*queue
	retries  map[job.ID]backOff // jobs in RETRY
	nextRead time.Time          // of the database, unless a command wakes submitd first

	chains      chains
	productions map[string]*production
	disks       disks

	gathering gathering
	planner   *stager.Planner
	tapes     []*tapeSystem

	pool      pool
	health    health
	hosts     hosts
	callbacks callbacks
	post      post
	sweeper   sweeper
}

func newScheduler(site *site, db *schema.Leader, start func(call)) *scheduler {
	return &scheduler{
		site: site, db: db, start: start,
		unread:      unread{first: firstReading, later: laterReading},
		queues:      map[string]*queue{},
		retries:     map[job.ID]backOff{},
		chains:      chains{},
		productions: map[string]*production{},
		disks:       disks{pools: newDiskPools(site.cfg.Stores), gates: map[diskNeed]*gate{}, placed: map[job.ID][]diskPart{}},
		planner:     stager.NewPlanner(site.cfg.Staging.Planner()),
		tapes:       newTapeSystems(site.stagers),
		pool:        newPool(),
		health:      newHealth(site.cfg.Retry),
		hosts:       newHosts(),
		callbacks:   callbacks{running: map[int64]bool{}, due: true},
		post:        newPost(site, db),
	}
}

// cycle moves every job as far as it can go without waiting for anything.
func (s *scheduler) cycle(ctx context.Context, now time.Time) error {
	s.now = now
	for _, step := range []func(context.Context) error{
		s.readChanges,     // what commands and logserver have done
		s.readMore,        // of the backlog, after a start
		s.followFarm,      // what the farm has done
		s.settle,          // attempts that have left it
		s.mend,            // avoid bad machines, and give back the tries that they cost
		s.requeue,         // RETRY → QUEUED
		s.feedProductions, // jobs that their limits now allow
		s.tendDisks,       // likewise for the disk pools
		s.stage,           // QUEUED → STAGING, and calls to the tape systems
		s.place,           // recall the jobs that a machine can take again
		s.dispatch,        // share out the free slots: → SUBMITTED
		s.driveFarm,       // submit, release and remove
		s.runCallbacks,    // on_complete and on_error
		s.sendMail,        // digests of the notices
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// load builds the picture from the database.
func (s *scheduler) load(ctx context.Context, now time.Time) error {
	s.now = now
	if err := s.db.WantEvents(ctx, s.cfg.Mail.Wanted()); err != nil {
		return err
	}
	if err := s.loadAttempts(ctx); err != nil {
		return err
	}
	if err := s.loadDisks(ctx); err != nil {
		return err
	}
	if err := s.readProductions(ctx); err != nil {
		return err
	}
	if err := s.loadJobs(ctx); err != nil {
		return err
	}
	for _, a := range s.pool.attempts {
		s.checkWanted(a)
	}
	return s.loadStageRequests(ctx)
}

// readChanges takes in what others have written to the database.
func (s *scheduler) readChanges(ctx context.Context) error {
	if s.now.Before(s.nextRead) {
		return nil
	}
	if err := s.db.Keep(ctx); err != nil {
		return err
	}
	ids, err := s.db.TakeInbox(ctx)
	if err != nil {
		return err
	}
	if len(ids) == 0 {
		s.nextRead = s.now.Add(time.Second)
	} else {
		s.callbacks.due = true // a person may have accepted a job, and even destroyed it since
	}
	if err := s.readProductions(ctx); err != nil {
		return err
	}
	if err := s.refresh(ctx, ids); err != nil {
		return err
	}
	if err := s.readHosts(ctx); err != nil {
		return err
	}
	return s.readQueues(ctx)
}
