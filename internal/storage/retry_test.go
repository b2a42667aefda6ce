package storage

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"crs/internal/job"
)

func TestOnlyErrorsThatMayPassAreRetried(t *testing.T) {
	for fault, passes := range map[error]bool{
		syscall.ENOSPC: true, ErrStalled: true, ErrMissing: false, ErrExists: false, ErrPermanent: false, &exec.Error{Err: exec.ErrNotFound}: false,
	} {
		synctest.Test(t, func(t *testing.T) {
			start, tries, told := time.Now(), 0, 0
			err := Retry(t.Context(), time.Hour, func(error, time.Duration) { told++ }, func() error {
				tries++
				return fmt.Errorf("put: %w", fault)
			})
			if !errors.Is(err, fault) || told != tries-1 || passes != (tries > 1) || passes != (time.Since(start) == time.Hour) {
				t.Errorf("%v: got %v after %d tries, %d notices and %s", fault, err, tries, told, time.Since(start))
			}
		})
	}
}

// trickle is a store whose Get moves data once a minute, so many times, and then hangs for a while.
type trickle struct {
	Store
	minutes int
	hang    func(context.Context)
}

func (s trickle) Get(ctx context.Context, _, _ string) (job.Sum, error) {
	for range s.minutes {
		time.Sleep(time.Minute)
		Progressed(ctx)
	}
	s.hang(ctx)
	return job.Sum{}, ctx.Err()
}

func TestOnlyAStandstillIsAStall(t *testing.T) {
	for name, c := range map[string]struct {
		hang             func(context.Context)
		stalled, lasting bool
	}{
		"slow":        {func(context.Context) {}, false, false},
		"stalled":     {func(ctx context.Context) { <-ctx.Done() }, true, false},
		"unstoppable": {func(context.Context) { time.Sleep(time.Hour) }, true, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			released := false
			slowLease := func(context.Context) (func(), error) {
				time.Sleep(time.Hour)
				return func() { released = true }, nil
			}
			_, err := Guard(trickle{minutes: 100, hang: c.hang}, Config{Transfers: 1}, slowLease).Get(t.Context(), "/a", "/b")
			if errors.Is(err, ErrStalled) != c.stalled || errors.Is(err, ErrPermanent) != c.lasting || !released {
				t.Errorf("%s: got %v, and released is %t", name, err, released)
			}
			time.Sleep(time.Hour) // for the unstoppable to end
		})
	}
}
