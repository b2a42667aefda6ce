package logserver

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"crs/internal/job"
	"crs/internal/spool"
)

// flakyNetwork returns the address of a relay to the site's server, which cuts
// each of its first connections after some number of bytes.
func flakyNetwork(s *site, cuts ...int64) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(s.t, err)
	s.t.Cleanup(func() { _ = listener.Close() })
	relay := func(runner net.Conn, limit int64) {
		defer func() { _ = runner.Close() }()
		to, _ := Endpoint(s.state)
		server, err := net.Dial("tcp", to.Address)
		if err != nil {
			return
		}
		go func() {
			_, _ = io.CopyN(server, runner, limit)
			_ = server.Close()
		}()
		_, _ = io.Copy(runner, server)
	}
	go func() {
		for {
			runner, err := listener.Accept()
			if err != nil {
				return
			}
			limit := int64(maxLog)
			if len(cuts) > 0 {
				limit, cuts = cuts[0], cuts[1:]
			}
			go relay(runner, limit)
		}
	}()
	return listener.Addr().String()
}

func TestNoByteIsLostOrDoubled(t *testing.T) {
	var wg sync.WaitGroup // the seeds mostly wait, so they need not queue for cores
	for seed := range uint64(30) {
		wg.Go(func() {
			t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
				s, random := newSite(t).start(), rand.New(rand.NewPCG(seed, 0))
				want := ""
				for n := 1; n <= 3; n++ {
					want = troubledAttempt(s, random, job.Attempt{Job: first.Job, N: n}, want)
				}
			})
		})
	}
	wg.Wait()
}

// troubledAttempt runs an attempt through faults, and returns what the job's log then holds.
func troubledAttempt(s *site, random *rand.Rand, a job.Attempt, want string) string {
	to := s.submit(a)
	to.Address = flakyNetwork(s, random.Int64N(3000), random.Int64N(20000), random.Int64N(40000))
	path := filepath.Join(s.t.TempDir(), spool.LogFile)
	c, err := Open(path, a, to)
	check(s.t, err)

	for step := range 10 {
		var lines strings.Builder
		for i := range random.IntN(800) {
			fmt.Fprintln(&lines, a, step, i)
		}
		text := lines.String()[:random.IntN(lines.Len()+1)]
		s.say(c, text)
		want += text

		switch random.IntN(5) {
		case 0: // the server dies, having written up to any byte
			s.stop()
			if streamed := int64(len(s.log())) - to.Offset; streamed > 0 {
				check(s.t, os.Truncate(s.Logs.Path(a.Job), to.Offset+random.Int64N(streamed+1)))
			}
			s.start()
		case 1:
			check(s.t, c.Close())
			c, err = Open(path, a, to)
			check(s.t, err)
		case 2:
			s.awaitLog(want)
		}
	}

	// Finish races with whatever is still on its way.
	check(s.t, os.Link(path, s.returnedLog(a)))
	check(s.t, s.Logs.Finish(s.Spool, a, "ended"))
	s.say(c, "too late\n")
	check(s.t, c.Close())
	if want != "" && !strings.HasSuffix(want, "\n") {
		want += "\n"
	}
	s.wantLog(want + "ended\n")
	return want + "ended\n"
}
