package logserver

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/sirupsen/logrus"

	"crs/internal/job"
	"crs/internal/spool"
)

// diskUsers bounds the sessions that use the disk at once. Each one that a slow disk blocks costs a thread.
const diskUsers = 32

// Server takes logs, progress and intents from runners, and grants them leases.
type Server struct {
	listener net.Listener
}

// Options connects a Server to the rest of an installation. All are required.
type Options struct {
	// Spool authorises runners: an attempt is open while its spec is there.
	Spool spool.Spool
	Logs  Logs
	Log   logrus.FieldLogger
	// Progress records a batch of reports. It is called from one goroutine, and
	// again for as long as it fails, so a stale or repeated report is no error.
	Progress func(context.Context, []job.Progress) error
}

// service is what the sessions of a server share.
type service struct {
	Options
	reports *reports
	leases  *leases
	door    *door
	disk    chan struct{} // a semaphore
}

// Serve runs until ctx ends, then closes the port and every connection, and returns nil.
func (s *Server) Serve(ctx context.Context, options Options) error {
	var wg sync.WaitGroup
	defer wg.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	svc := &service{
		Options: options, reports: newReports(), leases: &leases{stores: map[string]*turns{}},
		door: &door{allowances: map[job.Attempt]*allowance{}}, disk: make(chan struct{}, diskUsers),
	}
	delay := reassertTime
	if open, _ := options.Spool.Attempts(); len(open) == 0 { // a spool that can't be read admits no runner
		delay = 0
	}
	wg.Go(func() { svc.leases.tend(ctx, delay) })
	wg.Go(func() { svc.reports.deliver(ctx, options.Progress, options.Log) })
	wg.Go(func() {
		for pause(ctx, auditInterval) {
			svc.door.forget(svc.checkOpen)
		}
	})
	wg.Go(func() {
		<-ctx.Done()
		_ = s.listener.Close()
	})
	for {
		conn, err := s.listener.Accept()
		switch {
		case err == nil:
			wg.Go(func() { svc.serve(ctx, conn) })
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return err
		default:
			options.Log.WithError(err).Warn("cannot take another runner; check ulimit -n")
			pause(ctx, time.Second)
		}
	}
}

func (s *service) serve(ctx context.Context, conn net.Conn) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = conn.Close() })

	session := &session{service: s, conn: conn, hangUp: hangUp, limits: map[string]int{}, mine: map[uint64]*lease{}}
	if !s.door.enter(session) {
		return
	}
	defer s.door.leave(session)
	err := session.run(ctx)
	for id := range session.mine {
		session.release(id)
	}
	if err == nil || ctx.Err() != nil {
		return
	}
	log := s.Log.WithError(err).WithField("from", conn.RemoteAddr().String())
	if session.attempt == (job.Attempt{}) || errors.Is(err, io.EOF) || errors.Is(err, errNotOpen) {
		// Port scans and runners that end are not the operator's concern.
		log.Debug("connection closed")
		return
	}
	log.WithField("attempt", session.attempt.String()).Warn("dropped a runner's connection")
}

// newBackOff spaces retries: soon at first, and with jitter, so that a farm does not return all at once.
func newBackOff() *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{
		InitialInterval:     50 * time.Millisecond,
		RandomizationFactor: 0.5,
		Multiplier:          1.3,
		MaxInterval:         10 * time.Second,
	}
}

// pause waits for a time, and reports whether ctx outlasted it.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// signal wakes the one reader of a channel that has room for one.
func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
