package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/sys/unix"

	"crs/internal/cli"
	"crs/internal/config"
	"crs/internal/testbed"
)

// Under the name of one of these, the test binary is a daemon.
var services = map[Name]Service{
	"steady": func(ctx context.Context, _ *config.Config, _ *logrus.Logger, ready func()) error {
		ready()
		<-ctx.Done()
		return ctx.Err()
	},
	"needy": func(ctx context.Context, cfg *config.Config, _ *logrus.Logger, ready func()) error {
		if _, err := os.Stat(outage(cfg.Home)); err == nil {
			return errors.New("the database is away")
		}
		ready()
		<-ctx.Done()
		return nil
	},
	"panicking": func(_ context.Context, _ *config.Config, _ *logrus.Logger, ready func()) error {
		ready()
		time.Sleep(time.Second)
		panic("the last straw")
	},
	"failing": func(context.Context, *config.Config, *logrus.Logger, func()) error {
		return errors.New("the database is away")
	},
	"slow": func(ctx context.Context, _ *config.Config, _ *logrus.Logger, _ func()) error {
		<-ctx.Done()
		return nil
	},
	"deaf": func(_ context.Context, _ *config.Config, _ *logrus.Logger, ready func()) error {
		ready()
		time.Sleep(time.Hour)
		return nil
	},
	"crashing": func(ctx context.Context, _ *config.Config, log *logrus.Logger, ready func()) error {
		if err := log.Out.(*logFile).rotated.Rotate(); err != nil {
			return err
		}
		ready()
		<-ctx.Done()
		go panic("the last straw")
		select {}
	},
	"parent": func(ctx context.Context, _ *config.Config, _ *logrus.Logger, ready func()) error {
		if err := exec.Command("sleep", "60").Start(); err != nil {
			return err
		}
		ready()
		<-ctx.Done()
		return nil
	},
}

func TestMain(m *testing.M) {
	if name := Name(filepath.Base(os.Args[0])); services[name] != nil {
		cli.Main(name.Command("A daemon for tests", services[name]))
	}
	testbed.Main(m)
}

// install returns a home, which is also the folder of the daemon's program.
func install(t *testing.T, name Name) config.Home {
	t.Helper()
	home := config.Home(t.TempDir())
	self, err := os.Executable()
	must(t, errors.Join(err, home.Create(), os.WriteFile(home.Config(), nil, 0o600), os.Symlink(self, filepath.Join(string(home), string(name)))))
	t.Cleanup(func() {
		_, err := name.Stop(context.Background(), home, time.Minute)
		must(t, err)
	})
	return home
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, name Name, home config.Home) (pid int) {
	t.Helper()
	status, started, err := name.Start(t.Context(), home, string(home))
	if err != nil || !started || status.State != Running {
		t.Fatalf("Start: %v, started %t, %v", status, started, err)
	}
	return status.PID
}

func wantState(t *testing.T, name Name, home config.Home, want State) {
	t.Helper()
	if status, err := name.Status(home); err != nil || status.State != want {
		t.Fatalf("status is %v, %v; want %s", status, err, want)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func TestStartAndStop(t *testing.T) {
	const name Name = "steady"
	home := install(t, name)
	pid := start(t, name, home)
	if got := read(t, name.pidPath(home)); got != fmt.Sprintln(pid) {
		t.Errorf("the pid file holds %q, for pid %d", got, pid)
	}
	if session, err := unix.Getsid(pid); session != pid {
		t.Errorf("pid %d is in session %d, %v", pid, session, err)
	}
	if status, started, err := name.Start(t.Context(), home, string(home)); err != nil || started || status.PID != pid {
		t.Errorf("a second start: %v, started %t, %v", status, started, err)
	}
	if was, err := name.Stop(t.Context(), home, time.Minute); err != nil || was.PID != pid {
		t.Fatalf("Stop: %v, %v", was, err)
	}
	wantState(t, name, home, Stopped)
	if log := read(t, home.DaemonLog(string(name))); !strings.HasSuffix(log, "msg=stopped\n") {
		t.Errorf("the log is:\n%s", log)
	}
}

func TestRacingStartsMakeOneDaemon(t *testing.T) {
	const name Name = "steady"
	home := install(t, name)
	var wg sync.WaitGroup
	var winners atomic.Int32
	for range 8 {
		wg.Go(func() {
			status, started, err := name.Start(t.Context(), home, string(home))
			if err != nil || status.State != Running {
				t.Errorf("Start: %v, %v", status, err)
			}
			if started {
				winners.Add(1)
			}
		})
	}
	wg.Wait()
	if log := read(t, home.DaemonLog(string(name))); winners.Load() != 1 || strings.Count(log, "msg=starting") != 1 {
		t.Errorf("%d starts won, and the log is:\n%s", winners.Load(), log)
	}
}

func TestFailureToStartIsExplained(t *testing.T) {
	const name Name = "failing"
	home := install(t, name)
	_, _, err := name.Start(t.Context(), home, string(home))
	if err == nil || err.Error() != "failing did not start: the database is away" {
		t.Errorf("Start: %v", err)
	}
	if log := read(t, home.DaemonLog(string(name))); !strings.Contains(log, "the database is away") {
		t.Errorf("the log is:\n%s", log)
	}
	wantState(t, name, home, Stopped)
}

func TestStartWaitsForReadiness(t *testing.T) {
	const name Name = "slow"
	home := install(t, name)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = await(ctx, glance, func() (Status, error) { return name.Status(home) }, func(s Status) bool { return s.State == Starting })
		cancel()
	}()
	if _, _, err := name.Start(ctx, home, string(home)); err == nil || !strings.Contains(err.Error(), "still starting") {
		t.Errorf("Start: %v", err)
	}
	wantState(t, name, home, Starting)
}

func TestStalePIDIsNotBelieved(t *testing.T) {
	const name Name = "steady"
	home := install(t, name)
	must(t, os.WriteFile(name.pidPath(home), fmt.Appendf(nil, "%020d\n", os.Getpid()), 0o600))
	if was, err := name.Stop(t.Context(), home, time.Minute); err != nil || was.State != Stopped {
		t.Fatalf("Stop: %v, %v", was, err)
	}
	if pid := start(t, name, home); read(t, name.pidPath(home)) != fmt.Sprintln(pid) {
		t.Error("the old pid shows through the new")
	}
}

func TestChildrenDoNotKeepTheLock(t *testing.T) {
	const name Name = "parent"
	home := install(t, name)
	pid := start(t, name, home)
	file, err := os.Open(name.pidPath(home))
	must(t, err)
	defer file.Close()
	must(t, name.end(t.Context(), file, pid, syscall.SIGKILL, 30*time.Second))
	awaitRestart(t, name, home, 1)
	must(t, syscall.Kill(-pid, syscall.SIGKILL)) // fails unless the first one's child lived on
	was, err := name.Stop(t.Context(), home, time.Minute)
	must(t, errors.Join(err, syscall.Kill(-was.PID, syscall.SIGKILL)))
}

func TestInheritedPipeIsWithheld(t *testing.T) {
	const name Name = "steady"
	home := install(t, name)
	r, w, err := os.Pipe()
	must(t, err)
	defer r.Close()
	inherited, err := syscall.Dup(int(w.Fd())) // without close-on-exec, as a shell leaves it
	must(t, err)
	start(t, name, home)
	must(t, errors.Join(w.Close(), syscall.Close(inherited), r.SetDeadline(time.Now().Add(30*time.Second))))
	_, err = io.ReadAll(r)
	must(t, err)
}

func TestDeafDaemonIsKilled(t *testing.T) {
	const name Name = "deaf"
	home := install(t, name)
	start(t, name, home)
	_, err := name.Stop(t.Context(), home, time.Second)
	must(t, err)
	wantState(t, name, home, Stopped)
}

func TestPanicReachesTheNewestLog(t *testing.T) {
	const name Name = "crashing"
	home := install(t, name)
	start(t, name, home)
	_, err := name.Stop(t.Context(), home, time.Minute)
	must(t, err)
	if log := read(t, home.DaemonLog(string(name))); !strings.Contains(log, "panic: the last straw") || strings.Contains(log, "msg=starting") {
		t.Errorf("the log is:\n%s", log)
	}
}
