package logserver

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"crs/internal/job"
	"crs/internal/spool"
)

// connect says hello as a runner does, and leaves the rest to the test.
func (s *site) connect(a job.Attempt, to spool.Logserver) *tls.Conn {
	conn, err := dial(s.t.Context(), to)
	check(s.t, err)
	_, err = greet(conn, hello{a, to.Token})
	check(s.t, err)
	return conn
}

// roundTrip returns once the server has dealt with all that was sent before.
func roundTrip(conn net.Conn) error {
	if err := writeFrame(conn, frame{kind: kindPing}); err != nil {
		return err
	}
	for {
		if f, err := readFrame(conn); err != nil || f.kind == kindPing {
			return err
		}
	}
}

func TestNothingIsTakenWithoutAToken(t *testing.T) {
	s := newSite(t).start()
	to := s.submit(first)
	for _, f := range []frame{
		{kindLog, []byte("unwelcome\n")},
		{kindProgress, []byte(`{}`)},
		{kindLease, []byte(`{"id":1,"store":"A"}`)},
		{kindIntents, []byte(`{"id":1,"intents":[{"output":0}]}`)},
	} {
		conn, err := dial(t.Context(), to)
		check(t, err)
		check(t, writeFrame(conn, f))
		if _, err := readFrame(conn); !errors.Is(err, io.EOF) {
			t.Errorf("a frame of kind %d: got %v, want EOF", f.kind, err)
		}
	}
	s.wantLog("")
	if intents, err := s.Spool.Intents(first); len(intents) > 0 || err != nil {
		t.Errorf("the intents are %v, %v", intents, err)
	}
}

func TestTokenReachesOnlyItsOwnAttempt(t *testing.T) {
	s := newSite(t).start()
	holder, waiter := s.contender(first.Job), s.contender(9)
	s.lease(holder, "A")
	other := job.Attempt{Job: 8, N: 1}
	conn := s.connect(other, s.submit(other))
	check(t, errors.Join(
		writeMessage(conn, kindHello, hello{Attempt: first}),
		writeFrame(conn, frame{kindLog, []byte("its own\n")}),
		writeMessage(conn, kindProgress, job.Progress{Attempt: first, State: job.Running}),
		writeMessage(conn, kindProgress, job.Progress{Attempt: other, State: job.Running}),
		writeMessage(conn, kindRelease, request{ID: holder.lastID.Load(), Store: "A"}),
		writeMessage(conn, kindIntents, request{ID: 1, Intents: []job.Intent{{Output: 3}}}),
		roundTrip(conn)))

	s.wantLog("")
	if p := <-s.heard; p.Attempt != other {
		t.Errorf("heard %+v", p)
	}
	for a, want := range map[job.Attempt]int{first: 0, other: 1} {
		if intents, err := s.Spool.Intents(a); len(intents) != want || err != nil {
			t.Errorf("attempt %s has the intents %v, %v", a, intents, err)
		}
	}
	s.wantNoLease(waiter)
	check(t, writeMessage(conn, kindLease, request{ID: 2, Store: "A", InUse: true}))
	if roundTrip(conn) == nil {
		t.Error("it took a lease on a store that its job does not use")
	}
}

func TestAttemptsOldestConnectionIsDisplaced(t *testing.T) {
	s := newSite(t).start()
	to := s.submit(first)
	var conns []*tls.Conn
	for range maxPerAttempt + 1 {
		conns = append(conns, s.connect(first, to))
	}
	check(t, conns[0].SetReadDeadline(time.Now().Add(frameTime)))
	if _, err := readFrame(conns[0]); !errors.Is(err, io.EOF) {
		t.Errorf("the oldest: got %v, want EOF", err)
	}
	for _, conn := range conns[1:] {
		check(t, roundTrip(conn))
	}
}

func TestDoorHoldsItsLimits(t *testing.T) {
	d := &door{allowances: map[job.Attempt]*allowance{}}
	displaced := 0
	arrive := func(id int) *session {
		return &session{attempt: job.Attempt{Job: job.ID(id)}, hangUp: func() { displaced++ }}
	}
	for id := range maxConnections - maxStrangers - 1 {
		runner := arrive(id)
		d.enter(runner)
		d.admit(runner)
	}
	oldest := arrive(0)
	d.enter(oldest)
	for range maxStrangers {
		d.enter(arrive(0))
	}
	if displaced != 1 || d.enter(arrive(0)) {
		t.Fatalf("%d were displaced, and %d are in", displaced, d.open)
	}
	d.leave(oldest)
	last := arrive(-1)
	if !d.enter(last) {
		t.Fatal("one that left made no room")
	}
	d.admit(last)
	d.leave(last)
	for _, state := range []error{nil, errNotOpen} {
		d.forget(func(job.Attempt) error { return state })
		if kept := d.allowances[last.attempt] != nil; kept != (state == nil) {
			t.Errorf("after %v, the allowance is kept: %t", state, kept)
		}
	}
}

func TestFastSenderIsSlowedAndLosesNothing(t *testing.T) {
	for name, flood := range map[string]struct{ frames, size int }{
		"bytes":  {(bytesBurst+2*bytesPerSecond)/maxBody + 1, maxBody},
		"frames": {framesBurst + 2*framesPerSecond, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t).start()
			to, began := s.submit(first), time.Now()
			for _, frames := range []int{flood.frames / 2, flood.frames - flood.frames/2} { // reconnecting gains nothing
				conn := s.connect(first, to)
				for range frames {
					check(t, writeFrame(conn, frame{kindLog, []byte(strings.Repeat("x", flood.size))}))
				}
				check(t, errors.Join(roundTrip(conn), conn.Close()))
			}
			if took := time.Since(began); took < 2*time.Second {
				t.Errorf("two seconds' worth past the burst went in %s", took)
			}
			s.wantLog(strings.Repeat("x", flood.frames*flood.size))
		})
	}
}

func TestIntentsAreLimited(t *testing.T) {
	s := newSite(t)
	s.start().submit(first)
	ours, theirs := net.Pipe()
	defer ours.Close()
	go func() { _, _ = io.Copy(io.Discard, theirs) }()
	session := &session{service: &service{Options: s.Options, disk: make(chan struct{}, 1)}, conn: ours, attempt: first, allowance: &allowance{}}
	f := frame{kindIntents, []byte(`{"id":1,"intents":[{"output":0}]}`)}
	session.allowance.intentBytes.Store(maxIntentBytes - int64(len(f.body)))
	check(t, session.takeIntents(f))
	refusal := session.takeIntents(f)
	if intents, err := s.Spool.Intents(first); refusal == nil || len(intents) != 1 || err != nil {
		t.Errorf("past the limit: %v, with the intents %v, %v", refusal, intents, err)
	}
}

func TestLongLogLeavesLaterAttemptsLittleRoom(t *testing.T) {
	s := newSite(t).start()
	check(t, errors.Join(s.Logs.Note(first.Job, "earlier"), os.Truncate(s.Logs.Path(first.Job), longLog)))
	to := s.submit(first)
	wantAtMost := func(limit int64) {
		t.Helper()
		if size, err := s.Logs.Size(first.Job); err != nil || size <= longLog || size > longLog+limit {
			t.Errorf("the log grew by %d bytes, %v", size-longLog, err)
		}
	}
	conn := s.connect(first, to)
	for range 2 * shortLog / maxBody {
		_ = writeFrame(conn, frame{kindLog, make([]byte, maxBody)}) // fails once the server has hung up
	}
	if roundTrip(conn) == nil {
		t.Error("the server took it all")
	}
	wantAtMost(shortLog)
	check(t, errors.Join(os.WriteFile(s.returnedLog(first), make([]byte, 2*shortLog), 0o600), s.Logs.Finish(s.Spool, first, "")))
	wantAtMost(shortLog + 1)
}
