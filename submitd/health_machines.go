package submitd

import (
	"maps"
	"slices"
	"time"

	"crs/internal/job"
)

// machine is what health knows of one machine.
type machine struct {
	workedAt, failedAt time.Time
	avoidUntil         time.Time // zero unless it is avoided

	// The rest is since its last success.
	mishaps  map[job.ID][]mishap // a job stays, without those that have been pardoned
	row      []time.Time         // when the latest few of those jobs first failed
	latest   mishap
	improved int // jobs that went on to succeed elsewhere
}

const (
	// A machine is suspect after so many jobs in a row, by the kind of their failure.
	rowOfFaults, rowOfCrashes = 3, 5
	// proofs is how many jobs must succeed elsewhere to convict a machine without such a row.
	proofs = 2
)

func (h *health) machine(name string) *machine {
	if h.machines[name] == nil {
		h.machines[name] = &machine{mishaps: map[job.ID][]mishap{}}
	}
	return h.machines[name]
}

func (m *machine) avoided() bool { return !m.avoidUntil.IsZero() }

// proven reports whether an avoided machine has failed a job that another has run.
func (m *machine) proven() bool { return m.avoided() && m.improved > 0 }

// holds reports whether a failure on the machine still counts against its job.
func (m *machine) holds(x mishap) bool { return slices.Contains(m.mishaps[x.Job], x) }

// blame holds a failure against its machine, and reports whether that is already known to be at fault.
func (h *health) blame(x mishap, now time.Time) (excused bool) {
	if x.machine == "" {
		return false
	}
	m := h.machine(x.machine)
	if m.proven() || m.avoided() && x.kind.Infrastructure() {
		return true
	}
	if !x.kind.Infrastructure() && h.acquit(x) {
		m.failedAt = now
		return false
	}
	if _, again := m.mishaps[x.Job]; !again {
		m.row = append(m.row[max(len(m.row)-rowOfCrashes+1, 0):], now)
	}
	m.mishaps[x.Job], m.latest, m.failedAt = append(m.mishaps[x.Job], x), x, now
	return false
}

// acquit reports whether a job has failed on another machine too. That makes it the job's own fault, and frees the other.
func (h *health) acquit(x mishap) (found bool) {
	for name, other := range h.machines {
		if _, failed := other.mishaps[x.Job]; failed && name != x.machine && !other.proven() {
			delete(other.mishaps, x.Job)
			other.row, other.avoidUntil, found = nil, time.Time{}, true
		}
	}
	return found
}

// stillWorks notes that a job's programs have been running on a machine for some time.
func (h *health) stillWorks(id job.ID, name string, now time.Time) {
	if name == "" {
		return
	}
	for otherName, other := range h.machines {
		if _, failed := other.mishaps[id]; failed && otherName != name {
			other.improved++
			h.pardon(other, id)
			delete(other.mishaps, id)
		}
	}
	h.machine(name).workedAt = now
}

// succeeded notes that a machine has run a job to its end.
func (h *health) succeeded(id job.ID, name string, now time.Time) {
	h.stillWorks(id, name, now)
	if m := h.machines[name]; m != nil && !m.avoided() {
		m.mishaps, m.row, m.improved = map[job.ID][]mishap{}, nil, 0
	}
}

func (h *health) pardon(m *machine, id job.ID) {
	h.pardons, m.mishaps[id] = append(h.pardons, m.mishaps[id]...), nil
}

// review begins and ends the avoiding of machines.
//
// A row of failed programs may be a batch of broken jobs, so at first only one
// of them is run again. The others follow if that one succeeds elsewhere.
func (h *health) review(now time.Time) {
	for _, m := range h.machines {
		if m.avoided() && !now.Before(m.avoidUntil) {
			m.avoidUntil, m.row, m.improved = time.Time{}, nil, 0
		}
	}
	avoided := h.avoided()
	if len(avoided) > 0 && !slices.ContainsFunc(h.pool, func(name string) bool { return !slices.Contains(avoided, name) }) {
		for _, name := range avoided { // the others have left the pool
			h.machines[name].avoidUntil, h.machines[name].row = time.Time{}, nil
		}
		return
	}
	n := len(avoided)
	for _, name := range h.pool {
		m := h.machines[name]
		if m == nil {
			continue
		}
		// Suspicion alone takes no more than a tenth of a large pool.
		if room := n < len(h.pool)-1 && (m.improved > 0 || n < max(2, len(h.pool)/10)); room && h.standsOut(m, now) {
			m.avoidUntil, n = now.Add(h.rules.AvoidFor.Duration), n+1
			h.pardonFaults(m)
		}
		if m.proven() {
			for _, id := range slices.Sorted(maps.Keys(m.mishaps)) {
				h.pardon(m, id)
			}
			clear(m.mishaps)
		}
	}
}

// pardonFaults pardons a suspect machine's latest failure, and all that were the infrastructure's.
func (h *health) pardonFaults(m *machine) {
	for _, id := range slices.Sorted(maps.Keys(m.mishaps)) {
		if slices.ContainsFunc(m.mishaps[id], func(x mishap) bool { return x == m.latest || x.kind.Infrastructure() }) {
			h.pardon(m, id)
		}
	}
}

// standsOut reports whether a machine has lately failed enough jobs while another has worked and failed none.
func (h *health) standsOut(m *machine, now time.Time) bool {
	row := rowOfCrashes
	if m.improved >= proofs {
		row = proofs
	} else if m.latest.kind.Infrastructure() {
		row = rowOfFaults
	}
	if h.outage.paused || m.avoided() || len(m.row) < row || now.Sub(m.failedAt) > h.rules.AvoidFor.Duration {
		return false
	}
	since := m.row[len(m.row)-row]
	for _, other := range h.machines {
		if !other.avoided() && !other.workedAt.Before(since) && other.failedAt.Before(since) {
			return true
		}
	}
	return false
}

// avoided returns the machines to avoid, in order.
func (h *health) avoided() (names []string) {
	for name, m := range h.machines {
		if m.avoided() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
