package daemon

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"crs/internal/config"
)

// outage is the file that keeps the daemon "needy" from starting.
func outage(home config.Home) string { return filepath.Join(string(home), "outage") }

func awaitStatus(t *testing.T, name Name, home config.Home, reached func(Status) bool) Status {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	status, err := await(ctx, glance, func() (Status, error) { return name.Status(home) }, reached)
	if err != nil {
		t.Fatalf("status is %+v: %v", status, err)
	}
	return status
}

func awaitRestart(t *testing.T, name Name, home config.Home, count int) (pid int) {
	t.Helper()
	return awaitStatus(t, name, home, func(s Status) bool { return s.State == Running && s.Restarts.Count >= count }).PID
}

func TestKilledDaemonIsRestarted(t *testing.T) {
	const name Name = "steady"
	home := install(t, name)
	pid := start(t, name, home)
	for count := 1; count <= 3; count++ {
		must(t, syscall.Kill(pid, syscall.SIGKILL))
		pid = awaitRestart(t, name, home, count)
		if got := read(t, name.pidPath(home)); got != fmt.Sprintln(pid) {
			t.Fatalf("the pid file holds %q, for pid %d", got, pid)
		}
	}
}

func TestPanicIsFollowedByARestart(t *testing.T) {
	const name Name = "panicking"
	home := install(t, name)
	start(t, name, home)
	awaitRestart(t, name, home, 1)
}

func TestStartRightAfterAKill(t *testing.T) {
	const name Name = "steady"
	home := install(t, name)
	pid := start(t, name, home)
	for range 10 {
		must(t, syscall.Kill(pid, syscall.SIGKILL))
		status, _, err := name.Start(t.Context(), home, string(home))
		if err != nil || status.State != Running || status.PID == pid {
			t.Fatalf("Start after the end of pid %d: %+v, %v", pid, status, err)
		}
		pid = status.PID
	}
}

func TestRestartOutlastsAnOutageButNotAStop(t *testing.T) {
	const name Name = "needy"
	home := install(t, name)
	killInOutage := func(pid int) {
		must(t, os.WriteFile(outage(home), nil, 0o600))
		must(t, syscall.Kill(pid, syscall.SIGKILL))
		awaitStatus(t, name, home, func(s Status) bool { return strings.Contains(s.Restarts.Failure, "the database is away") })
	}
	killInOutage(start(t, name, home))
	must(t, os.Remove(outage(home)))
	killInOutage(awaitRestart(t, name, home, 1))

	if was, err := name.Stop(t.Context(), home, time.Minute); err != nil || !was.Watched {
		t.Fatalf("Stop: %+v, %v", was, err)
	}
	if status, err := name.Status(home); err != nil || status.Watched || status.State != Stopped {
		t.Errorf("status is %+v, %v", status, err)
	}
}

func TestTerminatedDaemonStaysStopped(t *testing.T) {
	const name Name = "steady"
	home := install(t, name)
	must(t, syscall.Kill(start(t, name, home), syscall.SIGTERM))
	awaitStatus(t, name, home, func(s Status) bool { return s.State == Stopped && !s.Watched })
}

func TestStartReplacesAKilledWatcher(t *testing.T) {
	const name Name = "steady"
	home := install(t, name)
	pid := start(t, name, home)
	watcher, err := name.watcher().process(home)
	if err != nil || watcher.PID == 0 {
		t.Fatalf("the watcher is %+v, %v", watcher, err)
	}
	must(t, syscall.Kill(watcher.PID, syscall.SIGKILL))
	awaitStatus(t, name, home, func(s Status) bool { return s.PID == pid && !s.Watched })
	if status, started, err := name.Start(t.Context(), home, string(home)); err != nil || started || status.PID != pid {
		t.Fatalf("Start: %+v, started %t, %v", status, started, err)
	}
	must(t, syscall.Kill(pid, syscall.SIGKILL))
	awaitRestart(t, name, home, 1)
}

func TestForegroundDaemonGetsNoWatcher(t *testing.T) {
	const name Name = "steady"
	home := install(t, name)
	cmd := exec.CommandContext(t.Context(), filepath.Join(string(home), string(name)))
	cmd.Env = append(cmd.Environ(), "CRS_HOME="+string(home))
	must(t, cmd.Start())
	go func() { _ = cmd.Wait() }()
	awaitStatus(t, name, home, func(s Status) bool { return s.State == Running })
	_, _, err := name.Start(t.Context(), home, string(home))
	must(t, err)
	if status, err := name.Status(home); err != nil || status.Watched || !status.Foreground {
		t.Errorf("status is %+v, %v", status, err)
	}
}
