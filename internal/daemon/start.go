package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"crs/internal/config"
)

// Start runs the daemon's program from the folder bin in the background, unless
// it runs already, and returns once the daemon is ready. If ctx ends first, the
// daemon carries on starting.
func (n Name) Start(ctx context.Context, home config.Home, bin string) (status Status, started bool, err error) {
	if status, err = n.settled(ctx, home); err != nil || status.State == Running {
		return status, false, err
	}
	pid, said, err := n.spawn(ctx, home, bin)
	if err != nil {
		return status, false, err
	}
	// Ours may have lost a race with another start, which serves as well.
	if status, err = n.settled(ctx, home); err != nil || status.State == Running {
		return status, status.PID == pid, err
	}
	if reason := strings.TrimPrefix(strings.TrimSpace(said), string(n)+": "); reason != "" {
		return status, false, fmt.Errorf("%s did not start: %s", n, reason)
	}
	return status, false, fmt.Errorf("%s ended as soon as it started; see %s", n, home.DaemonLog(string(n)))
}

// settled waits for a daemon that is starting to succeed or fail.
func (n Name) settled(ctx context.Context, home config.Home) (Status, error) {
	status, err := await(ctx, func() (Status, error) { return n.Status(home) }, func(s Status) bool { return s.State != Starting })
	if err != nil && ctx.Err() != nil {
		err = n.notReady(home, err)
	}
	return status, err
}

func (n Name) notReady(home config.Home, cause error) error {
	return fmt.Errorf("%s is still starting (%w); see crsctl status and %s", n, cause, home.DaemonLog(string(n)))
}

func await(ctx context.Context, look func() (Status, error), reached func(Status) bool) (Status, error) {
	for {
		status, err := look()
		if err != nil || reached(status) {
			return status, err
		}
		select {
		case <-ctx.Done():
			return status, ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// spawn returns what a new daemon said before it became ready or ended.
func (n Name) spawn(ctx context.Context, home config.Home, bin string) (pid int, said string, err error) {
	if err := withholdFiles(); err != nil {
		return 0, "", err
	}
	cmd := exec.Command(filepath.Join(bin, string(n)), "--"+detachedFlag)
	cmd.Dir = "/" // so that it keeps no file system busy
	cmd.Env = append(cmd.Environ(), "CRS_HOME="+string(home))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return 0, "", err
	}
	if err := cmd.Start(); err != nil {
		return 0, "", fmt.Errorf("%w; keep all of CRS's programs in one folder, as make does in bin/", err)
	}
	defer func() { go func() { _ = cmd.Wait() }() }() // a caller that outlives it is left no zombie
	defer context.AfterFunc(ctx, func() { _ = stderr.Close() })()
	text, err := io.ReadAll(stderr)
	if errors.Is(err, os.ErrClosed) {
		err = n.notReady(home, ctx.Err())
	}
	return cmd.Process.Pid, string(text), err
}

// withholdFiles keeps what this process inherited from a daemon, which would
// otherwise hold a script's pipe or a cron job's lock for as long as it lives.
func withholdFiles() error {
	files, err := os.ReadDir("/proc/self/fd")
	for _, file := range files {
		if fd, _ := strconv.Atoi(file.Name()); fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
	return err
}
