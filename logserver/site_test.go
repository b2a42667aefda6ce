package logserver

import (
	"context"
	"crypto/rand"
	"io"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/sirupsen/logrus"

	"crs/internal/job"
	"crs/internal/spool"
)

var first = job.Attempt{Job: 7, N: 1}

// site is a submit machine: a spool, logs, and a server that can be restarted.
type site struct {
	Options
	t     testing.TB
	state string
	heard chan job.Progress
	stop  func()
}

func newSite(t testing.TB) *site {
	dir := t.TempDir()
	log := logrus.New()
	log.SetOutput(io.Discard)
	s := &site{t: t, state: filepath.Join(dir, "run"), heard: make(chan job.Progress, 100), stop: func() {}}
	s.Options = Options{
		Spool: spool.Spool(filepath.Join(dir, "spool")), Logs: Logs(filepath.Join(dir, "logs")), Log: log,
		Progress: func(_ context.Context, batch []job.Progress) error {
			for _, p := range batch {
				s.heard <- p
			}
			return nil
		},
	}
	t.Cleanup(func() { s.stop() })
	return s
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *site) start() *site {
	server, err := Listen(s.state, "127.0.0.1:0", "")
	check(s.t, err)
	ctx, cancel := context.WithCancel(s.t.Context())
	done := make(chan error)
	go func() { done <- server.Serve(ctx, s.Options) }()
	s.stop = sync.OnceFunc(func() {
		cancel()
		check(s.t, <-done)
	})
	return s
}

func (s *site) endpoint() spool.Logserver {
	to, err := Endpoint(s.state)
	check(s.t, err)
	return to
}

// submit opens an attempt as submitd does.
func (s *site) submit(a job.Attempt) spool.Logserver {
	offset, err := s.Logs.Size(a.Job)
	check(s.t, err)
	to := s.endpoint()
	to.Token, to.Offset = rand.Text(), offset
	check(s.t, s.Spool.Create(spool.Spec{Attempt: a, Logserver: to}))
	return to
}

func (s *site) returnedLog(a job.Attempt) string { return filepath.Join(s.Spool.Dir(a), spool.LogFile) }

// run starts a runner whose log is on a disk of its own.
func (s *site) run(a job.Attempt, to spool.Logserver) *Client {
	c, err := Open(filepath.Join(s.t.TempDir(), spool.LogFile), a, to)
	check(s.t, err)
	s.t.Cleanup(func() { _ = c.Close() })
	return c
}

func (s *site) say(c *Client, text string) {
	_, err := io.WriteString(c, text)
	check(s.t, err)
}

func (s *site) log() string {
	data, err := os.ReadFile(s.Logs.Path(first.Job))
	check(s.t, unlessMissing(err))
	return string(data)
}

func (s *site) wantLog(want string) {
	s.t.Helper()
	if got := s.log(); got != want {
		s.t.Fatalf("the log has %d bytes, %.200q; want %d, %.200q", len(got), got, len(want), want)
	}
}

// awaitLog follows the file, which is the only sign that a server gives of a line.
func (s *site) awaitLog(want string) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	defer cancel()
	for len(s.log()) < len(want) && ctx.Err() == nil {
		pause(ctx, 5*time.Millisecond)
	}
	s.wantLog(want)
}
