package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"crs/internal/job"
	"crs/internal/storage"
	"crs/jobfile"
)

const (
	// calls is how many files are asked about at once. It leaves most of a store's sessions to the jobs.
	calls = 4
	// stallAfter is how long a call may be silent, unless its store says otherwise.
	stallAfter = time.Minute
	// maxRefusals is how many refusals in a row show that a store refuses us, and not just some files.
	maxRefusals = 20
)

// Stores reaches the stores from this machine. It gives up on one that is away,
// so that a million files don't each wait for it. It is safe for concurrent use.
type Stores struct {
	configs map[string]storage.Config

	mu       sync.Mutex
	open     map[string]*storage.Guarded
	refusals map[string]int
	away     map[string]error
}

// NewStores connects to each store when it is first needed.
func NewStores(configs map[string]storage.Config) *Stores {
	return &Stores{configs: configs, open: map[string]*storage.Guarded{}, refusals: map[string]int{}, away: map[string]error{}}
}

// Close ends the connections.
func (s *Stores) Close() (err error) {
	for _, store := range s.open {
		err = errors.Join(err, store.Close())
	}
	return err
}

var errAway = errors.New("can't be asked")

// ask makes one call to a store.
func (s *Stores) ask(name string, call func(*storage.Guarded) error) error {
	store, err := s.connect(name)
	if err == nil {
		err = call(store)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil || errors.Is(err, storage.ErrMissing) {
		s.refusals[name] = 0
		return err
	}
	if s.refusals[name]++; s.refusals[name] < maxRefusals && errors.Is(err, storage.ErrPermanent) && !errors.Is(err, storage.ErrStalled) {
		return err
	}
	s.away[name] = cmp.Or(s.away[name], fmt.Errorf("the store %s %w: %s", name, errAway, err.Error()))
	return s.away[name]
}

func (s *Stores) connect(name string) (*storage.Guarded, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open[name] != nil || s.away[name] != nil {
		return s.open[name], s.away[name]
	}
	c, ok := s.configs[name]
	if !ok {
		return nil, errors.New("it is not in crs.toml")
	}
	store, err := storage.Open(c)
	if err != nil {
		return nil, err
	}
	c.StallAfter.Duration = cmp.Or(c.StallAfter.Duration, stallAfter)
	s.open[name] = storage.Guard(store, c, nil)
	return s.open[name], nil
}

// failure names the stores that were given up on. No call may be under way.
func (s *Stores) failure() (err error) {
	for _, name := range slices.Sorted(maps.Keys(s.away)) {
		err = errors.Join(err, s.away[name])
	}
	return err
}

func (s *Stores) stat(ctx context.Context, f jobfile.File) (info storage.Info, _ error) {
	err := s.ask(f.Store, func(store *storage.Guarded) (err error) {
		info, err = store.Stat(ctx, f.Path)
		return err
	})
	return info, err
}

// sum reads the file, through $TMPDIR, unless its store gives a checksum.
func (s *Stores) sum(ctx context.Context, f jobfile.File) (sum job.Sum, _ error) {
	err := s.ask(f.Store, func(store *storage.Guarded) (err error) {
		sum, err = store.Sum(ctx, f.Path, "")
		return err
	})
	return sum, err
}

func (s *Stores) remove(ctx context.Context, f jobfile.File) error {
	err := s.ask(f.Store, func(store *storage.Guarded) error { return store.Remove(ctx, f.Path) })
	if errors.Is(err, storage.ErrMissing) {
		return nil
	}
	return err
}

// mismatch says how a file differs from the ledger's record, and is empty if it doesn't.
func mismatch(there, recorded job.Sum) string {
	switch {
	case there.Size != recorded.Size:
		return fmt.Sprintf("has %d bytes, and the ledger says %d", there.Size, recorded.Size)
	case there.Adler32 != "" && recorded.Adler32 != "" && there.Adler32 != recorded.Adler32:
		return fmt.Sprintf("has adler32 %s, and the ledger says %s", there.Adler32, recorded.Adler32)
	}
	return ""
}

// inParallel returns what ask makes of each item, in order.
func inParallel[T, R any](items []T, ask func(T) R) []R {
	answers := make([]R, len(items))
	var group errgroup.Group
	group.SetLimit(calls)
	for i, item := range items {
		group.Go(func() error {
			answers[i] = ask(item)
			return nil
		})
	}
	_ = group.Wait() // none fails
	return answers
}
