package logserver

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/time/rate"

	"crs/internal/job"
)

const (
	// maxConnections is the most in all. One more is closed at once, and its runner tries again.
	maxConnections = 50_000
	// maxStrangers is the most that have yet to show a token, and maxPerAttempt the most of one attempt.
	// One more displaces the oldest, so that silent or broken connections keep no runner out.
	maxStrangers  = 2000
	maxPerAttempt = 4

	// An attempt that sends faster than these rates, once its burst is spent, is made to wait.
	bytesPerSecond  = 1 << 20
	bytesBurst      = 32 << 20
	framesPerSecond = 1000
	framesBurst     = 20_000

	// maxIntentBytes is several times what a job with the most outputs declares.
	maxIntentBytes = 16 << 20
)

// door counts a server's connections, and holds them to their limits.
type door struct {
	mu         sync.Mutex
	open       int
	strangers  []*session // oldest first
	allowances map[job.Attempt]*allowance
}

// allowance is what one attempt may use. It lasts as long as the attempt, so reconnecting gains nothing.
type allowance struct {
	sessions      []*session // oldest first, under the door's lock
	bytes, frames *rate.Limiter
	intentBytes   atomic.Int64
}

// enter reports whether there is room for a new session, which must then leave.
func (d *door) enter(s *session) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.open >= maxConnections {
		return false
	}
	d.open++
	d.strangers = displace(d.strangers, s, maxStrangers)
	return true
}

// admit gives a session that has shown its token the attempt's allowance.
func (d *door) admit(s *session) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.strangers = without(d.strangers, s)
	if s.allowance = d.allowances[s.attempt]; s.allowance == nil {
		s.allowance = &allowance{bytes: rate.NewLimiter(bytesPerSecond, bytesBurst), frames: rate.NewLimiter(framesPerSecond, framesBurst)}
		d.allowances[s.attempt] = s.allowance
	}
	s.allowance.sessions = displace(s.allowance.sessions, s, maxPerAttempt)
}

func (d *door) leave(s *session) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.open--
	if s.allowance == nil {
		d.strangers = without(d.strangers, s)
	} else {
		s.allowance.sessions = without(s.allowance.sessions, s)
	}
}

// forget drops the allowances of attempts that have closed.
func (d *door) forget(check func(job.Attempt) error) {
	d.mu.Lock()
	idle := maps.Clone(d.allowances)
	maps.DeleteFunc(idle, func(_ job.Attempt, a *allowance) bool { return len(a.sessions) > 0 })
	d.mu.Unlock()
	for attempt := range idle {
		if errors.Is(check(attempt), errNotOpen) {
			d.mu.Lock()
			delete(d.allowances, attempt)
			d.mu.Unlock()
		}
	}
}

// displace adds a session to a list, and hangs up on the oldest if that makes too many.
func displace(list []*session, s *session, limit int) []*session {
	if len(list) >= limit {
		list[0].hangUp()
		list = list[1:]
	}
	return append(list, s)
}

func without(list []*session, s *session) []*session {
	return slices.DeleteFunc(list, func(other *session) bool { return other == s })
}

// spend waits until the attempt may send a frame.
func (a *allowance) spend(ctx context.Context, f frame) error {
	return errors.Join(a.frames.Wait(ctx), a.bytes.WaitN(ctx, len(f.body)))
}
