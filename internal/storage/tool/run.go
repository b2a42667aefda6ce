// Package tool runs the programs through which stores are reached.
package tool

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// How many of a tool's last bytes are kept: to be read, and to be quoted in an error.
const (
	maxOutput = 16 << 20
	maxQuote  = 600
)

// Command is one run of a program, without a shell.
type Command struct {
	Args  []string          // the program and its arguments
	Env   map[string]string // added to this process's own
	Dir   string
	Input string
	// Merge makes stderr a part of the output.
	Merge bool
	// Progressed, if set, is called while the program moves data, and when it has succeeded.
	Progressed func(context.Context)
}

// Failure is the error of a program that ran.
type Failure struct {
	Program string
	Status  error
	Said    string // the end of its stderr
}

func (f *Failure) Error() string { return fmt.Sprintf("%s: %v: %q", f.Program, f.Status, f.Said) }

// Run returns the program's output, even if it fails. The program and its children end with ctx.
func (c Command) Run(ctx context.Context) (string, error) {
	cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	cmd.Dir, cmd.Stdin = c.Dir, strings.NewReader(c.Input)
	cmd.Env = cmd.Environ()
	for name, value := range c.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	output, complaints := &tail{limit: maxOutput}, &tail{limit: maxQuote}
	cmd.Stdout, cmd.Stderr = output, complaints
	if c.Merge {
		cmd.Stdout = io.MultiWriter(output, complaints)
		cmd.Stderr = cmd.Stdout
	}
	// A session of its own has no terminal on which to ask for a password, and
	// is a process group, which matters where the tool is a site's wrapper script.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 5 * time.Second

	runtime.LockOSThread() // Pdeathsig fires when the starting thread ends
	defer runtime.UnlockOSThread()
	err := cmd.Start()
	if err == nil {
		if status := c.wait(ctx, cmd); status != nil {
			err = &Failure{filepath.Base(c.Args[0]), status, strings.TrimSpace(complaints.String())}
		}
	}
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	return output.String(), err
}

// tail keeps the last bytes that were written to it.
type tail struct {
	limit int
	data  []byte
}

func (t *tail) Write(p []byte) (int, error) {
	if len(t.data) > 2*t.limit {
		t.data = append(t.data[:0], t.data[len(t.data)-t.limit:]...)
	}
	t.data = append(t.data, p...)
	return len(p), nil
}

func (t *tail) String() string { return string(t.data[max(0, len(t.data)-t.limit):]) }
