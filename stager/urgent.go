package stager

import "time"

// overtaking is what arrivals show while an urgent job's tape has yet to start.
// The tapes that deliver meanwhile have the drives, so a drive comes free once
// fewer than those have requests. That takes no measure of the library's speed.
type overtaking struct {
	tapes int       // the most that have been seen delivering at once; zero if none is in the way
	last  time.Time // their latest arrival
}

func (o *tapeOrder) watchOvertaking() {
	var urgent *tape // the one that has waited longest
	for _, t := range o.window.busy {
		if t.urgent > 0 && o.owed(t) && (urgent == nil || t.heard.Before(urgent.heard)) {
			urgent = t
		}
	}
	v := &o.overtaking
	// If nothing arrives at all, other tapes are not what the urgent one waits for.
	if urgent == nil || o.now.Sub(v.last) >= longestGap {
		*v = overtaking{}
	}
	if urgent == nil {
		return
	}
	delivering := 0
	for _, t := range o.window.busy {
		if t != t.store.cache && t.reading(o.now) && t.heard.After(urgent.heard) {
			delivering++
			if t.heard.After(v.last) {
				v.last = t.heard
			}
		}
	}
	v.tapes = max(v.tapes, delivering)
}
