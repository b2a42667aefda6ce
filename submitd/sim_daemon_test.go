package submitd

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"

	"crs/internal/job"
	"crs/jobfile"
	"crs/schema"
	"crs/stager"
)

// simDaemon is one life of submitd. It does what serve does, with each call's
// effect and each call's finish as a step of its own.
type simDaemon struct {
	w      *world
	s      *scheduler
	leader *schema.Leader
	fuse   *fuse
	dead   bool
	thaws  time.Time // if it is frozen, and so has lost the lead
}

func (w *world) startDaemon() {
	w.logf("submitd starts")
	log := logrus.New()
	log.SetOutput(io.Discard)
	d := &simDaemon{w: w, leader: get(w.db.Lead(context.Background())).or(w.t), fuse: &fuse{Context: context.Background()}}
	d.s = newScheduler(newSite(w.cfg, w.farm, map[string]stager.Backend{jobfile.HPSS: w.tape}, log), d.leader, d.start)
	d.s.unread.first, d.s.unread.later = 2, 3 // so that a few jobs make a large backlog
	w.daemon = d
	w.tape.writeOffUnrecorded() // only now, as a frozen submitd can write until another leads
	if w.fault("crash in recovery", 0.1) {
		d.fuse.left.Store(1 + w.Int32N(10))
	}
	if d.survives(d.s.load(d.fuse, time.Now())) {
		d.tick()
	}
}

// tick cycles far less often than submitd does, and ever less after the storm, to keep a seed cheap.
func (d *simDaemon) tick() {
	if w := d.w; w.daemon == d {
		d.cycle()
		w.after(w.upTo(max(25*time.Second, (time.Since(w.began)-storm)/4)), d.tick)
	}
}

func (d *simDaemon) cycle() {
	w := d.w
	switch {
	case w.fault("crash", 0.008):
		d.dead = true
		d.replace()
		return
	case w.fault("crash at a use of the database", 0.012):
		d.fuse.left.Store(1 + w.Int32N(12))
	case w.fault("freeze", 0.005):
		d.freeze()
		return
	}
	before := d.s.pool.added
	if d.survives(d.s.cycle(d.fuse, time.Now())) {
		w.audit.checkBounds(d.s, d.s.pool.added > before)
	}
}

// freeze has another submitd take over. When this one wakes, it ends the cycle that it
// was in, makes its calls and finishes one, and only then learns that the lead is lost.
func (d *simDaemon) freeze() {
	frozeAt, sleep := time.Now(), d.w.upTo(2*time.Minute)
	d.thaws = frozeAt.Add(sleep)
	d.replace()
	d.w.after(sleep, func() {
		d.w.logf("the frozen submitd wakes")
		d.survives(d.s.cycle(d.fuse, frozeAt))
	})
}

func (d *simDaemon) replace() {
	w := d.w
	w.logf("submitd is down")
	must(w.t, d.leader.Resign())
	w.daemon = nil
	w.after(pick(w, time.Second, time.Second, w.upTo(time.Minute)), w.startDaemon)
}

// survives checks what a step of submitd has done, and ends it if the step failed.
func (d *simDaemon) survives(err error) bool {
	d.w.audit.check()
	if err == nil {
		return true
	}
	current := d.w.daemon == d
	d.w.require(d.fuse.blown.Load() || !current && errors.Is(err, schema.ErrLed), "submitd failed by itself: %v", err)
	if d.dead = true; current {
		d.replace()
	}
	return false
}

func (d *simDaemon) start(work call) {
	w := d.w
	d.later("call", func() {
		w.caller = d
		finish := work(context.Background())
		d.later("answer", func() {
			d.s.now = time.Now()
			if !d.survives(finish()) {
				return
			}
			if w.daemon != d {
				d.dead = true
				return
			}
			d.cycle()
		})
	})
}

// later takes a step unless submitd has died by then.
func (d *simDaemon) later(what string, do func()) {
	var try func()
	try = func() {
		if asleep := time.Until(d.thaws); asleep > 0 {
			d.w.after(asleep+d.w.upTo(time.Second), try)
		} else if !d.dead {
			do()
		}
	}
	d.w.after(d.w.lag(what), try)
}

// report has logserver record a runner's progress: late, twice or never.
func (w *world) report(p job.Progress) {
	for range pick(w, 0, 0, 1, 1, 2) {
		w.after(w.lag("progress"), func() {
			must(w.t, w.db.Progress(context.Background(), []job.Progress{p}))
			w.audit.check()
		})
	}
}

// fuse is a context that ends just before some later query or transaction, and
// so stops submitd in the middle of a cycle.
type fuse struct {
	context.Context
	left  atomic.Int32 // the uses of the database until then; 0 for never
	blown atomic.Bool
}

var closedChannel = make(chan struct{})

func init() { close(closedChannel) }

func (f *fuse) Done() <-chan struct{} {
	// Only the taking of a connection counts. database/sql also asks from goroutines of its own, which no seed controls.
	if f.left.Load() > 0 {
		if pc, _, _, _ := runtime.Caller(1); runtime.FuncForPC(pc).Name() == "database/sql.(*DB).conn" && f.left.Add(-1) == 0 {
			f.blown.Store(true)
		}
	}
	if f.blown.Load() {
		return closedChannel
	}
	return nil
}

func (f *fuse) Err() error {
	if f.blown.Load() {
		return context.Canceled
	}
	return nil
}
