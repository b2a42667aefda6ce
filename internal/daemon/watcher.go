package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/sirupsen/logrus"

	"crs/internal/config"
)

const (
	lookInterval = 50 * time.Millisecond
	// The first restart is at once. Further ones are spaced from firstPause to
	// longestPause, until the daemon has stayed up for steadyTime.
	firstPause   = 250 * time.Millisecond
	longestPause = 15 * time.Second
	steadyTime   = 30 * time.Second
)

// watcher names the daemon that restarts n. It is n's own program, with a pid
// file and a log of its own. It need not be n's parent, so either outlives the other.
func (n Name) watcher() Name { return n + "-watcher" }

// Restarts is what a daemon's watcher has had to do.
type Restarts struct {
	Count   int       `json:"count"`
	Last    time.Time `json:"last,omitzero"`
	Failure string    `json:"failure,omitempty"` // of the latest try
}

func (n Name) restartsPath(home config.Home) string {
	return filepath.Join(home.Run(), string(n)+".restarts")
}

// watch is the Service of n's watcher.
func (n Name) watch(ctx context.Context, cfg *config.Config, log *logrus.Logger, ready func()) error {
	_ = os.Remove(n.restartsPath(cfg.Home)) // an earlier watcher's, if any
	ready()
	var restarts Restarts
	var tried time.Time
	var pause time.Duration
	for {
		status, err := await(ctx, lookInterval, func() (Status, error) { return n.process(cfg.Home) }, func(s Status) bool {
			return s.State == Stopped && time.Since(tried) >= pause || s.State == Running && s.Foreground
		})
		if err != nil || status.Foreground {
			return err
		}
		if _, err := os.Stat(n.pidPath(cfg.Home)); errors.Is(err, fs.ErrNotExist) {
			return nil // it was asked to stop, and did
		}
		if time.Since(tried) > steadyTime {
			pause = 0
		}
		status, child, err := n.launch(ctx, cfg.Home, os.Args[0])
		switch {
		case ctx.Err() != nil:
			if child != nil {
				_ = child.Kill() // it may not yet hold the lock by which Stop would find it
			}
			return nil
		case err != nil:
			restarts.Failure = err.Error()
			log.WithError(err).Warnf("cannot restart %s, and will keep trying", n)
		default:
			restarts = Restarts{Count: restarts.Count + 1, Last: time.Now()}
			log.Warnf("%s died, and runs again as %s", n, status.Process())
		}
		tried, pause = time.Now(), min(max(2*pause, firstPause), longestPause)
		if data, err := json.Marshal(restarts); err == nil {
			_ = os.WriteFile(n.restartsPath(cfg.Home), data, 0o600) // a full disk must not end the watch
		}
	}
}

// Status tells whether the daemon runs, and how it is watched.
func (n Name) Status(home config.Home) (Status, error) {
	status, err := n.process(home)
	watcher, watcherErr := n.watcher().process(home)
	if status.Watched = watcher.State != Stopped; status.Watched {
		data, _ := os.ReadFile(n.restartsPath(home)) // there is none before the first restart
		_ = json.Unmarshal(data, &status.Restarts)
	}
	return status, errors.Join(err, watcherErr)
}
