package logserver

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"crs/internal/job"
	"crs/internal/spool"
)

const (
	// dialPatience is how long requests wait for the outcome of the first dial.
	dialPatience = 5 * time.Second
	// returnPatience is about how long they wait for a server that has just gone, as for a restart.
	returnPatience = 4 * time.Second
	// absentPatience is about how long they wait for one that was away from the start.
	absentPatience = 500 * time.Millisecond
	// pingInterval is how often a waiting request checks that the server is alive.
	pingInterval = 10 * time.Second
	// intentsPerFrame fit into maxBody.
	intentsPerFrame = 25
	// maxOrders may wait for the runner at one time.
	maxOrders = 64
)

// ErrAway means that the server could not be reached.
var ErrAway = errors.New("logserver is away")

// line is one connection, as requests use it.
type line struct {
	conn  net.Conn
	heard atomic.Int64 // frames so far
}

// send hangs up if it fails, which is how its caller finds out.
func (l *line) send(k kind, r request) {
	if writeMessage(l.conn, k, r) != nil {
		_ = l.conn.Close()
	}
}

// requests is the part of a Client that waits for answers. It outlives connections.
type requests struct {
	lastID  atomic.Uint64
	refused atomic.Bool   // the server has said that the attempt is not open
	asked   chan struct{} // there is a request, which can't wait for dialDelay
	alone   chan struct{} // a semaphore of one, which stands in for an absent server

	orders    chan spool.Order
	hadOrders map[spool.Order]bool // only for listen

	mu           sync.Mutex
	line         *line         // nil between connections
	changed      chan struct{} // closed and replaced when line or patientUntil changes
	patientUntil time.Time
	answered     map[uint64]chan struct{}
	inUse        map[uint64]string // the store of each lease
}

func newRequests(patience time.Duration) *requests {
	return &requests{
		asked: make(chan struct{}, 1), alone: make(chan struct{}, 1), changed: make(chan struct{}), patientUntil: time.Now().Add(patience),
		answered: map[uint64]chan struct{}{}, inUse: map[uint64]string{},
		orders: make(chan spool.Order, maxOrders), hadOrders: map[spool.Order]bool{},
	}
}

// Lease waits for a turn at a store that has a limit on transfers, and fails only when
// ctx ends. While the server is away, the runner's own calls take turns instead.
func (r *requests) Lease(ctx context.Context, store string) (release func(), err error) {
	id := r.lastID.Add(1)
	release = func() { r.use(id, "", nil) }
	granter, err := r.ask(ctx, kindLease, request{ID: id, Store: store})
	if errors.Is(err, ErrAway) {
		select {
		case r.alone <- struct{}{}:
			err, release = nil, func() { r.use(id, "", nil); <-r.alone }
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	if err != nil {
		release() // the place in line
		return nil, err
	}
	r.use(id, store, granter)
	return release, nil
}

// use notes that a lease is in use, or with no store that it no longer is, and tells a server that does not know.
func (r *requests) use(id uint64, store string, knows *line) {
	r.mu.Lock()
	defer r.mu.Unlock()
	k := kindLease
	if r.inUse[id] = store; store == "" {
		delete(r.inUse, id)
		k = kindRelease
	}
	if r.line != nil && r.line != knows {
		r.line.send(k, request{ID: id, Store: store, InUse: true})
	}
}

// Declare returns once the server has the intents on its disk, or else ErrAway. For an attempt
// that the server has refused it returns another error, as such an attempt must publish nothing.
func (r *requests) Declare(ctx context.Context, intents []job.Intent) error {
	// A server with a full disk would welcome us, drop us and welcome us again.
	ctx, cancel := context.WithTimeoutCause(ctx, frameTime, ErrAway)
	defer cancel()
	for part := range slices.Chunk(intents, intentsPerFrame) {
		if _, err := r.ask(ctx, kindIntents, request{ID: r.lastID.Add(1), Intents: part}); err != nil {
			if r.refused.Load() {
				return errNotOpen
			}
			return err
		}
	}
	return nil
}

// ask repeats a request on each new connection until it is answered, and returns the one that answered.
func (r *requests) ask(ctx context.Context, k kind, req request) (*line, error) {
	signal(r.asked)
	for {
		answered := make(chan struct{}, 1)
		r.mu.Lock()
		l, changed, patience := r.line, r.changed, time.Until(r.patientUntil)
		r.answered[req.ID] = answered
		r.mu.Unlock()

		var timeout <-chan time.Time
		if l == nil {
			timeout = time.After(patience)
		} else {
			l.send(k, req)
		}
		stopPinging := l.keepPinging(ctx)
		var err error
		again := false
		select {
		case <-answered:
		case <-changed:
			again = true
		case <-timeout:
			err = ErrAway
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		stopPinging()

		r.mu.Lock()
		delete(r.answered, req.ID)
		r.mu.Unlock()
		if !again {
			return l, err
		}
	}
}

// keepPinging hangs up on a server that is connected but silent, as when it is frozen. A nil line needs no pings.
func (l *line) keepPinging(ctx context.Context) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	go func() {
		for before := int64(-1); l != nil && pause(ctx, pingInterval); {
			if l.heard.Load() == before {
				_ = l.conn.Close()
			}
			before = l.heard.Load()
			l.send(kindPing, request{})
		}
	}()
	return stop
}

// attach puts a new connection to use, and first tells its server of the leases in use.
func (r *requests) attach(l *line) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, store := range r.inUse {
		l.send(kindLease, request{ID: id, Store: store, InUse: true})
	}
	r.change(l)
}

// detach follows a connection or a failed dial. The patience has jitter, so that a farm does not rush a store all at once.
func (r *requests) detach(first bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.line != nil:
		r.patientUntil = time.Now().Add(returnPatience/2 + rand.N(returnPatience))
	case first:
		r.patientUntil = time.Now().Add(absentPatience/2 + rand.N(absentPatience))
	}
	r.change(nil)
}

func (r *requests) change(l *line) {
	close(r.changed)
	r.line, r.changed = l, make(chan struct{})
}

// listen passes on a connection's answers until it ends.
func (r *requests) listen(l *line) {
	for {
		f, err := readFrame(l.conn)
		if err != nil {
			return
		}
		l.heard.Add(1)
		if order, err := decode[spool.Order](f, kindOrder); err == nil {
			r.takeOrder(order)
		}
		if answer, err := decode[request](f, kindAnswer); err == nil {
			r.mu.Lock()
			signal(r.answered[answer.ID])
			r.mu.Unlock()
		}
	}
}
