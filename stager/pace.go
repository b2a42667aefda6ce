package stager

import (
	"math"
	"time"
)

// pace is how fast the farm takes a queue's staged jobs.
type pace struct {
	ready int // jobs that the farm has yet to take

	// The jobs that it has taken, fading with time.
	lately   float64 // over about a quarter of an hour
	lifelong float64 // over about a sixth of the cache's lifetime

	ahead    bool // more would be purged unread
	crowding bool // it has its share of the window, mostly ready, and another queue wants room
	sated    bool // either
}

// Until the farm has shown its pace, it is trusted with this many jobs.
const (
	trustedAdmitted = 1500
	trustedReady    = 200
)

func (p *pace) depart() {
	p.lately++
	p.lifelong++
}

// followFarm limits the admitted jobs to those that the farm would take in half
// of the cache's lifetime, and stops feeding queues that the farm is slow to take.
func (o *tapeOrder) followFarm(elapsed time.Duration) {
	lifetime := o.window.lifetime
	var trusted, weights float64
	contenders := 0
	for _, q := range o.queues {
		p := &q.pace
		p.lately *= fade(elapsed, 15*time.Minute)
		if lifetime > 0 {
			p.lifelong *= fade(elapsed, lifetime/6)
			enough := trustedReady + 2*p.lifelong
			if p.ahead {
				enough *= 0.75 // so that tapes are mounted for more than a file or two
			}
			p.ahead = float64(p.ready) > enough
		}
		if float64(p.ready) > p.lately {
			trusted += 3 * p.lifelong
		} else { // the farm takes all that it is given, so it may be much faster than it has shown
			trusted += 12 * p.lifelong
		}
		if !q.Paused && len(q.lines) > 0 {
			weights += q.Weight
			contenders++
		}
	}
	o.limits = o.window.limits
	if lifetime > 0 {
		o.limits.jobs = max(trustedAdmitted, int(trusted))
	}
	for _, q := range o.queues {
		p := &q.pace
		piling := float64(p.ready) > p.lately && 2*p.ready > q.used.jobs
		p.crowding = piling && contenders > 1 && !q.urgent && q.used.fraction(o.limits)*weights > q.Weight
		p.sated = p.ahead || p.crowding
	}
}

func (o *tapeOrder) aheadOfFarm() bool {
	return o.limits.jobs > 0 && o.window.used.jobs >= o.limits.jobs
}

func fade(elapsed, over time.Duration) float64 { return math.Exp(-elapsed.Seconds() / over.Seconds()) }
