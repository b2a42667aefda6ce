package logserver

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// reassertTime is how long a restarted server grants nothing, while runners tell it of the leases that they hold.
	reassertTime = 2 * time.Second
	// auditInterval is how often leases are taken from attempts that have closed.
	auditInterval = 5 * time.Second
	// maxLeases is far more than a runner asks for at once.
	maxLeases = 256
)

// leases holds each store's limit on transfers, first come first served.
type leases struct {
	mu       sync.Mutex
	stores   map[string]*turns
	granting bool
}

// turns are the leases of one store.
type turns struct {
	held    map[*lease]bool
	waiting []*lease
}

type lease struct {
	id      uint64
	session *session
	store   string
	limit   int // as the attempt's spec has it
}

// add queues a lease. One that is in use already counts at once, even past the limit.
func (ls *leases) add(l *lease, inUse bool) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	t := ls.stores[l.store]
	if t == nil {
		t = &turns{held: map[*lease]bool{}}
		ls.stores[l.store] = t
	}
	if inUse {
		t.held[l] = true
	} else {
		t.waiting = append(t.waiting, l)
	}
	ls.grant(t)
}

func (ls *leases) remove(l *lease) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	t := ls.stores[l.store]
	if t.held[l] {
		delete(t.held, l)
	} else if i := slices.Index(t.waiting, l); i >= 0 {
		t.waiting = slices.Delete(t.waiting, i, i+1)
	}
	ls.grant(t)
}

func (ls *leases) grant(t *turns) {
	for ls.granting && len(t.waiting) > 0 && len(t.held) < t.waiting[0].limit {
		l := t.waiting[0]
		t.waiting, t.held[l] = t.waiting[1:], true
		go l.session.answer(l.id) // a runner that does not read must hold up no other
	}
}

// tend begins to grant after a delay, and then audits the holders until ctx ends.
func (ls *leases) tend(ctx context.Context, delay time.Duration) {
	pause(ctx, delay)
	ls.mu.Lock()
	ls.granting = true
	for _, t := range ls.stores {
		ls.grant(t)
	}
	ls.mu.Unlock()

	for pause(ctx, auditInterval) {
		for _, l := range ls.held() {
			if errors.Is(l.session.checkOpen(l.session.attempt), errNotOpen) {
				_ = l.session.conn.Close()
			}
		}
	}
}

func (ls *leases) held() (all []*lease) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for _, t := range ls.stores {
		all = slices.AppendSeq(all, maps.Keys(t.held))
	}
	return all
}

func (s *session) takeLease(f frame) error {
	r, err := decode[request](f, kindLease)
	if err != nil {
		return err
	}
	if s.limits[r.Store] < 1 || s.mine[r.ID] != nil || len(s.mine) >= maxLeases {
		return errors.New("the runner asked for a lease that its spec gives no reason for")
	}
	s.mine[r.ID] = &lease{id: r.ID, session: s, store: r.Store, limit: s.limits[r.Store]}
	s.leases.add(s.mine[r.ID], r.InUse)
	return nil
}

func (s *session) takeRelease(f frame) error {
	r, err := decode[request](f, kindRelease)
	if err == nil {
		s.release(r.ID)
	}
	return err
}

func (s *session) release(id uint64) {
	if l := s.mine[id]; l != nil {
		delete(s.mine, id)
		s.leases.remove(l)
	}
}
