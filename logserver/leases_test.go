package logserver

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"crs/internal/job"
	"crs/internal/spool"
	"crs/internal/storage"
)

// contender is a runner of a job that uses two stores, each of which takes one transfer at a time.
func (s *site) contender(id job.ID) *Client {
	a := job.Attempt{Job: id, N: 1}
	to := s.submit(a)
	one := storage.Config{Transfers: 1}
	check(s.t, s.Spool.Create(spool.Spec{Attempt: a, Logserver: to, Stores: map[string]storage.Config{"A": one, "B": one}}))
	return s.run(a, to)
}

func (s *site) lease(c *Client, store string) (release func()) {
	s.t.Helper()
	release, err := c.Lease(s.t.Context(), store)
	check(s.t, err)
	return release
}

func (s *site) wantNoLease(c *Client) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := c.Lease(ctx, "A"); !errors.Is(err, context.DeadlineExceeded) {
		s.t.Fatalf("a lease past the limit: got %v", err)
	}
}

func TestLeaseIsFreedHoweverItsHolderEnds(t *testing.T) {
	for name, end := range map[string]func(*site, *Client, func()){
		"released":       func(_ *site, _ *Client, release func()) { release() },
		"hung up":        func(_ *site, c *Client, _ func()) { c.stop() },
		"attempt closed": func(s *site, c *Client, _ func()) { check(s.t, s.Spool.Remove(c.attempt)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t).start()
			holder, other := s.contender(1), s.contender(2)
			release := s.lease(holder, "A")
			s.lease(other, "B")
			s.wantNoLease(other)
			end(s, holder, release)
			s.lease(other, "A")
		})
	}
}

func TestLeaseOutlivesARestart(t *testing.T) {
	t.Parallel()
	s := newSite(t).start()
	holder, other := s.contender(1), s.contender(2)
	release := s.lease(holder, "A")
	s.stop()
	s.start()
	s.lease(other, "B") // so the new server grants
	s.wantNoLease(other)
	release()
	s.lease(other, "A")
}

func TestRunnerCarriesOnAlone(t *testing.T) {
	t.Parallel()
	s := newSite(t).start()
	s.stop()
	c := s.contender(1)
	release := s.lease(c, "A")
	s.wantNoLease(c)
	release()
	s.lease(c, "A")
	if err := c.Declare(t.Context(), []job.Intent{{}}); !errors.Is(err, ErrAway) {
		t.Errorf("got %v, want ErrAway", err)
	}
}

func TestDeclaredIntentsAreInTheSpool(t *testing.T) {
	s := newSite(t).start()
	c := s.contender(1)
	var intents []job.Intent
	for n := range 1000 {
		intents = append(intents, job.Intent{Output: n, Sum: job.Sum{Size: 1 << 60, Adler32: "0a1b2c3d"}})
	}
	check(t, c.Declare(t.Context(), intents))
	kept, err := s.Spool.Intents(c.attempt)
	check(t, err)
	if !slices.Equal(kept, intents) {
		t.Errorf("the spool has %d intents, want these %d", len(kept), len(intents))
	}
}
