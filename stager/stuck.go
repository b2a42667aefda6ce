package stager

import (
	"maps"
	"math"
	"slices"
	"time"
)

// A library serves the tapes with most requests first, so a tape that delivers
// nothing may be unreadable or only outbid. The planner finds out by leaving it
// a drive. If still nothing comes, the tape is stuck, and its jobs make way.
const (
	// patience is how long before a tape is owed a drive; an urgent one is at once.
	// It leaves the library time to work through a large window in its own order.
	patience   = 18 * time.Hour
	retryAfter = 6 * time.Hour // before a stuck tape's jobs are tried again
)

func (o *tapeOrder) owed(t *tape) bool {
	return len(t.awaited) > 0 && !t.stuck && t != t.store.cache && !t.reading(o.now) && (t.urgent > 0 || o.now.Sub(t.heard) > patience)
}

// mayFeed reports whether more requests for a tape would not be in the way of those that are owed their turn.
func (o *tapeOrder) mayFeed(t *tape, urgent bool) bool {
	switch {
	case urgent || t == t.store.cache:
		return true
	case t.urgent > 0:
		return false
	case !o.yielding:
		return true
	}
	drives, others := o.drives.count, 0.0
	if o.overtaking.tapes > 0 {
		drives = min(drives, float64(o.overtaking.tapes))
	} else if len(t.awaited) > 0 && !t.reading(o.now) {
		return true
	}
	for _, other := range o.window.busy {
		if other != t && len(other.awaited) > 0 && !other.stuck {
			if others++; others+1 > drives {
				return false
			}
		}
	}
	return true
}

// findLowestBid looks for tapes of big files, which have few requests however
// much there is to read. The library would leave them for last, and finish late.
func (o *tapeOrder) findLowestBid() int {
	lowest := math.MaxInt
	for _, t := range o.window.busy {
		if len(t.awaited) > 0 && !t.stuck && o.now.Sub(t.heard) > longestGap && (t.backlog > mostBacklog || t.front == nil && t.backlog > mostBacklog/2) {
			lowest = min(lowest, len(t.awaited))
		}
	}
	return lowest
}

// outbids reports whether another request would put a newly started tape ahead of such a one.
func (o *tapeOrder) outbids(t *tape) bool {
	return !t.started && t.urgent == 0 && len(t.awaited) >= o.lowestBid
}

func (e *entry) blocked() bool {
	return slices.ContainsFunc(e.inputs, func(n need) bool { return n.file.blocked() })
}

// giveUp takes the silent tapes for stuck. One job stays for each, to show when it is back.
func (o *tapeOrder) giveUp(plan *Plan) {
	for _, t := range o.window.busy {
		if !t.silent(o.now) || t == t.store.cache {
			continue
		}
		t.stuck, t.heard = true, o.now
		o.turn = turn{}
		jobs := map[*entry]struct{}{}
		for _, s := range t.slots() {
			maps.Copy(jobs, s.holders)
			if s.kept {
				o.window.leave(s.file)
			}
		}
		for i, e := range slices.SortedFunc(maps.Keys(jobs), byID) {
			if i > 0 {
				o.window.letGo(e)
				o.backlog.add(e)
				o.window.reconsider(e)
				plan.Withdraw = append(plan.Withdraw, e.id)
			}
		}
	}
}

// retry gives stuck tapes another chance, as it may be only the one job's file that cannot be read.
func (o *tapeOrder) retry() {
	for _, t := range o.window.busy {
		if t.stuck && o.now.Sub(t.heard) > retryAfter {
			t.heard, t.started = o.now, false
			o.backlog.unblock(t)
		}
	}
}

// unblock lets jobs count again on the files awaited from a tape.
func (b *backlog) unblock(t *tape) {
	if t.stuck {
		t.stuck = false
		for _, s := range t.slots() {
			b.rewatchAll(s.file)
		}
	}
}

func (t *tape) slots() []*slot {
	return slices.SortedFunc(maps.Keys(t.awaited), func(a, b *slot) int { return byDemand(a.file, b.file) })
}
