package stager

import (
	"slices"
	"time"
)

// tapeOrder runs a few more fronts than the library has drives for, and deals
// the window out among them. A drive then never runs out of requests before its
// tape is done, and finds the next tape waiting.
type tapeOrder struct {
	*Planner
	fronts []*front // the urgent, and then the oldest, first
	drives drives
	wishes []*file // popular files on tapes that are being mounted anyway

	overtaking overtaking

	limits    usage // the window's, and as many jobs as the farm can start in time
	prepared  time.Time
	yielding  bool // a tape is owed a drive
	stocked   bool // no further tape should be asked for
	known     int  // the jobs at the last step
	lowestBid int  // the fewest requests of any tape that has long waited with much to read
	filling   bool // jobs are pouring in, so most of a tape's may be yet to come
}

const (
	// leastDepth is how many files a tape is given however little room there is,
	// since a few drives that keep moving read more than many that stop and start.
	leastDepth = 8
	// mostBacklog is the seconds of reading that a tape is given however much
	// room there is. More gains nothing, and keeps its drive from urgent work.
	mostBacklog = 2400
	// flood is how many new jobs in one step suggest that more are on their way.
	flood = 2000
	// trickle is how long after one new job others are expected.
	trickle = time.Hour
	// mostDetours bounds the jobs that one choice moves out of a stuck tape's way.
	mostDetours = 10_000
)

func (o *tapeOrder) prepare(plan *Plan) {
	elapsed := max(0, o.now.Sub(o.prepared))
	o.prepared = o.now
	o.filling = o.jobs.Len()-o.known > max(flood, o.known/20)
	o.known = o.jobs.Len()
	o.followFarm(elapsed)
	if o.drives.observe(o.window.busy, o.now, elapsed) {
		o.giveUp(plan)
	}
	o.retry()
	o.lowestBid = o.findLowestBid()
	o.yielding = slices.ContainsFunc(o.window.busy, o.owed)
	o.watchOvertaking()
	o.stocked = o.now.Sub(o.added) < trickle && o.wellStocked()
	for _, q := range o.queues {
		q.agenda.stale = true
	}
}

func (o *tapeOrder) next() *entry {
	// Smaller jobs would take each bit of the room that this one waits for.
	if e := o.turn.job; e != nil && (lacks(e).files > 1 || o.window.hasRoom(usage{files: 1})) && !o.hurried(e) {
		return e
	}
	if !o.grantWishes() && o.window.used.jobs > 0 && o.turn.job == nil || o.aheadOfFarm() && !o.hurried(nil) {
		return nil
	}
	for range mostDetours {
		e := o.choose()
		if e == nil || !e.blocked() {
			return e
		}
		o.backlog.rewatch(e)
	}
	return nil
}

// hurried reports whether an urgent job waits that should go before e, which may be nil.
func (o *tapeOrder) hurried(e *entry) bool {
	return (e == nil || !e.queue.urgent) && slices.ContainsFunc(o.queues, func(q *queue) bool { return q.urgent && q.eligible() && len(q.lines) > 0 })
}

// choose tops up the first front that is below its part of the window. If there
// is none it starts another, and if it cannot, the fronts share what is left.
func (o *tapeOrder) choose() *entry {
	fed, width, urgentWidth := o.feedable()
	wanted := o.drives.tapesWanted()
	if urgentWidth < wanted {
		if e := o.start(true); e != nil {
			return e
		}
	}

	settled := o.window.used
	settled.subtract(o.window.staging)
	depth := (1 - settled.fraction(o.limits)) / max(width, wanted)
	var lightest *front
	for _, f := range fed {
		switch {
		case !o.mayFeed(f.tape, f.urgent):
		case float64(f.load.files) < leastDepth*f.width:
			return f.tape.head(f.urgent)
		case o.filling || o.plenty(f):
		case o.depth(f) < depth:
			return f.tape.head(f.urgent)
		case lightest == nil || o.depth(f) < o.depth(lightest):
			lightest = f
		}
	}
	if width >= wanted {
		return nil
	}
	if e := o.start(false); e != nil || lightest == nil {
		return e
	}
	return lightest.tape.head(lightest.urgent)
}

// plenty reports whether a front has no use for more room. One that drags other
// tapes takes all it can, as the more is asked of them at once, the less they
// seek, until a job's first files might be purged before its last have come.
func (o *tapeOrder) plenty(f *front) bool {
	if f.width < 1.5 {
		return f.tape.name != "" && (f.tape.backlog > mostBacklog || o.outbids(f.tape))
	}
	var backlog float64
	for _, t := range o.window.busy {
		backlog += t.backlog
	}
	drives := 2.0 // here it is safer to guess low
	if o.drives.measured {
		drives = o.drives.count
	}
	return o.window.lifetime > 0 && backlog > drives*o.window.lifetime.Seconds()/4
}

// depth is the part of the window that a front has for each of its tapes.
func (o *tapeOrder) depth(f *front) float64 { return f.load.fraction(o.limits) / f.width }

// feedable closes the fronts that have finished, and returns as many of the others as the drives can use.
func (o *tapeOrder) feedable() (fed []*front, width, urgentWidth float64) {
	n := 0
	for n < len(o.fronts) && width < o.drives.tapesWanted() {
		f := o.fronts[n]
		if f.tape.head(f.urgent) == nil {
			o.close(f)
			continue
		}
		n++
		if width += f.width; f.urgent {
			urgentWidth = width
		}
	}
	return o.fronts[:n], width, urgentWidth
}
