package monitor

import (
	"context"
	"maps"
	"sync"
	"time"

	"crs/internal/control"
	"crs/internal/job"
	"crs/internal/production"
	"crs/schema"
)

const (
	// A reading rests for restFactor times as long as it took, so that an open page costs little however many jobs there are.
	restFactor  = 10
	readingTime = 10 * time.Minute // after which one is given up
	// A gauge takes parallelReadings at once, and beyond maxReadings forgets those at rest.
	parallelReadings, maxReadings = 2, 256
)

// readings has a gauge for each thing that may be slow to find out.
type readings struct {
	statuses    gauge[status]
	censuses    gauge[census]
	counts      gauge[job.Counts]
	lists       gauge[[]schema.Job]
	reasons     gauge[[]control.Reason]
	productions gauge[[]production.Status]
	progress    gauge[production.Status]
	maps        gauge[rowMap]
	windows     gauge[window]
	plans       gauge[plan]
	failures    gauge[failures]
	machines    gauge[[]machine]
}

// gauge takes readings in the background, when a page asks, and keeps the last under each key.
// So no page waits for a scan of a million jobs, or for a service that hangs.
type gauge[T any] struct {
	mu    sync.Mutex
	last  map[string]*reading[T]
	turns chan struct{}
}

type reading[T any] struct {
	value      *T // nil until there is one
	err        error
	at         time.Time // when value was begun
	began, due time.Time // of the latest try, and of the next
	took       time.Duration
	taking     chan struct{}
}

// read returns a reading that is at most rest old, if that comes within the visit's patience, or else the last.
// It is nil if there is none. The visit learns of its age and of any failure.
func (g *gauge[T]) read(v *visit, key string, rest time.Duration, take func(context.Context) (T, error)) *T {
	g.mu.Lock()
	r := g.find(key)
	if r.taking == nil && (v.Now.After(r.due) || r.began.UnixNano() < v.actedAt.Load()) {
		r.taking = make(chan struct{})
		v.work.Go(func() { g.take(v.ctx, r, rest, take) })
	}
	taking, worthWaiting := r.taking, r.took < 2*patience
	g.mu.Unlock()

	if taking != nil && worthWaiting {
		select {
		case <-taking:
		case <-time.After(time.Until(v.deadline)):
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	v.Pending = v.Pending || r.taking != nil
	if v.note(r.err); r.value != nil {
		v.Age = max(v.Age, v.Now.Sub(r.at))
	}
	return r.value
}

func (g *gauge[T]) find(key string) *reading[T] {
	if g.last == nil {
		g.last, g.turns = map[string]*reading[T]{}, make(chan struct{}, parallelReadings)
	}
	if g.last[key] == nil {
		if len(g.last) >= maxReadings {
			maps.DeleteFunc(g.last, func(_ string, r *reading[T]) bool { return r.taking == nil })
		}
		g.last[key] = &reading[T]{}
	}
	return g.last[key]
}

func (g *gauge[T]) take(ctx context.Context, r *reading[T], rest time.Duration, take func(context.Context) (T, error)) {
	g.turns <- struct{}{}
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, readingTime)
	value, err := take(ctx)
	cancel()
	<-g.turns

	g.mu.Lock()
	defer g.mu.Unlock()
	if r.err = err; err == nil {
		r.value, r.at = &value, began
	} else {
		rest = 0 // an outage that has passed is not shown for long
	}
	r.began, r.took = began, time.Since(began)
	r.due = time.Now().Add(max(rest, min(restFactor*r.took, readingTime)))
	close(r.taking)
	r.taking = nil
}

func (v *visit) count(key string, s schema.Selector) *job.Counts {
	return v.counts.read(v, key, time.Second, func(ctx context.Context) (job.Counts, error) { return v.db.Count(ctx, s) })
}
