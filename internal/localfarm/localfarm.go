// Package localfarm runs attempts as processes on this machine.
//
// All its state is in one folder, so that any process can take over from another:
//
//	parked/TICKET    a link to the folder of an attempt that has not started
//	running/TICKET   a named pipe, read by the shepherd of an attempt that has
//	events.log       one report on each line
//
// A pipe that has a reader is a live attempt, and a byte written to it stops
// the attempt. No pid is ever stored, so none can be mistaken for another.
package localfarm

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"crs/internal/farm"
)

// Options configures a Farm.
type Options struct {
	Dir    string // the farm's own folder
	Runner string // the path of crs_run
}

// Farm is this machine. It has no queue: an attempt starts when it is released.
type Farm struct{ dir, runner string }

var _ farm.Farm = (*Farm)(nil)

const (
	parked  = "parked"
	running = "running"

	lockTimeout = 30 * time.Second
)

// New makes the farm's folder, or takes over the attempts in it.
func New(options Options) (*Farm, error) {
	dir, dirErr := filepath.Abs(options.Dir)
	runner, runnerErr := filepath.Abs(options.Runner)
	err := errors.Join(dirErr, runnerErr,
		os.MkdirAll(filepath.Join(dir, parked), 0o700), os.MkdirAll(filepath.Join(dir, running), 0o700))
	if err != nil {
		return nil, err
	}
	return &Farm{dir: dir, runner: runner}, nil
}

// Slots counts this machine's cores.
func (f *Farm) Slots(context.Context) (farm.Slots, error) {
	var info syscall.Sysinfo_t
	err := syscall.Sysinfo(&info)
	const loadScale = 1 << 16
	this := farm.Machine{Name: machine(), Cores: runtime.NumCPU(), Load: float64(info.Loads[0]) / loadScale}
	return farm.Slots{Total: this.Cores, Machines: []farm.Machine{this}}, err
}

func machine() string {
	name, _ := os.Hostname() // Linux always has one
	return strings.ToLower(name)
}

// Submit parks the attempts.
func (f *Farm) Submit(_ context.Context, requests []farm.Request) ([]farm.Ticket, error) {
	tickets := make([]farm.Ticket, len(requests))
	for i, request := range requests {
		tickets[i] = farm.Ticket(fmt.Sprintf("%s-%.6s", request.Attempt, rand.Text()))
		dir, err := filepath.Abs(request.Dir)
		if err != nil {
			return nil, err
		}
		if err := os.Symlink(dir, f.path(parked, tickets[i])); err != nil {
			return nil, err
		}
	}
	return tickets, nil
}

// Release starts parked attempts.
func (f *Farm) Release(ctx context.Context, tickets []farm.Ticket) error {
	return f.each(ctx, tickets, func(ticket farm.Ticket) error {
		dir, err := os.Readlink(f.path(parked, ticket))
		if err != nil {
			return unlessGone(err)
		}
		// Unpark first: a crash here must lose the attempt rather than run it twice.
		if err := os.Remove(f.path(parked, ticket)); err != nil {
			return err
		}
		if err := f.startShepherd(ticket, dir); err != nil {
			return f.end(ticket, "could not start: "+err.Error())
		}
		return nil
	})
}

// Remove forgets parked attempts, and has running ones stopped.
func (f *Farm) Remove(ctx context.Context, tickets []farm.Ticket) error {
	return f.each(ctx, tickets, func(ticket farm.Ticket) error {
		switch err := os.Remove(f.path(parked, ticket)); {
		case err == nil:
			return f.end(ticket, "removed")
		case !errors.Is(err, fs.ErrNotExist):
			return err
		}
		_, err := f.tell(ticket, "x")
		return err
	})
}

// List reports the parked and running attempts.
func (f *Farm) List(ctx context.Context) (reports []farm.Report, err error) {
	err = f.locked(ctx, func() error {
		waiting, parkedErr := os.ReadDir(filepath.Join(f.dir, parked))
		started, runningErr := os.ReadDir(filepath.Join(f.dir, running))
		for _, entry := range waiting {
			reports = append(reports, farm.Report{Ticket: farm.Ticket(entry.Name()), Status: farm.Parked})
		}
		for _, entry := range started {
			ticket := farm.Ticket(entry.Name())
			alive, err := f.tell(ticket, "")
			if err != nil {
				return err
			}
			if alive {
				reports = append(reports, report(ticket, farm.Running, ""))
			}
		}
		return errors.Join(parkedErr, runningErr)
	})
	return reports, err
}

// tell writes to an attempt's shepherd, and reports whether anything of the
// attempt may be left. If the shepherd has died, it does the shepherd's last duties.
func (f *Farm) tell(ticket farm.Ticket, message string) (alive bool, err error) {
	pipe, err := syscall.Open(f.path(running, ticket), syscall.O_WRONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if errors.Is(err, syscall.ENXIO) {
		if !killMarked(f.mark(ticket)) {
			return true, nil
		}
		return false, f.end(ticket, "the process that watched over the attempt was killed")
	}
	if err != nil {
		return false, unlessGone(err)
	}
	_, _ = syscall.Write(pipe, []byte(message)) // fails only if the shepherd has been told, or has just ended
	return true, syscall.Close(pipe)
}

func (f *Farm) each(ctx context.Context, tickets []farm.Ticket, do func(farm.Ticket) error) error {
	return f.locked(ctx, func() (err error) {
		for _, ticket := range tickets {
			if name := string(ticket); name == filepath.Base(name) && name[0] != '.' && name != "/" {
				err = errors.Join(err, do(ticket))
			}
		}
		return err
	})
}

// locked hides from other callers the moment when an attempt is neither parked nor running.
func (f *Farm) locked(ctx context.Context, do func() error) error {
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	lock := flock.New(filepath.Join(f.dir, "lock"))
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	defer lock.Close()
	return do()
}

func (f *Farm) path(state string, ticket farm.Ticket) string {
	return filepath.Join(f.dir, state, string(ticket))
}

func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
