package submitd

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"crs/internal/control"
	"crs/internal/job"
	"crs/stager"
)

// obstacles lists what can hold a job up. Each returns nil if it doesn't, and the first
// that does is the answer. A new one needs a line here, and its code in docs/states.md.
var obstacles = []func(*scheduler, *tracked) *control.Reason{
	(*scheduler).whyNoMachine,
	(*scheduler).whyInFarm,
	(*scheduler).whyPaused,
	(*scheduler).whyBackOff,
	(*scheduler).whyEarlierAttempt,
	(*scheduler).whyProduction,
	(*scheduler).whyEarlyGate,
	(*scheduler).whyTooBig,
	(*scheduler).whyTapeTrouble,
	(*scheduler).whyUnstaged,
	(*scheduler).whyNoDisk,
	(*scheduler).whyUncalled,
	(*scheduler).whyOutage,
	(*scheduler).whyNoSlot,
}

func (s *scheduler) explain(ids []job.ID) map[job.ID]control.Reason {
	reasons := make(map[job.ID]control.Reason, len(ids))
	for _, id := range ids {
		if t := s.jobs.Get(id); t != nil {
			for _, obstacle := range obstacles {
				if r := obstacle(s, t); r != nil {
					reasons[id] = *r
					break
				}
			}
		} else if r := s.unread.why(id); r != nil {
			reasons[id] = *r
		}
	}
	return reasons
}

func because(code, format string, args ...any) *control.Reason {
	return &control.Reason{Code: code, Text: fmt.Sprintf(format, args...)}
}

// becauseOf blames the first of some lanes that is failing, if any is.
func (s *scheduler) becauseOf(code string, lanes ...*lane) *control.Reason {
	for _, l := range lanes {
		if trouble, ok := s.troubles.find(l.what); ok {
			return because(code, "submitd cannot %s, and keeps trying: %s", l.what, strings.Join(strings.Fields(trouble.Error), " "))
		}
	}
	return nil
}

func (s *scheduler) whyInFarm(t *tracked) *control.Reason {
	p, a := &s.pool, s.pool.attempts[t.id]
	switch {
	case a == nil || !t.state.In(job.InFarm):
		return nil
	case p.gone[t.id] != nil:
		return cmp.Or(s.becauseOf("farm_trouble", &p.settle), because("running", "it has left the farm, and its result is being collected"))
	case a.started || t.state != job.Submitted:
		return because("running", "the farm has started it")
	case a.Ticket == "" && len(p.withoutRivals([]*attempt{a})) == 0:
		return because("earlier_attempt", "a killed or destroyed job with the same work has yet to leave the farm")
	case a.Ticket == "" || p.toRelease[t.id] != nil:
		return cmp.Or(s.becauseOf("farm_trouble", &p.submit, &p.release, &p.check), because("submitting", "it is being handed to the farm"))
	}
	return cmp.Or(s.becauseOf("farm_trouble", &p.check), s.whyAvoiding(a),
		because("farm_idle", "it is idle in the farm as %s; at the last count, %d of %d cores were free", a.Ticket, p.slots.Free, p.slots.Total))
}

func (*scheduler) whyPaused(t *tracked) *control.Reason {
	if !t.queue.Paused {
		return nil
	}
	return because("paused", "its queue is paused; crs_qedit resume %s lets it go on", t.queue.Name)
}

func (s *scheduler) whyEarlierAttempt(t *tracked) *control.Reason {
	a := s.pool.attempts[t.id]
	if a == nil {
		return nil
	}
	return because("earlier_attempt", "its attempt %d has yet to leave the farm", a.N)
}

func (s *scheduler) whyTooBig(t *tracked) *control.Reason {
	if s.pool.slots.Fit(t.cpus, t.memory()) {
		return nil
	}
	largest := s.pool.slots.Largest
	return because("too_big", "it asks for more than any machine has (%d cores, %s), and waits for a larger one",
		largest.CPUs, humanize.IBytes(uint64(largest.Memory)))
}

func (s *scheduler) whyTapeTrouble(t *tracked) *control.Reason {
	var lanes []*lane
	for _, tape := range s.tapes {
		if t.stores&tape.asSet != 0 && !t.staged {
			lanes = append(lanes, &tape.lane, &tape.locator.lane)
		}
	}
	return s.becauseOf("tape_trouble", lanes...)
}

var plannerCodes = map[stager.Cause]string{
	stager.Staging:     "staging",
	stager.TooBig:      "bigger_than_window",
	stager.ShareUsed:   "window_share",
	stager.TapeBusy:    "tape_busy",
	stager.TapeAwaited: "tape_busy",
	stager.TapePassed:  "tape_waits",
	stager.TapeWaits:   "tape_waits",
	stager.FilesFull:   "window_files",
	stager.BytesFull:   "window_size",
	stager.FarmBehind:  "farm_behind",
	stager.TapeStuck:   "tape_stuck",
}

func (s *scheduler) whyUnstaged(t *tracked) *control.Reason {
	switch {
	case !t.planned || t.staged:
		return nil
	case t.aside != nil:
		return because("ask_again", "an input did not arrive from %s after %d asks, and is asked for once more at %s; the last time, %s",
			nameTapes(t.aside.tape), t.aside.asks, t.aside.until.Format(time.DateTime), t.aside.why)
	case t.locating:
		return because("locating", "submitd is finding out where its inputs, and those inserted with them, lie on tape")
	}
	r := s.planner.Why(t.id)
	return because(cmp.Or(plannerCodes[r.Cause], "next_to_stage"), "%s", r)
}

func (s *scheduler) whyNoSlot(t *tracked) *control.Reason {
	if t.inLine == nil {
		return nil
	}
	slots, used, q := s.slotLimit(), 0, t.queue
	for _, each := range s.queues {
		used += each.inFarm
	}
	if r := s.becauseOf("farm_trouble", &s.pool.submit, &s.pool.count); r != nil {
		return r
	}
	place := "is next"
	if n := q.ahead(t); n > 0 {
		place = "has " + english.Plural(n, "job", "") + " ahead of it"
	}
	share := humanize.FtoaWithDigits(q.target, 1) + " slot"
	if share != "1 slot" {
		share += "s"
	}
	place += fmt.Sprintf(" in queue %s, which has %s for a share of %s", q.Name, english.Plural(q.inFarm, "slot", ""), share)
	if slots > 0 && used >= slots {
		return because("slots_busy", "all slots are busy (%d), and it %s", slots, place)
	}
	return because("in_line", "it %s", place)
}
