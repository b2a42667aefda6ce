package hsi

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"crs/internal/hsi"
	"crs/stager"
)

// handover is how long replaced sessions live beside their successor, so that
// the library does not lose sight of their files while it logs in.
const handover = time.Second

// sessions keeps a `stage -w` waiting for every wanted file.
//
// The library can sort only what it has been given, so new files never wait
// for a tape to free a connection. They get a session at once, and the session
// that takes the last connection takes over all files and replaces the others.
type sessions struct {
	client hsi.Client
	limit  int
	wg     sync.WaitGroup
	news   atomic.Bool // a session has got all of its files

	mu      sync.Mutex
	live    map[*session]bool        // until the process has ended
	holder  map[string]*session      // of each wanted file that has a session
	waiting map[string]bool          // the wanted files that have none
	failed  map[string]stager.Status // of files that a session gave up on, until Poll reports them
	failure error                    // of a whole session, until Request reports it
}

type session struct {
	held int // the files of which it is the holder
	stop context.CancelFunc
}

func newSessions(client hsi.Client, limit int) *sessions {
	return &sessions{
		client: client, limit: limit,
		live: map[*session]bool{}, holder: map[string]*session{}, waiting: map[string]bool{}, failed: map[string]stager.Status{},
	}
}

func (s *sessions) add(paths []string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.failure; err != nil {
		s.failure = nil
		return fmt.Errorf("an earlier stage session failed: %w", err)
	}
	for _, p := range paths {
		delete(s.failed, p)
		if s.holder[p] == nil {
			s.waiting[p] = true
		}
	}
	s.dispatch()
	return nil
}

// dispatch starts a session for the waiting files, if a connection is free. If
// none is, some session is about to end, and calls it again.
func (s *sessions) dispatch() {
	if len(s.waiting) == 0 {
		return
	}
	switch free := s.limit - len(s.live); {
	case free > 1:
		s.start()
	case free == 1:
		s.replaceAll(handover)
		s.start()
	case s.limit == 1: // there is no room for an overlap
		s.replaceAll(0)
	}
}

// replaceAll takes the files from all sessions, which end after a delay.
func (s *sessions) replaceAll(delay time.Duration) {
	for p := range s.holder {
		s.waiting[p] = true
	}
	clear(s.holder)
	for old := range s.live {
		time.AfterFunc(delay, old.stop)
	}
}

func (s *sessions) start() {
	paths := slices.Sorted(maps.Keys(s.waiting))
	clear(s.waiting)
	ctx, stop := context.WithCancel(context.Background())
	next := &session{held: len(paths), stop: stop}
	s.live[next] = true
	for _, p := range paths {
		s.holder[p] = next
	}
	s.wg.Go(func() {
		defer stop()
		faults, err := s.client.Stage(ctx, paths)
		s.finish(next, paths, faults, err)
	})
}

// finish settles the files that an ended session still held.
func (s *sessions) finish(ended *session, paths []string, faults map[string]error, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.live, ended)
	for _, p := range paths {
		if s.holder[p] != ended {
			continue
		}
		delete(s.holder, p)
		switch fault := faults[p]; {
		case fault != nil:
			s.failed[p] = status(hsi.File{Err: fault})
		case len(faults) > 0: // another file's error may have stopped the batch
			s.waiting[p] = true
		case err != nil:
			s.failure, s.failed[p] = err, stager.Status{State: stager.OnTape, Outage: true}
		default:
			s.news.Store(true)
		}
	}
	s.dispatch()
}

// statuses says what the sessions know of each file.
func (s *sessions) statuses(paths []string) []stager.Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	statuses := make([]stager.Status, len(paths))
	for i, p := range paths {
		if failed, ok := s.failed[p]; ok {
			statuses[i] = failed
		} else if s.waiting[p] || s.holder[p] != nil {
			statuses[i].State = stager.Pending
		}
	}
	return statuses
}

// forget stops wanting files, and ends the sessions that hold no others.
func (s *sessions) forget(paths []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range paths {
		if h := s.holder[p]; h != nil {
			if h.held--; h.held == 0 {
				h.stop()
			}
		}
		delete(s.holder, p)
		delete(s.waiting, p)
		delete(s.failed, p)
	}
}

func (s *sessions) close() {
	s.mu.Lock()
	s.replaceAll(0)
	clear(s.waiting)
	s.mu.Unlock()
	s.wg.Wait()
}
