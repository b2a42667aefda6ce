package storage

import (
	"cmp"
	"context"

	"crs/internal/job"
)

// The default limits on transfers. With staging's 5 sessions, hsi stays under the 15 that NERSC allows a user.
const (
	hsiTransfers  = 8
	pftpTransfers = 24
)

// TransferLimit is how many calls the store takes at one time from the whole farm, or 0 for any number.
func (c Config) TransferLimit() int {
	switch {
	case c.Kind != KindHPSS:
		return c.Transfers
	case len(c.PFTP) > 0:
		return cmp.Or(c.Transfers, pftpTransfers)
	}
	return cmp.Or(c.Transfers, hsiTransfers)
}

// Lease waits for a turn at a store. It fails only when ctx ends.
type Lease func(ctx context.Context) (release func(), err error)

// Guarded is a Store whose every call waits for a lease, and ends if it stalls.
// A call holds one lease and waits for no other, so calls cannot deadlock.
type Guarded struct {
	store  Store
	config Config
	lease  Lease
}

// Guard wraps the store that c describes. It asks for leases only if c has a TransferLimit, and lease is not nil.
func Guard(store Store, c Config, lease Lease) *Guarded { return &Guarded{store, c, lease} }

func guard[T Info | job.Sum | struct{}](ctx context.Context, g *Guarded, call func(context.Context) (T, error)) (T, error) {
	if g.lease != nil && g.config.TransferLimit() > 0 {
		release, err := g.lease(ctx)
		if err != nil {
			var none T
			return none, err
		}
		defer release()
	}
	return untilStalled(ctx, cmp.Or(g.config.StallAfter.Duration, defaultStallAfter), call)
}

// Stat implements Store.
func (g *Guarded) Stat(ctx context.Context, path string) (Info, error) {
	return guard(ctx, g, func(ctx context.Context) (Info, error) { return g.store.Stat(ctx, path) })
}

// Get implements Store.
func (g *Guarded) Get(ctx context.Context, path, local string) (job.Sum, error) {
	return guard(ctx, g, func(ctx context.Context) (job.Sum, error) { return g.store.Get(ctx, path, local) })
}

// Put implements Store.
func (g *Guarded) Put(ctx context.Context, local, path string) (job.Sum, error) {
	return guard(ctx, g, func(ctx context.Context) (job.Sum, error) { return g.store.Put(ctx, local, path) })
}

// Rename implements Store.
func (g *Guarded) Rename(ctx context.Context, from, to string, replace bool) error {
	_, err := guard(ctx, g, func(ctx context.Context) (struct{}, error) { return struct{}{}, g.store.Rename(ctx, from, to, replace) })
	return err
}

// Remove implements Store.
func (g *Guarded) Remove(ctx context.Context, path string) error {
	_, err := guard(ctx, g, func(ctx context.Context) (struct{}, error) { return struct{}{}, g.store.Remove(ctx, path) })
	return err
}

// Close implements Store.
func (g *Guarded) Close() error { return g.store.Close() }

// Sum is the function of that name, as one call.
func (g *Guarded) Sum(ctx context.Context, path, scratch string) (job.Sum, error) {
	return guard(ctx, g, func(ctx context.Context) (job.Sum, error) { return Sum(ctx, g.store, path, scratch) })
}

// Witness returns what can be known of a file without trusting the tool that
// copies it: what Stat says, and the checksum too where the store is mounted.
func (g *Guarded) Witness(ctx context.Context, path, scratch string) (job.Sum, error) {
	return guard(ctx, g, func(ctx context.Context) (job.Sum, error) {
		info, err := g.store.Stat(ctx, path)
		if err != nil || g.config.Kind != KindDCache {
			return info.Sum, err
		}
		if sum, err := sumFile(ctx, path); err == nil {
			return sum, nil
		}
		return Sum(ctx, g.store, path, scratch) // some sites mount the names without the data
	})
}
