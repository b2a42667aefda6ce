package runner

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"crs/internal/job"
	"crs/internal/spool"
	"crs/internal/storage"
)

const (
	// Logserver is tried for savePatience when a halted job's work depends on it, and otherwise for briefPatience.
	savePatience  = 10 * time.Minute
	briefPatience = 15 * time.Second
)

// obeyed ends an attempt that has carried out an order, in a state.
type obeyed job.State

func (o obeyed) Error() string { return string(o) }

// underOrders calls run, which takes the programs as far as it can, and stops it for an order.
// If that order then fails, the programs go on as after a restart, so that no work is lost.
func (a *attempt) underOrders(ctx, limited context.Context, s *streams, run func(context.Context) error) error {
	for {
		running, stop := context.WithCancel(limited)
		accepted := make(chan spool.Order, 1)
		go func() {
			defer stop()
			accepted <- a.awaitStop(running, s)
		}()
		err := run(running)
		stop()
		order := <-accepted
		if err == nil || order.Kind == "" || ctx.Err() != nil {
			return err
		}
		state, obey := job.Halted, a.halt
		if order.Kind == spool.Archive {
			state, obey = job.Archived, a.archive
		}
		if err = obey(ctx, order); err == nil {
			return obeyed(state)
		}
		a.decline(ctx, order, fmt.Errorf("%w; exec-%d was stopped, and starts again where it is", err, a.program))
		a.restarted = true
	}
}

// awaitStop answers looks until ctx ends, or until there is an order to stop that nothing is known to stand against.
func (a *attempt) awaitStop(ctx context.Context, s *streams) spool.Order {
	for {
		select {
		case <-ctx.Done():
			return spool.Order{}
		case o := <-a.client.Orders():
			a.log.printf("an order to %s has come", o.Kind)
			var err error
			switch o.Kind {
			case spool.Look:
				err = a.sendParcel(ctx, o, a.soFar(s), spool.MaxParcel, briefPatience)
			case spool.Halt:
				err = a.canHalt()
			case spool.Archive:
				err = each(ctx, a.partials(), job.CodeExport, a.checkDestination)
			default:
				err = reason("this job's crs_run is too old for that")
			}
			if err != nil {
				a.decline(ctx, o, err)
			} else if o.Kind != spool.Look {
				return o
			}
		}
	}
}

func (a *attempt) decline(ctx context.Context, o spool.Order, why error) {
	a.log.printf("could not %s: %v", o.Kind, why)
	if err := a.insist(ctx, briefPatience, func() error { return a.client.Decline(ctx, o, why) }); err != nil {
		a.log.printf("could not say so: %v", err)
	}
}

// insist repeats an errand to logserver while it fails.
func (a *attempt) insist(ctx context.Context, patience time.Duration, errand func() error) error {
	return storage.Retry(ctx, patience, func(err error, wait time.Duration) {
		a.log.printf("%v; trying again in %s", err, wait.Round(time.Millisecond))
	}, errand)
}

func (a *attempt) sendParcel(ctx context.Context, o spool.Order, p spool.Parcel, limit int64, patience time.Duration) error {
	if err := p.Fits(limit); err != nil {
		return err
	}
	return a.insist(ctx, patience, func() error { return a.client.Send(ctx, o, p) })
}

// soFar lists what the programs have written of their outputs, stdout and stderr, under their own names.
func (a *attempt) soFar(s *streams) (p spool.Parcel) {
	taken := map[string]bool{}
	add := func(folder, source string) {
		info, err := os.Stat(source)
		if err != nil || !info.Mode().IsRegular() {
			return
		}
		name := filepath.Join(folder, filepath.Base(source))
		for taken[name] {
			name += "_"
		}
		taken[name], p.Items = true, append(p.Items, spool.Item{Name: name, Source: source, Info: info})
	}
	for _, out := range a.outputs {
		if _, err := out.written(); err == nil {
			add("outputs", out.local)
		}
	}
	for _, open := range s.files {
		if open.zipped {
			open.flush()
		}
		add("stdout", open.file.Name())
	}
	return p
}
