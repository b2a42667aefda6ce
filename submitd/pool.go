package submitd

import (
	"context"
	"maps"
	"slices"
	"time"

	"crs/internal/farm"
	"crs/internal/job"
	"crs/schema"
)

// pool is submitd's picture of the farm.
type pool struct {
	attempts map[job.ID]*attempt // all that are open
	byTicket map[farm.Ticket]*attempt
	// A cycle looks only at the attempts that are not known to run on some machine. The rest are counted.
	unplaced  set
	onMachine map[string]int

	// What is to be done with them.
	unsent, gone set
	toRelease    set
	toRemove     map[farm.Ticket]bool

	// inDoubt means that a submit may have left parked attempts that the database
	// doesn't know. Nothing is submitted until a check has found none.
	inDoubt   bool
	submitted int // counts the submits that succeeded
	stuck     int // counts the attempts that have given back their slots

	added      int   // counts the attempts, to order them
	beganSum   int64 // of the open attempts, in Unix milliseconds
	slots      farm.Slots
	room       int             // the cores that were ours or free at the last count, or the most that we have run since
	tooBig     map[job.ID]bool // jobs out of line because they fit no machine
	cursor     string
	settledTo  string // a cursor before which no end of an attempt is still to be acted on
	nextCheck  time.Time
	nextCount  time.Time
	lastShared time.Time
	horizon    horizon

	lastDispatch time.Time
	turnover     turnover

	submit, release, remove, check, count, settle, steer lane
}

// attempt is an open attempt.
type attempt struct {
	schema.OpenAttempt
	placement
	queue   *queue
	cores   int // that it counts for in its queue; 0 once it is stuck
	turn    int
	started bool
	machine string
	reason  string   // the farm's, for its end
	kind    job.Kind // likewise
	// unwanted means that its job has moved on, so it is to be removed.
	unwanted bool
	// interrupted is the verdict on an attempt that the farm held or evicted.
	interrupted schema.Verdict

	seenRunning time.Time // the first check that found its job RUNNING

	sending    bool // a submit is under way
	refusals   int  // submits that failed with it in them
	refusedAt  int  // pool.submitted at the last of those
	passedOver int  // checks that found it idle beside free cores
}

type set map[job.ID]*attempt

// first returns the n oldest attempts.
func (s set) first(n int) []*attempt {
	attempts := slices.SortedFunc(maps.Values(s), func(a, b *attempt) int { return a.turn - b.turn })
	return attempts[:min(n, len(attempts))]
}

func newPool() pool {
	return pool{
		attempts: set{}, byTicket: map[farm.Ticket]*attempt{}, unplaced: set{}, onMachine: map[string]int{},
		unsent: set{}, gone: set{}, toRelease: set{}, toRemove: map[farm.Ticket]bool{}, tooBig: map[job.ID]bool{},
		submit:  lane{what: "submit to the farm"},
		release: lane{what: "start jobs in the farm"},
		remove:  lane{what: "remove jobs from the farm"},
		check:   lane{what: "list the farm's jobs"},
		count:   lane{what: "count the farm's cores"},
		settle:  lane{what: "collect results and logs"},
		steer:   lane{what: "tell the farm which machines its waiting jobs may use"},
	}
}

func (s *scheduler) loadAttempts(ctx context.Context) error {
	attempts, cursor, err := s.db.OpenAttempts(ctx)
	if err != nil {
		return err
	}
	for _, open := range attempts {
		s.addAttempt(open)
	}
	s.pool.cursor, s.pool.inDoubt = cursor, len(s.pool.unsent) > 0
	s.pool.settledTo = cursor
	return s.sweepSpool(ctx)
}

// sweepSpool removes the folders of closed attempts, which a crash or a submitd that has lost
// the lead can leave. This may be such a one, so the database has the last word on what is closed.
func (s *scheduler) sweepSpool(ctx context.Context) error {
	found, failed := s.spool.Attempts()
	found = slices.DeleteFunc(found, func(id job.Attempt) bool {
		a := s.pool.attempts[id.Job]
		return a != nil && a.Attempt == id
	})
	if len(found) > 0 {
		open, _, err := s.db.OpenAttempts(ctx)
		if err != nil {
			return err
		}
		for _, id := range found {
			if failed == nil && !slices.ContainsFunc(open, func(a schema.OpenAttempt) bool { return a.Attempt == id }) {
				failed = s.spool.Remove(id)
			}
		}
	}
	if failed != nil {
		s.log.WithError(failed).Warn("tidy the spool")
	}
	return nil
}

func (s *scheduler) addAttempt(open schema.OpenAttempt) {
	a := &attempt{OpenAttempt: open, queue: s.queue(open.Description.Queue), turn: s.pool.added}
	s.pool.added++
	s.pool.beganSum += a.BeganAt.UnixMilli()
	a.setCores(max(open.Description.Resources.CPUs, 1))
	s.pool.attempts[a.Job], s.pool.unplaced[a.Job] = a, a
	if a.Ticket == "" {
		s.pool.unsent[a.Job] = a
	} else {
		s.pool.byTicket[farm.Ticket(a.Ticket)] = a
		a.told = []*farm.Place{{}} // an earlier submitd may have allowed it anywhere
	}
}

func (s *scheduler) dropAttempt(a *attempt) {
	s.disks.vacate(a.Job)
	s.pool.unstick(a)
	s.pool.setWhere(a, false, a.machine)
	a.setCores(0)
	s.pool.beganSum -= a.BeganAt.UnixMilli()
	delete(s.pool.attempts, a.Job)
	delete(s.pool.unplaced, a.Job)
	delete(s.pool.byTicket, farm.Ticket(a.Ticket))
	delete(s.pool.toRemove, farm.Ticket(a.Ticket))
	delete(s.pool.toRelease, a.Job)
	delete(s.pool.gone, a.Job)
}

func (a *attempt) setCores(n int) {
	a.queue.inFarm += n - a.cores
	a.cores = n
}

// setWhere counts an attempt as running or not, and on which machine. One that starts must not be stuck.
func (p *pool) setWhere(a *attempt, started bool, machine string) {
	if p.unplaced[a.Job] == nil {
		p.onMachine[a.machine]--
	}
	if started && machine != "" {
		p.onMachine[machine]++
		delete(p.unplaced, a.Job)
	} else {
		p.unplaced[a.Job] = a
	}
	if started && !a.started {
		a.queue.running += a.cores
	} else if !started && a.started {
		a.queue.running -= a.cores
	}
	a.started, a.machine = started, machine
}

// checkWanted has an attempt removed if its job was killed, destroyed, held or evicted.
func (s *scheduler) checkWanted(a *attempt) {
	if t := s.jobs.Get(a.Job); a.unwanted || t != nil && t.state.In(job.InFarm) && t.attempt == a.N {
		return
	}
	a.unwanted = true
	delete(s.pool.toRelease, a.Job)
	if a.Ticket != "" {
		s.pool.toRemove[farm.Ticket(a.Ticket)] = true
	} else if !a.sending {
		delete(s.pool.unsent, a.Job)
		s.pool.gone[a.Job] = a
	}
}

// maxStuck bounds the attempts that pile up in a farm that won't run them.
const maxStuck = 5000

// stick gives back the slots of an attempt that the farm won't take or can't
// place, so that jobs which can't run don't hide those behind them.
func (p *pool) stick(a *attempt) {
	if a.cores > 0 && !a.started && p.stuck < maxStuck {
		a.setCores(0)
		p.stuck++
	}
}

func (p *pool) unstick(a *attempt) {
	if a.cores == 0 {
		a.setCores(max(a.Description.Resources.CPUs, 1))
		p.stuck--
	}
}

func (p *pool) meanAge(now time.Time) time.Duration {
	if len(p.attempts) == 0 {
		return 0
	}
	return now.Sub(time.UnixMilli(p.beganSum / int64(len(p.attempts))))
}
