package logserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"crs/internal/job"
	"crs/internal/spool"
)

// An errand has a connection to itself, so that a large parcel holds up neither the log nor a lease.
type errand struct {
	Order   spool.Order `json:"order,omitzero"`
	Reason  string      `json:"reason,omitempty"`  // for declining the order, or for the errand's failure
	Missing bool        `json:"missing,omitempty"` // that failure is for want of a file
}

// failedErrand is an outcome as an error.
type failedErrand errand

func (e failedErrand) Error() string { return "logserver: " + e.Reason }

func (e failedErrand) Is(target error) bool { return e.Missing && target == ErrNotSaved }

// ErrNotSaved means that the server does not have what a halt saved.
var ErrNotSaved = errors.New("the saved working directory is missing")

// errandPatience is how long an errand waits for a frame, which may be behind the sync of a large file.
const errandPatience = 5 * time.Minute

// clipReason fits a frame, however JSON escapes it.
func clipReason(err error) string { return fmt.Sprintf("%.500s", err) }

// runErrand connects as an attempt, asks for something, lets transfer use the connection, and awaits the outcome.
func runErrand(ctx context.Context, to spool.Logserver, a job.Attempt, k kind, e errand, transfer func(net.Conn) error) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	conn, err := dial(ctx, to)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrAway, err)
	}
	if _, err := greet(conn, hello{a, to.Token}); err != nil {
		return err
	}
	if err := writeMessage(conn, k, e); err != nil {
		return err
	}
	if transfer != nil {
		if err := transfer(conn); err != nil {
			return err
		}
	}
	_, err = awaitFrame(conn, kindOutcome)
	return err
}

// awaitFrame returns the next frame of a kind. An outcome that tells of a failure is an error.
func awaitFrame(conn net.Conn, want kind) (frame, error) {
	for {
		if err := conn.SetReadDeadline(time.Now().Add(errandPatience)); err != nil {
			return frame{}, err
		}
		f, err := readFrame(conn)
		if errors.Is(err, io.EOF) {
			return f, io.ErrUnexpectedEOF
		} else if err != nil {
			return f, err
		}
		if outcome, err := decode[errand](f, kindOutcome); err == nil && outcome.Reason != "" {
			return f, failedErrand(outcome)
		}
		if f.kind == want {
			return f, nil
		}
	}
}

// chunks is a run of bytes in frames. An empty frame ends it, so one that is cut short is never taken for whole.
type chunks struct {
	conn  net.Conn
	rest  []byte
	ended bool
}

func (c *chunks) Read(p []byte) (int, error) {
	if len(c.rest) == 0 && !c.ended {
		f, err := awaitFrame(c.conn, kindChunk)
		if err != nil {
			return 0, err
		}
		c.rest, c.ended = f.body, len(f.body) == 0
	}
	if c.ended {
		return 0, io.EOF
	}
	n := copy(p, c.rest)
	c.rest = c.rest[n:]
	return n, nil
}

func (c *chunks) Write(p []byte) (n int, _ error) {
	for part := range slices.Chunk(p, maxBody) {
		if err := writeFrame(c.conn, frame{kindChunk, part}); err != nil {
			return n, err
		}
		n += len(part)
	}
	return n, nil
}

func sendChunks(conn net.Conn, write func(io.Writer) error) error {
	if err := write(&chunks{conn: conn}); err != nil {
		return err
	}
	return writeFrame(conn, frame{kind: kindChunk})
}

// Nudge has the server that keeps its state in stateDir pass on an attempt's orders.
func Nudge(ctx context.Context, stateDir string, s spool.Spool, a job.Attempt) error {
	to, err := Endpoint(stateDir)
	spec, specErr := spool.ReadSpec(s.Dir(a))
	if err := cmp.Or(err, closedIfMissing(specErr)); err != nil {
		return err
	}
	to.Token = spec.Logserver.Token
	return runErrand(ctx, to, a, kindNudge, errand{}, nil)
}

// Orders yields each of the attempt's orders once.
func (r *requests) Orders() <-chan spool.Order { return r.orders }

func (r *requests) takeOrder(o spool.Order) {
	if r.hadOrders[o] {
		return
	}
	select {
	case r.orders <- o:
		r.hadOrders[o] = true
	default: // it comes again with the next nudge
	}
}

// Decline tells whoever gave an order why it is not carried out.
func (c *Client) Decline(ctx context.Context, o spool.Order, why error) error {
	return runErrand(ctx, c.to, c.attempt, kindDecline, errand{Order: o, Reason: clipReason(why)}, nil)
}

// Send returns once the server has a parcel on its disk: the one for an order or, given none, that of a failed attempt.
func (c *Client) Send(ctx context.Context, o spool.Order, p spool.Parcel) error {
	return runErrand(ctx, c.to, c.attempt, kindParcel, errand{Order: o}, func(conn net.Conn) error { return sendChunks(conn, p.Pack) })
}

// Restore unpacks what the job's latest halt saved into dir, and returns the program that was running.
func (c *Client) Restore(ctx context.Context, dir string) (program int, err error) {
	err = runErrand(ctx, c.to, c.attempt, kindFetch, errand{}, func(conn net.Conn) (err error) {
		program, err = spool.Unpack(&chunks{conn: conn}, dir)
		return err
	})
	return program, err
}
