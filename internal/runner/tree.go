package runner

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"crs/internal/job"
)

// tree is a program and all that descend from it. It takes every child of this process for its own.
type tree struct {
	exited chan syscall.WaitStatus // the program's own end
	empty  chan struct{}           // closed when no process is left
}

func startTree(c command) (*tree, error) {
	// Orphans come to a subreaper instead of init, so neither setsid nor a double fork leaves the tree.
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return nil, err
	}
	cmd := exec.Command(c.Path, c.Args...)
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = c.Env, c.Dir, os.Stdout, os.Stderr
	// In a group of its own, a script's "kill 0" reaches only what the script started.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	t := &tree{exited: make(chan syscall.WaitStatus, 1), empty: make(chan struct{})}
	go t.reap(cmd.Process.Pid)
	return t, nil
}

func (t *tree) reap(program int) {
	defer close(t.empty)
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WALL, nil)
		if errors.Is(err, syscall.ECHILD) {
			return
		}
		if pid == program {
			t.exited <- status
			program = 0 // its id may be used again
		}
	}
}

// await waits for the tree to empty, for at most limit or until cut is closed.
func (t *tree) await(limit time.Duration, cut <-chan struct{}) {
	select {
	case <-t.empty:
	case <-cut:
	case <-time.After(limit):
	}
}

// kill repeats SIGKILL, since processes may fork meanwhile. It gives up after limit on those stuck in the kernel.
func (t *tree) kill(limit time.Duration) {
	for deadline := time.Now().Add(limit); t.signal(syscall.SIGKILL) > 0 && time.Now().Before(deadline); {
		t.await(20*time.Millisecond, nil)
	}
	t.await(linger, nil) // for the last to be reaped, which counts their usage
}

// signal sends sig to every process of the tree, and returns how many there were.
func (t *tree) signal(sig syscall.Signal) int {
	select {
	case <-t.empty:
		return 0
	default:
	}
	pids := descendants(os.Getpid())
	for _, pid := range pids {
		_ = syscall.Kill(pid, sig) // it may just have ended
	}
	return len(pids)
}

// usage is what the tree's ended processes consumed. Memory is that of the largest.
func (t *tree) usage() job.Usage {
	var used syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_CHILDREN, &used) // fails only on wrong arguments
	return job.Usage{CPU: time.Duration(used.Utime.Nano() + used.Stime.Nano()), Memory: used.Maxrss << 10}
}

// descendants lists the processes below root, parents first.
func descendants(root int) []int {
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc") // the keeper was started through it
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if parent, err := parentOf(pid); err == nil {
				children[parent] = append(children[parent], pid)
			}
		}
	}
	found := []int{root}
	for i := 0; i < len(found); i++ {
		pid := found[i]
		found = append(found, children[pid]...)
		delete(children, pid) // ids that were reused during the scan could make a loop
	}
	return found[1:]
}

func parentOf(pid int) (parent int, err error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	// "pid (name) state parent …", where the name may hold anything.
	var state string
	_, err = fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent)
	return parent, err
}
