// Package farmtest holds the tests that every farm must pass, and a rig for a farm's own tests.
package farmtest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"crs/internal/farm"
	"crs/internal/job"
	"crs/internal/spool"
	"crs/jobfile"
)

// Open returns a farm that keeps its state in dir. Farms with the same dir are one installation.
type Open func(t *testing.T, dir, runner string) farm.Farm

// Rig is a farm whose runner is a shell script that executes the spec. The
// farm's workers must share this machine's files and processes.
type Rig struct {
	farm.Farm
	Dir, Runner string

	t        *testing.T
	home     string
	attempts int
}

const runner = "#!/bin/sh\n: >" + spool.ResultFile + "\n: >" + spool.LogFile + "\n. ./" + spool.SpecFile + "\n"

// NewRig opens a new installation, under a name as awkward as a user's may be.
func NewRig(t *testing.T, open Open) *Rig {
	t.Helper()
	home := filepath.Join(t.TempDir(), `it's a "home", $HOME #1 é`)
	r := &Rig{t: t, home: home, Dir: filepath.Join(home, "farm"), Runner: filepath.Join(home, "crs_run")}
	r.Must(os.Mkdir(home, 0o700))
	r.Must(os.WriteFile(r.Runner, []byte(runner), 0o700))
	r.Farm = open(t, r.Dir, r.Runner)
	return r
}

// Must ends the test on an error.
func (r *Rig) Must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// Attempt is an attempt in a rig.
type Attempt struct {
	farm.Request
	Ticket farm.Ticket
	notes  string
}

// Prepare makes an attempt that runs a script. The script can call `note WORD` to leave word for the test at once.
func (r *Rig) Prepare(script string, resources jobfile.Resources) *Attempt {
	r.t.Helper()
	r.attempts++
	id := job.Attempt{Job: job.ID(r.attempts), N: 1}
	a := &Attempt{
		Request: farm.Request{Attempt: id, Dir: filepath.Join(r.home, id.String()), Resources: resources},
		notes:   filepath.Join(r.t.TempDir(), "notes"),
	}
	spec := fmt.Sprintf("PATH=/usr/bin:/bin\nnote() { echo \"$1\" >>'%s'; }\n%s\n", a.notes, script)
	r.Must(os.Mkdir(a.Dir, 0o700))
	r.Must(os.WriteFile(filepath.Join(a.Dir, spool.SpecFile), []byte(spec), 0o600))
	return a
}

// Park submits attempts in one call.
func (r *Rig) Park(attempts ...*Attempt) []farm.Ticket {
	r.t.Helper()
	var requests []farm.Request
	for _, a := range attempts {
		requests = append(requests, a.Request)
	}
	tickets, err := r.Submit(r.t.Context(), requests)
	r.Must(err)
	for i, a := range attempts {
		a.Ticket = tickets[i]
	}
	return tickets
}

// Start submits and releases a script.
func (r *Rig) Start(script string) *Attempt {
	r.t.Helper()
	a := r.Prepare(script, jobfile.Resources{})
	r.Must(r.Release(r.t.Context(), r.Park(a)))
	return a
}

// Stop removes an attempt and waits for its end.
func (r *Rig) Stop(a *Attempt) {
	r.t.Helper()
	r.Must(r.Remove(r.t.Context(), []farm.Ticket{a.Ticket}))
	r.AwaitEnd(a)
}

// Listed returns an attempt's row in List, or a zero one.
func (r *Rig) Listed(a *Attempt) farm.Report {
	r.t.Helper()
	rows, err := r.List(r.t.Context())
	r.Must(err)
	if i := slices.IndexFunc(rows, func(row farm.Report) bool { return row.Ticket == a.Ticket }); i >= 0 {
		return rows[i]
	}
	return farm.Report{}
}

// AwaitEvent waits for an attempt's first event with a status.
func (r *Rig) AwaitEvent(a *Attempt, status farm.Status) (found farm.Report) {
	r.t.Helper()
	cursor := ""
	r.Await(fmt.Sprintf("%s to be %s", a.Ticket, status), func() bool {
		events, next, err := r.Events(r.t.Context(), cursor)
		r.Must(err)
		cursor = next
		i := slices.IndexFunc(events, func(e farm.Report) bool { return e.Ticket == a.Ticket && e.Status == status })
		if i >= 0 {
			found = events[i]
		}
		return i >= 0
	})
	return found
}

// AwaitEnd waits until both the events and List say that an attempt is gone.
func (r *Rig) AwaitEnd(a *Attempt) farm.Report {
	r.t.Helper()
	end := r.AwaitEvent(a, farm.Ended)
	r.Await("List to omit it", func() bool { return r.Listed(a).Status == "" })
	return end
}

// AwaitPID waits for an attempt's first note, which is a process id.
func (r *Rig) AwaitPID(a *Attempt) int {
	r.t.Helper()
	r.Await("the script to start", func() bool { return len(a.Notes()) > 0 })
	pid, err := strconv.Atoi(a.Notes()[0])
	r.Must(err)
	return pid
}

// Await polls, as a farm offers nothing to wait on.
func (r *Rig) Await(what string, done func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			rows, err := r.List(r.t.Context())
			r.t.Fatalf("gave up waiting for %s; the farm has %v, %v", what, rows, err)
		}
	}
}

// Notes returns what the script has noted so far.
func (a *Attempt) Notes() []string { return strings.Fields(read(a.notes)) }

// File returns the content of a file in the attempt's folder, if there is one.
func (a *Attempt) File(name string) string { return read(filepath.Join(a.Dir, name)) }

// Alive reports whether a process is still running.
func Alive(pid int) bool {
	return syscall.Kill(pid, 0) == nil && !strings.Contains(read(fmt.Sprintf("/proc/%d/status", pid)), "zombie")
}

func read(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}
