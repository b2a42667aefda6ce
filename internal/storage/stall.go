package storage

import (
	"context"
	"errors"
	"fmt"
	"time"

	"crs/internal/job"
)

const (
	defaultStallAfter = 10 * time.Minute
	// stuckAfter is how long a call has to notice that its context has ended.
	stuckAfter = 30 * time.Second
)

// ErrStalled is the error of a call that made no progress for the store's StallAfter. It may pass.
var ErrStalled = errors.New("the store stalled")

// untilStalled ends a call that has not Progressed for limit.
func untilStalled[T Info | job.Sum | struct{}](ctx context.Context, limit time.Duration, call func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(limit, func() { cancel(fmt.Errorf("%w: nothing moved for %s", ErrStalled, limit)) })
	defer watchdog.Stop()

	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = call(WithProgress(ctx, func() { watchdog.Reset(limit) }))
		done <- err
	}()
	select {
	case err := <-done:
		if err == nil || ctx.Err() == nil {
			return value, err
		}
	case <-ctx.Done():
		select {
		case err := <-done:
			if err == nil {
				return value, nil
			}
		case <-time.After(stuckAfter):
			// It is in the kernel, as on a hung mount. Should it wake, it must not meet a second try.
			return none, fmt.Errorf("%w, and the call could not be stopped (%w)", context.Cause(ctx), ErrPermanent)
		}
	}
	return none, context.Cause(ctx)
}
