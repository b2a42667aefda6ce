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
// it runs already, and returns once the daemon is ready and has a watcher. If ctx
// ends first, the daemon carries on starting.
func (n Name) Start(ctx context.Context, home config.Home, bin string) (status Status, started bool, err error) {
	program := filepath.Join(bin, n.program())
	status, child, err := n.launch(ctx, home, program)
	if err != nil || status.Foreground {
		return status, false, err
	}
	started = child != nil && child.Pid == status.PID
	if status.PID != 0 {
		if _, _, err := n.watcher().launch(ctx, home, program, "--"+watchFlag); err != nil {
			return status, started, fmt.Errorf("%s runs, but will not be restarted if it dies: %w", n, err)
		}
		status.Watched = true
	}
	return status, started, nil
}

// launch returns once the daemon is ready, with the process that it started for that, if any.
func (n Name) launch(ctx context.Context, home config.Home, program string, args ...string) (Status, *os.Process, error) {
	status, err := n.settled(ctx, home)
	if err != nil || status.State == Running {
		return status, nil, err
	}
	child, said, err := n.spawn(ctx, home, program, args)
	if err != nil {
		return status, child, err
	}
	// Ours may have lost a race with another start, which serves as well.
	if status, err = n.settled(ctx, home); err != nil || status.State == Running {
		return status, child, err
	}
	if reason := strings.TrimPrefix(strings.TrimSpace(said), n.program()+": "); reason != "" {
		return status, child, fmt.Errorf("%s did not start: %s", n, reason)
	}
	return status, child, fmt.Errorf("%s ended as soon as it started; see %s", n, home.DaemonLog(string(n)))
}

// settled waits for a daemon that is starting to succeed or fail, and for one that has been killed to go.
func (n Name) settled(ctx context.Context, home config.Home) (Status, error) {
	status, err := await(ctx, glance, func() (Status, error) { return n.process(home) }, func(s Status) bool {
		return s.State != Starting && !killed(s.PID)
	})
	if err != nil && ctx.Err() != nil {
		err = n.notReady(home, err)
	}
	return status, err
}

// killed reports whether a process has been sent SIGKILL. A large one keeps its locks for a while after that.
func killed(pid int) bool {
	if pid == 0 {
		return false
	}
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // /proc may hide it
	_, mask, _ := strings.Cut(string(status), "ShdPnd:")
	var pending uint64
	_, _ = fmt.Sscanf(mask, "%x", &pending)
	return pending&(1<<(syscall.SIGKILL-1)) != 0 || syscall.Kill(pid, 0) == syscall.ESRCH
}

func (n Name) notReady(home config.Home, cause error) error {
	return fmt.Errorf("%s is still starting (%w); see crsctl status and %s", n, cause, home.DaemonLog(string(n)))
}

// glance is how often a command that waits for a daemon looks at it.
const glance = 10 * time.Millisecond

func await(ctx context.Context, interval time.Duration, look func() (Status, error), reached func(Status) bool) (Status, error) {
	for {
		status, err := look()
		if err != nil || reached(status) {
			return status, err
		}
		select {
		case <-ctx.Done():
			return status, ctx.Err()
		case <-time.After(interval):
		}
	}
}

// spawn returns what a new daemon said before it became ready or ended.
func (n Name) spawn(ctx context.Context, home config.Home, program string, args []string) (child *os.Process, said string, err error) {
	if err := withholdFiles(); err != nil {
		return nil, "", err
	}
	cmd := exec.Command(program, append(args, "--"+detachedFlag)...)
	cmd.Dir = "/" // so that it keeps no file system busy
	cmd.Env = append(cmd.Environ(), "CRS_HOME="+string(home))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return nil, "", err
	}
	if err := cmd.Start(); err != nil {
		return nil, "", fmt.Errorf("%w; keep all of CRS's programs in one folder, as make does in bin/", err)
	}
	defer func() { go func() { _ = cmd.Wait() }() }() // a caller that outlives it is left no zombie
	defer context.AfterFunc(ctx, func() { _ = stderr.Close() })()
	text, err := io.ReadAll(stderr)
	if errors.Is(err, os.ErrClosed) {
		err = n.notReady(home, ctx.Err())
	}
	return cmd.Process, string(text), err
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
