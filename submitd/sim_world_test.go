package submitd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"crs/internal/config"
	"crs/schema"
)

const (
	storm     = 4 * time.Minute // how long faults and users go on
	aftermath = 6 * time.Hour   // by when everything must then have ended
)

var errFault = errors.New("simulated fault")

// world is one installation and all around it. One goroutine runs its steps, in order of time.
type world struct {
	*rand.Rand
	t      *testing.T
	trace  io.Writer
	began  time.Time
	agenda []step
	steps  int
	rates  map[string]float64 // of each kind of fault

	cfg    *config.Config
	db     *schema.DB
	farm   *simFarm
	tape   *simTape
	audit  *audit
	daemon *simDaemon // nil while submitd is down
	caller *simDaemon // whose call is running
}

type step struct {
	at time.Time
	do func()
}

// The times are short, so that every deadline passes within a storm.
const simConfig = `
[farm]
slots = %d
check_interval = "30s"
[staging]
order = %q
window_files = %d
poll_interval = "20s"
deadline = "90s"
cache_lifetime = "2m"
[retry]
first_pause = "5s"
longest_pause = "1m"
avoid_for = "2m"
[callbacks]
parallel = 2
`

func newWorld(t *testing.T, seed int, tables []byte, trace io.Writer) *world {
	w := &world{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), t: t, trace: trace, began: time.Now(), rates: map[string]float64{}}
	home := config.Home(quickDir(t))
	settings := fmt.Sprintf(simConfig, 2+w.IntN(4), pick(w, "tape", "tape", "crs"), maxInputs+w.IntN(4))
	w.logf("%s", settings)
	must(t, home.Create())
	must(t, os.WriteFile(home.Config(), []byte(settings), 0o600))
	must(t, os.WriteFile(home.Database(), tables, 0o600))
	w.cfg = get(config.Load(home)).or(t)
	w.db = get(schema.Open(context.Background(), "", home.Database())).or(t)
	t.Cleanup(func() {
		if w.daemon != nil {
			must(t, w.daemon.leader.Resign())
		}
		must(t, w.db.Close())
	})
	w.farm, w.tape, w.audit = newSimFarm(w), newSimTape(w), newAudit(w)
	return w
}

func (w *world) run() {
	w.after(0, w.startDaemon)
	w.planUsers()
	for len(w.agenda) > 0 {
		next := w.agenda[0]
		w.agenda = w.agenda[1:]
		time.Sleep(time.Until(next.at))
		w.steps++
		next.do()
		if w.stormy() {
			continue
		}
		left := w.audit.leftOver()
		if left == "" {
			w.audit.checkCallbacks()
			return
		}
		w.require(time.Since(w.began) < storm+aftermath, "%s after the last fault, %s", aftermath, left)
	}
	w.t.Fatal("submitd has stopped cycling")
}

func (w *world) stormy() bool { return time.Since(w.began) <= storm }

// after puts a step on the agenda, behind any others of the same moment.
func (w *world) after(wait time.Duration, do func()) {
	at := time.Now().Add(wait)
	i := slices.IndexFunc(w.agenda, func(s step) bool { return s.at.After(at) })
	if i < 0 {
		i = len(w.agenda)
	}
	w.agenda = slices.Insert(w.agenda, i, step{at, do})
}

func (w *world) upTo(limit time.Duration) time.Duration {
	return time.Duration(w.Int64N(limit.Milliseconds())+1) * time.Millisecond
}

// lag is how long something takes that should be quick.
func (w *world) lag(what string) time.Duration {
	if w.fault("slow "+what, 0.08) {
		return w.upTo(time.Minute)
	}
	return w.upTo(time.Second)
}

// fault decides whether something goes wrong. Each seed has some kinds of fault
// often and others never, which reaches states that an even mix would not.
func (w *world) fault(kind string, usual float64) bool {
	if _, ok := w.rates[kind]; !ok {
		w.rates[kind] = usual * pick(w, 0.0, 1, 1, 3)
	}
	happens := w.stormy() && w.Float64() < w.rates[kind]
	if happens {
		w.logf("fault: %s", kind)
	}
	return happens
}

// absence is a service's time away.
type absence struct{ until time.Time }

// fails reports whether a call fails before it has any effect.
func (o *absence) fails(w *world, call string) bool {
	if w.fault("outage at "+call, 0.02) {
		o.until = time.Now().Add(w.upTo(2 * time.Minute))
	}
	return w.stormy() && time.Now().Before(o.until) || w.fault(call+" fails", 0.07)
}

// answer is the error of a call that has had its effect.
func (w *world) answer(call string) error {
	if w.fault(call+" works and then fails", 0.07) {
		return errFault
	}
	return nil
}

func pick[T any](w *world, choices ...T) T { return choices[w.IntN(len(choices))] }

func (w *world) logf(format string, args ...any) {
	if w.trace != io.Discard {
		fmt.Fprintf(w.trace, "%9.3f %s\n", time.Since(w.began).Seconds(), fmt.Sprintf(format, args...))
	}
}

func (w *world) require(ok bool, format string, args ...any) {
	if !ok {
		w.t.Helper()
		w.t.Fatalf("at %.3f: %s", time.Since(w.began).Seconds(), fmt.Sprintf(format, args...))
	}
}
