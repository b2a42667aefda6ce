package tapesim

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"syscall"
	"time"

	"crs/internal/tapesim/library"
)

// Stats is what the library has been through since it started.
type Stats struct {
	Mounts          int            `json:"mounts"`
	Requests        map[string]int `json:"requests"`    // for each file, those that found it neither cached nor on its way
	Asks            map[string]int `json:"asks"`        // for each file, all requests through REST or the staging command
	Pins            int            `json:"pins"`        // those that have been neither cancelled nor released
	Outstanding     int            `json:"outstanding"` // files on their way
	PeakOutstanding int            `json:"peak_outstanding"`
	Connections     int            `json:"connections"`
	PeakConnections int            `json:"peak_connections"`
	Refused         int            `json:"refused_connections"`
	VirtualSeconds  float64        `json:"virtual_seconds"`
}

// archive is the simulated HPSS: a catalog, a cache, and the library running against the clock.
// It knows no protocol. All its methods but stage are to be called through locked.
type archive struct {
	mu sync.Mutex
	catalog
	library  *library.Library
	stats    Stats
	paused   bool
	down     bool
	requests map[string]map[string]*ticket // by id and path
	lastID   int
	synced   time.Time   // the real time that the library's time stands for
	alarm    *time.Timer // for the library's next event
}

func newArchive(root string, o Options) *archive {
	a := &archive{
		catalog:  catalog{root: root, options: o, byPath: map[string]*entry{}},
		library:  library.New(o.Drives),
		stats:    Stats{Requests: map[string]int{}, Asks: map[string]int{}},
		requests: map[string]map[string]*ticket{},
		synced:   time.Now(),
	}
	a.scan()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.alarm = time.AfterFunc(0, func() { a.locked(func() {}) })
	return a
}

// locked calls f with the lock held and the library up to date.
func (a *archive) locked(f func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.catchUp()
	f()
	if at, busy := a.library.Next(); busy && !a.paused {
		a.alarm.Reset(time.Duration(float64(at-a.library.Now()) / a.options.Speed))
	} else {
		a.alarm.Stop()
	}
}

// catchUp advances the library to the present.
func (a *archive) catchUp() {
	const horizon = 250 * 365 * 24 * time.Hour // a Duration ends at 292 years
	now := time.Now()
	elapsed := float64(now.Sub(a.synced)) * a.options.Speed
	a.synced = now
	if a.paused {
		return
	}
	to := time.Duration(min(float64(a.library.Now())+elapsed, float64(horizon)))
	for _, arrival := range a.library.Advance(to) {
		e := a.byID[arrival.File.ID]
		e.stagings++
		e.cached, e.cachedAt = true, arrival.At
		e.doomed = a.options.Misses < 0 || e.stagings <= a.options.Misses
		close(e.arrived)
		e.arrived = nil
		a.stats.Outstanding--
	}
}

// isCached purges by the age of the staging, as HPSS does, and not of the last read.
func (a *archive) isCached(e *entry) bool {
	return e.cached && (e.pins > 0 || a.options.PurgeAfter < 0 || a.library.Now()-e.cachedAt < a.options.PurgeAfter)
}

// stage takes the lock, and waits until each file has been cached. If any is
// at fault, it stages none. If ctx ends, it withdraws what nobody else waits for.
func (a *archive) stage(ctx context.Context, paths []string) (faults map[string]error) {
	faults = map[string]error{}
	var (
		entries []*entry
		signals []chan struct{}
	)
	a.locked(func() {
		var names []string
		for _, p := range paths {
			if e, info, err := a.find(p); err != nil {
				faults[p] = err
			} else if e != nil && info.Size() > 0 && !a.isCached(e) {
				switch e.strike() {
				case Unreadable:
					faults[p] = syscall.EIO
				case Stuck:
					signals = append(signals, nil)
				case Hollow, Dropped:
				default:
					entries, names = append(entries, e), append(names, p)
				}
			}
		}
		if len(faults) > 0 {
			entries, signals = nil, nil
		}
		for i, e := range entries {
			signals = append(signals, a.request(names[i], e))
		}
	})
	for _, arrived := range signals {
		select {
		case <-arrived:
		case <-ctx.Done():
		}
	}
	a.locked(func() {
		for _, e := range entries {
			a.withdraw(e)
		}
	})
	return faults
}

func (a *archive) request(path string, e *entry) chan struct{} {
	e.waiters++
	if a.library.Request(e.File) {
		e.arrived = make(chan struct{})
		a.stats.Requests[path]++
		a.stats.Outstanding++
		a.stats.PeakOutstanding = max(a.stats.PeakOutstanding, a.stats.Outstanding)
	}
	return e.arrived
}

func (a *archive) withdraw(e *entry) {
	if e.waiters--; e.waiters == 0 && a.library.Cancel(e.File) {
		e.arrived = nil
		a.stats.Outstanding--
	}
}

// purge drops files from the cache, or all if none is named.
func (a *archive) purge(paths []string) error {
	if len(paths) == 0 {
		for _, e := range a.byID {
			e.cached = false
		}
	}
	for _, p := range paths {
		e, _, err := a.find(absolute(p))
		if err != nil {
			return err
		}
		if e == nil {
			return fmt.Errorf("%s is a folder: name its files", p)
		}
		e.cached = false
	}
	return nil
}

func (a *archive) snapshot() Stats {
	s := a.stats
	s.Mounts, s.VirtualSeconds, s.Requests = a.library.Mounts(), a.library.Now().Seconds(), maps.Clone(s.Requests)
	s.Asks = maps.Clone(s.Asks)
	return s
}
