package submitd

import (
	"os"
	"runtime/debug"
)

// largeBacklog is the number of jobs from which one collection takes a good part of a second.
const largeBacklog = 100_000

// collector spares a large backlog the collection that Go forces every two minutes, which would be
// most of an idle submitd's work. The limit that limitMemory sets then says alone when to collect.
type collector struct{ spared bool }

func (c *collector) suit(jobs int) {
	if large := jobs >= largeBacklog; large != c.spared && os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") == "" {
		if c.spared = large; large {
			debug.SetGCPercent(-1)
		} else {
			debug.SetGCPercent(100)
		}
	}
}
