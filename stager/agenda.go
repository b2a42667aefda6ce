package stager

import (
	"cmp"
	"slices"
	"time"
)

// agenda is the order in which a queue would like its tapes started.
type agenda struct {
	bids   []bid
	stale  bool  // it is drawn up at most once in a step
	passed int   // the fronts that the queue has been given since one went to its oldest line
	oldest *tape // of that line, if it heads the bids for its age
}

// bid is a line's case for a front.
type bid struct {
	line    *line
	seconds float64
	rate    float64 // worth for each second of drive time
}

const (
	// Once a line has waited this long, every few fronts go to the oldest line, however poor a bargain.
	longWait    = 12 * time.Hour
	oldestEvery = 4

	// When each drive has no more than a few of the longest lines' time left, the
	// longest go first, so that the drives finish together. Short lines cannot matter.
	lastRounds  = 4
	longSeconds = 3600
)

// start returns the first job for a new front, on the tape chosen by the queue
// that has had the least drive time for its weight.
func (o *tapeOrder) start(urgent bool) *entry {
	var best *queue
	var first *entry
	var least float64
	for _, q := range o.queues {
		if q.urgent != urgent || !q.eligible() || len(q.lines) == 0 {
			continue
		}
		e := o.wish(q)
		if e == nil {
			continue
		}
		if had := o.had(q); best == nil || cmp.Or(byRank(q, best), cmp.Compare(had, least)) < 0 {
			best, first, least = q, e, had
		}
	}
	// A queue that has no use for its share saves nothing up.
	for _, q := range o.queues {
		if best != nil && byRank(q, best) == 0 {
			q.served += max(0, least-o.had(q))
		}
	}
	return first
}

// had is the drive time that a queue has been given or promised, for its weight.
func (o *tapeOrder) had(q *queue) float64 {
	var promised float64
	for _, f := range o.fronts {
		for _, l := range f.tape.lines {
			if l.queue == q {
				promised += l.reading
			}
		}
	}
	return q.served + promised/cmp.Or(q.Weight, 1)
}

func (q *queue) charge(seconds float64) { q.served += seconds / cmp.Or(q.Weight, 1) }

// wish returns the first job on the best tape that a queue could have started, or nil.
func (o *tapeOrder) wish(q *queue) *entry {
	a := &q.agenda
	if a.stale {
		o.drawUp(q)
	}
	for ; len(a.bids) > 0; a.bids = a.bids[1:] {
		if l := a.bids[0].line; o.startable(l) {
			return l.tape.head(q.urgent)
		}
	}
	return nil
}

func (o *tapeOrder) startable(l *line) bool {
	t, urgent := l.tape, l.queue.urgent
	if o.stocked && !urgent && len(t.awaited) == 0 && t != t.store.cache {
		return false
	}
	return len(l.ahead) > 0 && !t.stuck && (t.front == nil || urgent && !t.front.urgent) && o.mayFeed(t, urgent)
}

// wellStocked reports whether the library has two rounds of long reads in hand. While jobs trickle in, each front
// ends at once. Without this limit every tape would be asked for its first few files, and be read for those alone.
func (o *tapeOrder) wellStocked() bool {
	const longRead = 600 // seconds
	tapes := 0.0
	for _, t := range o.window.busy {
		if !t.stuck && t.backlog > longRead {
			tapes++
		}
	}
	return tapes >= 2*o.drives.tapesWanted()
}

func (o *tapeOrder) drawUp(q *queue) {
	var bids []bid
	var left, longest float64
	for _, l := range q.lines {
		seconds := l.seconds()
		left += seconds
		if o.startable(l) {
			bids = append(bids, bid{l, seconds, float64(l.worth) / seconds})
			longest = max(longest, seconds)
		}
	}
	ending := longest > longSeconds && left < lastRounds*longest*o.drives.count
	slices.SortFunc(bids, func(a, b bid) int {
		if ending && a.seconds != b.seconds && min(a.seconds, b.seconds) > 1 {
			return cmp.Compare(b.seconds, a.seconds)
		}
		if a.rate != b.rate {
			return cmp.Compare(b.rate, a.rate)
		}
		return byID(a.line.ahead[0].watchers.first, b.line.ahead[0].watchers.first)
	})

	if len(bids) > 0 && q.agenda.passed >= oldestEvery-1 {
		// Lines of the same hour are equally old, so a campaign inserted at once keeps its order.
		oldest := 0
		for i, b := range bids {
			if bids[oldest].line.since.Sub(b.line.since) > time.Hour {
				oldest = i
			}
		}
		if b := bids[oldest]; o.now.Sub(b.line.since) > longWait {
			copy(bids[1:], bids[:oldest])
			bids[0], q.agenda.oldest = b, b.line.tape
		}
	}
	q.agenda.bids, q.agenda.stale = bids, false
}

// note counts a front that has begun on a tape.
func (a *agenda) note(t *tape) {
	if a.passed++; t == a.oldest {
		a.passed, a.oldest = 0, nil
	}
}
