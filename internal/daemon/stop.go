package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"crs/internal/config"
)

// Stop ends the daemon for good and waits until it has gone. It returns what the daemon
// was before. One that ignores SIGTERM for longer than grace is killed, which loses nothing.
func (n Name) Stop(ctx context.Context, home config.Home, grace time.Duration) (was Status, err error) {
	watcher, err := n.watcher().stop(ctx, home, grace)
	if err != nil {
		return was, err
	}
	was, err = n.stop(ctx, home, grace)
	was.Watched = watcher.State != Stopped
	return was, err
}

func (n Name) stop(ctx context.Context, home config.Home, grace time.Duration) (was Status, err error) {
	file, err := os.Open(n.pidPath(home))
	if err != nil {
		return Status{Name: n, State: Stopped}, unlessMissing(err)
	}
	defer file.Close()
	if was, err = n.holder(file); err != nil || was.State == Stopped {
		return was, err
	}
	if was.PID == 0 {
		return was, fmt.Errorf("%s runs on another machine that shares %s; stop it there", n, home)
	}
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		if err = n.end(ctx, file, was.PID, signal, grace); err == nil || ctx.Err() != nil {
			break
		}
	}
	if err != nil {
		return was, fmt.Errorf("%s (%s) has not stopped: %w", n, was.Process(), err)
	}
	return was, nil
}

func (n Name) end(ctx context.Context, file *os.File, pid int, signal syscall.Signal, grace time.Duration) error {
	if err := syscall.Kill(pid, signal); err != nil && !errors.Is(err, syscall.ESRCH) {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	_, err := await(ctx, glance, func() (Status, error) { return n.holder(file) }, func(s Status) bool { return s.PID != pid })
	return err
}
