package submitd

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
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

// limitMemory keeps the collector from doubling a large heap, unless $GOMEMLIMIT is set. The limit
// follows what is in use, since a fixed one would have a larger backlog collect without pause.
func limitMemory(ctx context.Context) {
	const headroom = 128 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for os.Getenv("GOMEMLIMIT") == "" && sleep(ctx, tick) {
		metrics.Read(live)
		debug.SetMemoryLimit(int64(live[0].Value.Uint64())*4/3 + headroom)
	}
}
