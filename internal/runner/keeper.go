package runner

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"crs/internal/job"
)

// Each program runs under a keeper: a second crs_run process, which adopts all
// that the program leaves behind. Being apart, it can tell the program's
// processes from the stores' tools, and can end them when the runner is killed.
//
// The keeper reads a command from its stdin, passes on its stdout and stderr,
// and writes an ending to descriptor 3. SIGTERM makes it stop the program, and
// the end of its stdin, which means that the runner has died, makes it kill.

// keeperName is the argv[0] that makes crs_run a keeper.
const keeperName = "crs_run (keeper)"

const errKeeperKilled = reason("the process that watched it was killed")

// command is a program as the keeper starts it.
type command struct {
	Path, Dir string
	Args, Env []string
}

// ending is what became of a command.
type ending struct {
	StartError syscall.Errno
	Status     syscall.WaitStatus
	Stopped    bool // before it ended by itself, so that Status means nothing
	Stragglers int  // processes that outlived it and had to be stopped
	Usage      job.Usage
}

// runKept runs c under a keeper, and returns when all its processes are gone.
func runKept(ctx context.Context, c command, out stdio) (end ending, err error) {
	endings, toRunner, err := os.Pipe()
	if err != nil {
		return end, err
	}
	defer func() { _ = endings.Close() }() // only read

	keeper := exec.CommandContext(ctx, "/proc/self/exe")
	keeper.Args[0] = keeperName
	keeper.Stdout, keeper.Stderr, keeper.ExtraFiles = out.stdout, out.stderr, []*os.File{toRunner}
	keeper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of reach of a kill of the runner's group
	keeper.Cancel = func() error { return keeper.Process.Signal(syscall.SIGTERM) }
	keeper.WaitDelay = 3 * grace // for a pipe that was handed to a process outside the tree
	commands, err := keeper.StdinPipe()
	if err == nil {
		err = keeper.Start()
	}
	_ = toRunner.Close() // the keeper has its own
	if err != nil {
		return end, err
	}

	sendErr := gob.NewEncoder(commands).Encode(c)
	waitErr := keeper.Wait()
	if err := gob.NewDecoder(endings).Decode(&end); err != nil {
		return end, errors.Join(errKeeperKilled, sendErr, waitErr)
	}
	return end, nil
}

// keep is the keeper's main function.
func keep() error {
	runtime.LockOSThread() // the program's Pdeathsig is tied to the thread that starts it
	stop, release := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer release()
	const toRunner = 3
	syscall.CloseOnExec(toRunner)

	var c command
	if err := gob.NewDecoder(os.Stdin).Decode(&c); err != nil {
		return fmt.Errorf("reading the command: %w", err)
	}
	orphaned := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // however it ends, the runner is gone
		close(orphaned)
	}()
	return gob.NewEncoder(os.NewFile(toRunner, "runner")).Encode(watch(c, stop.Done(), orphaned))
}

const (
	// linger lets what a program leaves behind, such as a tee, finish by itself.
	linger = time.Second
	// grace is the time from SIGTERM to SIGKILL.
	grace = 5 * time.Second
)

// watch runs c, and sees all its processes out.
func watch(c command, stop, orphaned <-chan struct{}) (end ending) {
	t, err := startTree(c)
	if err != nil {
		errno, _ := errors.AsType[syscall.Errno](err)
		return ending{StartError: cmp.Or(errno, syscall.EINVAL)}
	}
	select {
	case end.Status = <-t.exited:
		t.await(linger, orphaned)
		end.Stragglers = t.signal(syscall.SIGTERM)
	case <-stop:
		end.Stopped = true
		t.signal(syscall.SIGTERM)
	case <-orphaned:
		end.Stopped = true
	}
	t.await(grace, orphaned)
	t.kill(grace)
	end.Usage = t.usage()
	return end
}
