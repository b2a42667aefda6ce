package logserver

import (
	"context"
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

func TestOnlyAnOpenAttemptsTokenIsAccepted(t *testing.T) {
	s := newSite(t).start()
	to := s.submit(first)
	other := s.submit(job.Attempt{Job: 8, N: 1})
	tokenless, anonymous := job.Attempt{Job: 7, N: 3}, s.endpoint()
	check(t, s.Spool.Create(spool.Spec{Attempt: tokenless}))
	for a, to := range map[job.Attempt]spool.Logserver{first: other, {Job: 7, N: 2}: to, tokenless: anonymous} {
		c := s.run(a, to)
		s.say(c, "unwelcome\n")
		<-c.stopped
	}
	s.wantLog("")
}

func TestOffsetComesFromTheSpec(t *testing.T) {
	s := newSite(t).start()
	check(t, s.Logs.Note(first.Job, "earlier"))
	to := s.submit(first)
	to.Offset = 0
	s.say(s.run(first, to), "later\n")
	s.awaitLog("earlier\nlater\n")
}

func TestFinishEndsAnOpenConnection(t *testing.T) {
	s := newSite(t).start()
	c := s.run(first, s.submit(first))
	s.say(c, "live\n")
	s.awaitLog("live\n")
	check(t, s.Logs.Finish(s.Spool, first, ""))
	s.say(c, "too late\n")
	<-c.stopped
	s.wantLog("live\n")
}

func TestDeletedLogIsSentAgain(t *testing.T) {
	s := newSite(t).start()
	c := s.run(first, s.submit(first))
	s.say(c, "one\n")
	s.awaitLog("one\n")
	check(t, os.Remove(s.Logs.Path(first.Job)))
	s.say(c, "two\n")
	s.awaitLog("one\ntwo\n")
}

func TestProgressIsCheckedAndRepeatedToANewServer(t *testing.T) {
	s := newSite(t).start()
	c := s.run(first, s.submit(first))
	at := time.Now().Add(-time.Minute)
	c.Report(job.Progress{Attempt: first, State: job.Done})
	c.Report(job.Progress{Attempt: job.Attempt{Job: 8, N: 1}, State: job.Running})
	c.Report(job.Progress{Attempt: first, State: job.Importing, Machine: "a\x1b\n" + strings.Repeat("b", 9000), At: at})
	c.Report(job.Progress{Attempt: first, State: job.Running})
	for range 2 {
		if p := <-s.heard; p.State != job.Importing || p.Machine != "a??"+strings.Repeat("b", 250) || !p.At.Equal(at) {
			t.Errorf("heard %+v first", p)
		}
		if p := <-s.heard; p.State != job.Running || p.Attempt != first || p.At.Before(at) {
			t.Errorf("heard %+v second", p)
		}
		s.stop()
		s.start()
	}
}

func TestLogsFlowWhileTheDatabaseIsAway(t *testing.T) {
	s := newSite(t)
	record, outcome := s.Progress, make(chan error)
	s.Progress = func(ctx context.Context, batch []job.Progress) error {
		if err := <-outcome; err != nil {
			return err
		}
		return record(ctx, batch)
	}
	c := s.start().run(first, s.submit(first))
	c.Report(job.Progress{Attempt: first, State: job.Running})
	s.say(c, "live\n")
	s.awaitLog("live\n")
	outcome <- errors.New("away")
	close(outcome)
	if p := <-s.heard; p.State != job.Running {
		t.Errorf("heard %+v", p)
	}
}

func TestOversizeFrameEndsTheConnection(t *testing.T) {
	conn, err := dial(t.Context(), newSite(t).start().endpoint())
	check(t, err)
	_, err = conn.Write([]byte{byte(kindHello), 0xff, 0xff})
	check(t, err)
	check(t, conn.SetReadDeadline(time.Now().Add(frameTime/2)))
	if _, err := readFrame(conn); !errors.Is(err, io.EOF) {
		t.Errorf("got %v, want EOF", err)
	}
}

func TestEndpoint(t *testing.T) {
	s := newSite(t)
	if to := s.endpoint(); to != (spool.Logserver{}) || Ping(t.Context(), to) == nil {
		t.Errorf("before any start, the endpoint is %+v, or answers", to)
	}
	to := s.start().endpoint()
	check(t, Ping(t.Context(), to))
	if err := Ping(t.Context(), spool.Logserver{Address: to.Address, Fingerprint: "00"}); err == nil {
		t.Error("a certificate that was not pinned was accepted")
	}
	s.stop()
	if got := s.start().endpoint(); got != to {
		t.Errorf("a restart changed %+v to %+v", to, got)
	}
	s.stop()

	squatter, err := net.Listen("tcp", to.Address)
	check(t, err)
	if got := s.start().endpoint(); got.Address == to.Address || got.Fingerprint != to.Fingerprint {
		t.Errorf("with its port taken, %+v became %+v", to, got)
	}
	check(t, squatter.Close())
}

func TestRecordedHost(t *testing.T) {
	s := newSite(t).start()
	certificate, err := loadCertificate(s.state + "/" + certificateFile)
	check(t, err)
	hostname, err := os.Hostname()
	check(t, err)
	for advertise, want := range map[string]string{"": hostname, "submit.example": "submit.example"} {
		check(t, record(s.state+"/"+endpointFile, &net.TCPAddr{IP: net.IPv6zero, Port: 9}, advertise, certificate))
		if got := s.endpoint().Address; got != want+":9" {
			t.Errorf("advertise %q: address %s, want %s:9", advertise, got, want)
		}
	}
}
