package submitd

import (
	"context"
	"errors"
	"time"

	"crs/internal/spool"
	"crs/internal/storage"
	"crs/jobfile"
	"crs/schema"
)

const (
	// maxLitter bounds the files that wait to be removed.
	maxLitter = 100_000
	// removeTime bounds one removal.
	removeTime = time.Minute
)

// sweeper removes what attempts have left in the stores, over one connection. It does not
// insist, since this machine need not reach a store, and a job's next attempt tidies up too.
type sweeper struct {
	litter []jobfile.File
	busy   bool
}

// litterOf lists the files that an attempt may have left and that nobody needs once it is settled.
func litterOf(o schema.Outcome, marked bool) (litter []jobfile.File) {
	if started := o.Machine != "" || len(o.Intents) > 0; o.Untidy && started {
		litter = spool.Temporaries(o.Attempt, o.Description.Outputs)
	}
	if marked {
		litter = append(litter, spool.Markers(o.Attempt, o.Description.Outputs)...)
	}
	return litter
}

func (s *scheduler) sweep(more []jobfile.File) {
	w := &s.sweeper
	w.litter = append(w.litter, more[:min(len(more), maxLitter-len(w.litter))]...)
	if w.busy || len(w.litter) == 0 {
		return
	}
	byStore := map[string][]string{}
	for _, f := range w.litter {
		byStore[f.Store] = append(byStore[f.Store], f.Path)
	}
	w.litter, w.busy = nil, true
	s.start(func(ctx context.Context) func() error {
		for name, paths := range byStore {
			if err := removeAll(ctx, s.cfg.Stores[name], paths); err != nil && ctx.Err() == nil {
				s.log.WithError(err).Warnf("remove temporary files from %s", name)
			}
		}
		return func() error {
			w.busy = false
			s.sweep(nil)
			return nil
		}
	})
}

// removeAll gives up on a store that is away.
func removeAll(ctx context.Context, c storage.Config, paths []string) (err error) {
	opened, err := storage.Open(c)
	if err != nil {
		return err
	}
	c.StallAfter.Duration = removeTime
	store := storage.Guard(opened, c, nil)
	defer func() { err = errors.Join(err, store.Close()) }()
	var refused error
	for _, path := range paths {
		switch err := store.Remove(ctx, path); {
		case err == nil, errors.Is(err, storage.ErrMissing):
		case errors.Is(err, storage.ErrPermanent) && !errors.Is(err, storage.ErrStalled):
			refused = err
		default:
			return err
		}
	}
	return refused
}
