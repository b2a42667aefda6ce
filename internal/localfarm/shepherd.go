package localfarm

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"crs/internal/farm"
)

// A shepherd is the parent of one runner. It outlives the process that
// submitted the attempt, inherits whatever the runner leaves behind, and
// reports the end when all of that is gone.
//
// It is the submitting program itself, started again under this name, so that
// there is no further program to install.
const shepherdName = "crs-shepherd"

func init() {
	if len(os.Args) != 4 || os.Args[0] != shepherdName {
		return
	}
	f := Farm{dir: os.Args[1], runner: os.Args[2]}
	if err := f.shepherd(farm.Ticket(os.Args[3])); err != nil {
		fmt.Fprintln(os.Stderr, shepherdName+":", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func (f *Farm) startShepherd(ticket farm.Ticket, dir string) error {
	stderr, err := os.Create(filepath.Join(dir, farm.StderrFile))
	if err != nil {
		return err
	}
	defer stderr.Close()
	if err := syscall.Mkfifo(f.path(running, ticket), 0o600); err != nil {
		return err
	}
	// With a writer of its own, the pipe never reads as ended.
	pipe, err := os.OpenFile(f.path(running, ticket), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer pipe.Close()

	cmd := exec.Command("/proc/self/exe", f.dir, f.runner, string(ticket))
	cmd.Args[0], cmd.Dir, cmd.Stdin, cmd.Stderr = shepherdName, dir, pipe, stderr
	cmd.Env = append(cmd.Environ(), f.mark(ticket))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // only to reap it: the event log has the outcome
	return nil
}

func (f *Farm) shepherd(ticket farm.Ticket) error {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return err
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	go func() {
		if _, err := os.Stdin.Read(make([]byte, 1)); err == nil {
			stop <- syscall.SIGTERM
		}
	}()

	runner := exec.Command(f.runner)
	runner.Stderr = os.Stderr
	runner.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := runner.Start(); err != nil {
		return f.end(ticket, "could not start: "+err.Error())
	}
	go func() {
		<-stop
		// These fail only when the runner has ended.
		_ = runner.Process.Signal(syscall.SIGTERM)
		time.Sleep(farm.Grace)
		_ = runner.Process.Kill()
	}()
	err := f.record(report(ticket, farm.Running, ""))
	outcome := reapUntil(runner.Process.Pid)
	killChildren()
	return errors.Join(err, f.end(ticket, outcome))
}
