package logserver

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"crs/internal/job"
	"crs/internal/spool"
)

func TestCloseFlushesConcurrentWrites(t *testing.T) {
	s := newSite(t).start()
	c := s.run(first, s.submit(first))
	const line = "a whole line\n"
	s.say(c, line)
	s.awaitLog(line)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range 500 {
				s.say(c, line)
			}
		})
	}
	wg.Wait()
	check(t, c.Close())
	s.wantLog(strings.Repeat(line, 2001))
}

func TestLogIsKeptWithoutAServer(t *testing.T) {
	frozen, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer func() { check(t, frozen.Close()) }()
	for _, address := range []string{"", frozen.Addr().String()} {
		s := newSite(t)
		s.submit(first)
		c, err := Open(s.returnedLog(first), first, spool.Logserver{Address: address})
		check(t, err)
		s.say(c, "kept\n")
		check(t, c.Close())
		check(t, s.Logs.Finish(s.Spool, first, ""))
		s.wantLog("kept\n")
	}
}

func TestAnAttemptThatEndsAtOnceDoesNotConnect(t *testing.T) {
	server, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer func() { check(t, server.Close()) }()
	var connected atomic.Bool
	go func() {
		for conn, err := server.Accept(); err == nil; conn, err = server.Accept() {
			connected.Store(true)
			_ = conn.Close() // the clock stands still while a runner waits for an answer
		}
	}()
	synctest.Test(t, func(t *testing.T) {
		c, err := Open(filepath.Join(t.TempDir(), "log"), first, spool.Logserver{Address: server.Addr().String()})
		check(t, err)
		c.Report(job.Progress{Attempt: first, State: job.Running})
		time.Sleep(dialDelay / 2)
		check(t, c.Close())
	})
	if connected.Load() {
		t.Error("the runner connected")
	}
}

func TestLogIsCutAtTheLimit(t *testing.T) {
	s := newSite(t)
	s.submit(first)
	path := s.returnedLog(first)
	check(t, os.WriteFile(path, nil, 0o600))
	check(t, os.Truncate(path, maxLog-500))
	c, err := Open(path, first, spool.Logserver{})
	check(t, err)
	for range 3 {
		s.say(c, strings.Repeat("x", 300))
	}
	end := make([]byte, 500)
	_, err = c.file.ReadAt(end, maxLog-500)
	check(t, err)
	check(t, c.Close())
	info, err := os.Stat(path)
	check(t, err)
	if info.Size() != maxLog || string(end) != strings.Repeat("x", 500-len(cutNotice))+cutNotice {
		t.Errorf("the log has %d bytes and ends %q", info.Size(), end)
	}
}

// BenchmarkRunners has a thousand runners write lines. Its memory is that of both ends of a connection.
func BenchmarkRunners(b *testing.B) {
	const line = "event 1234567 reconstructed: 214 tracks, 3 vertices, 0.82 s\n"
	s := newSite(b).start()
	clients := make([]*Client, 1000)
	for i := range clients {
		a := job.Attempt{Job: job.ID(i), N: 1}
		clients[i] = s.run(a, s.submit(a))
		s.say(clients[i], strings.Repeat(line, 1000))
	}
	catchUp := func() {
		for _, c := range clients {
			for size := int64(0); size < c.size; time.Sleep(10 * time.Microsecond) {
				var err error
				size, err = s.Logs.Size(c.attempt.Job)
				check(b, err)
			}
		}
	}
	catchUp()
	b.ResetTimer()
	for i := range b.N {
		_, err := fmt.Fprint(clients[i%len(clients)], line)
		check(b, err)
	}
	catchUp()
	b.StopTimer()
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.HeapAlloc+memory.StackInuse)/1e3/float64(len(clients)), "kB/runner")
}
