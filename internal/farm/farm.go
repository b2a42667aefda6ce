// Package farm is the contract between submitd and whatever runs its attempts.
package farm

import (
	"context"
	"time"

	"crs/internal/job"
	"crs/jobfile"
)

// Farm runs crs_run on attempts, each at most once: an attempt that was
// interrupted is never started again. Attempts outlive the process that
// submitted them. Every call returns within a deadline of the farm's own, and
// calls may overlap.
type Farm interface {
	// Slots counts the farm's cores.
	Slots(ctx context.Context) (Slots, error)

	// Submit hands attempts over without letting them start, and returns a
	// ticket for each, in order. After an error the farm may or may not have
	// them, but they will not run.
	Submit(ctx context.Context, requests []Request) ([]Ticket, error)

	// Release lets parked attempts start. It ignores all others.
	Release(ctx context.Context, tickets []Ticket) error

	// Remove stops attempts and makes the farm forget them, which may take a
	// while: they are gone when an Ended event or List says so. A ticket that
	// the farm does not know is no error.
	Remove(ctx context.Context, tickets []Ticket) error

	// List returns all that the farm has from this installation, and fails
	// rather than leave anything out. An attempt that it omits has delivered
	// whatever it ever will to its spool folder.
	List(ctx context.Context) ([]Report, error)

	// Events returns a bounded batch of what has happened since cursor, and
	// the cursor to pass next, also after a restart; "" is the beginning. It
	// is cheap and does not wait. Events may be lost, repeated or out of order.
	Events(ctx context.Context, cursor string) (events []Report, next string, err error)
}

// Steerer is a Farm of several machines.
type Steerer interface {
	// Steer replaces Request.Place for those of the attempts that have yet to start.
	Steer(ctx context.Context, tickets []Ticket, place Place) error
}

// StderrFile is where, in an attempt's folder, a farm leaves what crs_run itself
// printed. It explains an attempt that ended without a result.
const StderrFile = "runner.err"

// Grace is how long a runner that is being stopped has between SIGTERM and SIGKILL.
const Grace = 15 * time.Second

// Slots counts cores.
type Slots struct {
	Total int
	Free  int // of those, the ones that are known to have nobody's job
	// Largest is the most of each that any one machine has. It is zero where unknown, or no obstacle.
	Largest jobfile.Resources
	// Machines are in order of name.
	Machines []Machine
}

// Fit reports whether some machine may have that many cores and that much memory.
func (s Slots) Fit(cpus int, memory int64) bool {
	return s.Largest.CPUs == 0 || cpus <= s.Largest.CPUs && memory <= s.Largest.Memory
}

// Ticket is the farm's own name for an attempt, such as HTCondor's "12.0".
type Ticket string

// Request is an attempt to be run.
type Request struct {
	Attempt job.Attempt
	// Dir is the attempt's spool folder. It holds the spec, and takes back the result and the log.
	Dir       string
	Resources jobfile.Resources
	// Place binds a Steerer. For another farm, the caller releases only what its one machine may run.
	Place Place
}

// Report is an event, or a row of the farm's queue.
type Report struct {
	Ticket  Ticket
	Status  Status
	Machine string // where known
	Reason  string // for Held, Evicted and Ended, in the farm's words
	// Kind is, for Held and Ended, what is at fault if the attempt leaves no result. It is empty for a person's doing.
	Kind job.Kind
}

// Status is what the farm is doing with an attempt.
type Status string

// The statuses.
const (
	Parked  Status = "parked"  // submitted and not yet released
	Idle    Status = "idle"    // waiting for a machine
	Running Status = "running" // also while files are transferred
	Held    Status = "held"    // stopped by a person, a limit or a fault; stays until removed
	Evicted Status = "evicted" // lost its machine through no fault of its own; stays until removed
	Leaving Status = "leaving" // finished or being removed, but not yet gone
	Ended   Status = "ended"   // gone from the farm, with its files delivered; only in events
)
