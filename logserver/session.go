package logserver

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"crs/internal/job"
	"crs/internal/spool"
)

var errNotOpen = errors.New("the attempt is not open, or the token is not its own")

// session is the server's side of one connection. It holds no file open and no buffer between frames.
type session struct {
	*service
	conn      net.Conn
	hangUp    func()     // does not wait
	allowance *allowance // nil until the token has been shown
	attempt   job.Attempt
	offset    int64 // where the attempt's part of the job's log begins
	received  int64 // how much of that part precedes the next frame

	welcomed   atomic.Bool // so other sessions may write to it
	keepFailed int64       // the spec's

	limits map[string]int // on transfers, by store
	mine   map[uint64]*lease
}

func (s *session) run(ctx context.Context) error {
	if err := s.conn.SetDeadline(time.Now().Add(frameTime)); err != nil {
		return err
	}
	first, err := readFrame(s.conn)
	if err != nil {
		return err
	}
	if first.kind == kindPing {
		return writeFrame(s.conn, frame{kind: kindPing})
	}
	if err := s.greet(first); err != nil {
		return err
	}
	s.welcomed.Store(true)
	s.passOrders(s)
	for {
		f, err := readFrame(s.conn)
		if err != nil {
			return err
		}
		if err := s.allowance.spend(ctx, f); err != nil {
			return err
		}
		switch f.kind {
		case kindLog:
			err = s.takeLog(f.body)
		case kindProgress:
			err = s.takeProgress(f)
		case kindLease:
			err = s.takeLease(f)
		case kindRelease:
			err = s.takeRelease(f)
		case kindIntents:
			err = s.takeIntents(f)
		case kindNudge, kindDecline, kindParcel, kindFetch:
			err = s.takeErrand(f)
		case kindPing:
			err = writeFrame(s.conn, frame{kind: kindPing})
		}
		if err != nil {
			return err
		}
	}
}

// greet answers a hello. Any failure but errNotOpen gets no answer, so that the runner tries again.
func (s *session) greet(f frame) error {
	h, err := decode[hello](f, kindHello)
	if err != nil {
		return err
	}
	s.attempt = h.Attempt
	err = s.authorise(h.Token)
	if errors.Is(err, errNotOpen) {
		return errors.Join(err, writeFrame(s.conn, frame{kind: kindRefusal}))
	}
	if err != nil {
		return err
	}
	s.door.admit(s)
	return writeMessage(s.conn, kindWelcome, welcome{Have: s.received})
}

func (s *session) authorise(token string) error {
	defer s.useDisk()()
	spec, err := spool.ReadSpec(s.Spool.Dir(s.attempt))
	if err != nil {
		return closedIfMissing(err)
	}
	if token == "" || subtle.ConstantTimeCompare([]byte(token), []byte(spec.Logserver.Token)) != 1 {
		return errNotOpen
	}
	for name, store := range spec.Stores {
		s.limits[name] = store.TransferLimit()
	}
	size, err := s.Logs.Size(s.attempt.Job)
	s.offset, s.keepFailed = spec.Logserver.Offset, spec.KeepFailed
	s.received = max(0, size-s.offset)
	return err
}

func (s *session) takeLog(data []byte) error {
	if limit := logLimit(s.offset); s.received+int64(len(data)) > limit {
		return fmt.Errorf("the log is over the limit of %d KiB", limit>>10)
	}
	defer s.useDisk()()
	return s.Logs.edit(s.attempt.Job, func(log *logFile) error {
		// Finish deletes the spec under the same lock.
		if err := s.checkOpen(s.attempt); err != nil {
			return err
		}
		if log.beyond(s.offset) < s.received {
			return errors.New("the job's log was cut or deleted; the runner will send its part again")
		}
		position := s.offset + s.received
		s.received += int64(len(data))
		return log.put(position, data)
	})
}

func (s *session) takeProgress(f frame) error {
	p, err := decode[job.Progress](f, kindProgress)
	if err != nil {
		return err
	}
	if p.Attempt != s.attempt || !p.State.In(steps) {
		return nil
	}
	defer s.useDisk()()
	if err := s.checkOpen(s.attempt); err != nil {
		return err
	}
	p.Machine = machineName(p.Machine)
	p.At = plausible(p.At, time.Now())
	s.reports.add(p)
	return nil
}

func (s *session) takeIntents(f frame) error {
	r, err := decode[request](f, kindIntents)
	if err != nil {
		return err
	}
	if s.allowance.intentBytes.Add(int64(len(f.body))) > maxIntentBytes {
		return fmt.Errorf("the intents are over the limit of %d MiB", maxIntentBytes>>20)
	}
	done := s.useDisk()
	// Under the log's lock, so that submitd finds every acknowledged intent once Finish has returned.
	err = s.Logs.edit(s.attempt.Job, func(*logFile) error {
		if err := s.checkOpen(s.attempt); err != nil {
			return err
		}
		return s.Spool.AddIntents(s.attempt, r.Intents)
	})
	done()
	if err == nil {
		s.answer(r.ID)
	}
	return err
}

// answer may be called from any goroutine. If it fails, it ends the session.
func (s *session) answer(id uint64) {
	if writeMessage(s.conn, kindAnswer, request{ID: id}) != nil {
		_ = s.conn.Close()
	}
}

func (s *service) checkOpen(a job.Attempt) error {
	_, err := os.Stat(filepath.Join(s.Spool.Dir(a), spool.SpecFile))
	return closedIfMissing(err)
}

func closedIfMissing(err error) error {
	if errors.Is(err, os.ErrNotExist) {
		return errNotOpen
	}
	return err
}

func (s *service) useDisk() (done func()) {
	s.disk <- struct{}{}
	return func() { <-s.disk }
}
