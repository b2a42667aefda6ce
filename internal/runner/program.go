package runner

import (
	"context"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"crs/internal/job"
	"crs/jobfile"
)

// runPrograms runs each program in turn, until one fails. limited is ctx with the time limit.
func (a *attempt) runPrograms(ctx, limited context.Context) (err error) {
	streams := &streams{log: a.log, spared: slices.Concat(a.inputs, a.outputs)}
	defer func() {
		if closeErr := streams.close(); closeErr != nil && err == nil {
			err = fail(job.CodeIO, "a stdout or stderr file could not be written", closeErr)
		} else if closeErr != nil {
			a.log.printf("a stdout or stderr file could not be written: %v", closeErr)
		}
	}()
	// All are opened now, so that no file of an earlier run outlasts a failure of this one.
	programs := a.spec.Job.Programs
	outs := make([]stdio, len(programs))
	for n, p := range programs {
		if outs[n], err = streams.open(p); err != nil {
			return fail(job.CodeIO, fmt.Sprintf("the stdout or stderr of exec-%d could not be opened", n), err)
		}
	}
	if err := streams.start(a.spec.Resume); err != nil {
		return fail(job.CodeIO, "a stdout or stderr file could not be emptied", err)
	}
	return a.underOrders(ctx, limited, streams, func(ctx context.Context) error {
		for ; a.program < len(programs); a.program++ {
			label := fmt.Sprintf("exec-%d", a.program)
			if err := a.runProgram(ctx, label, programs[a.program], outs[a.program]); err != nil {
				return a.orTimeLimit(ctx, label, err)
			}
			a.restarted = false
		}
		return nil
	})
}

func (a *attempt) runProgram(ctx context.Context, label string, p jobfile.Program, out stdio) error {
	cmd, err := a.command(p)
	if err != nil {
		return fail(job.CodeExecution, label+" has faulty args or env", err)
	}
	a.log.printf("%s: starting %q with arguments %q", label, cmd.Path, cmd.Args)
	start, kills := time.Now(), oomKills()
	end, err := runKept(ctx, cmd, out)
	a.log.flushTail()
	if err != nil {
		return fail(job.CodeExecution, label+" was lost", err)
	}
	if end.StartError != 0 {
		return failf(job.CodeExecution, job.KindProgram, "%s could not start: %s%s", label, whyNotStarted(cmd.Path, end.StartError), a.tried(cmd.Path))
	}

	usage := &a.result.Usage
	usage.CPU, usage.Memory = usage.CPU+end.Usage.CPU, max(usage.Memory, end.Usage.Memory)
	if end.Stragglers > 0 {
		a.log.printf("%s: stopped %d processes that it left running", label, end.Stragglers)
	}
	a.log.printf("%s: %s after %s, with %s of CPU and %d MiB of memory", label, end.summary(), since(start),
		end.Usage.CPU.Round(time.Millisecond), end.Usage.Memory>>20)
	if end.Stopped || end.Status != 0 {
		return failf(job.CodeExecution, end.kind(oomKills() != kills), "%s %s", label, end.summary())
	}
	return nil
}

// summary says how a program ended.
func (e ending) summary() string {
	switch {
	case e.Stopped:
		return "was stopped"
	case !e.Status.Exited(): // 128 + the signal, as in a shell
		return fmt.Sprintf("exited with status %d (%s)", 128+int(e.Status.Signal()), unix.SignalName(e.Status.Signal()))
	}
	return fmt.Sprintf("exited with status %d", e.Status.ExitStatus())
}

// whyNotStarted explains the errors of exec that mislead.
func whyNotStarted(path string, errno syscall.Errno) string {
	if _, err := os.Stat(path); err == nil && errno == syscall.ENOENT {
		return "its interpreter is missing; check its #! line, also for a DOS line ending"
	}
	if errno == syscall.ENOEXEC {
		return "it is neither a program for this machine nor a script with a #! line"
	}
	if errno == syscall.ENOENT {
		return "no such file; exec is a path, and PATH is not searched"
	}
	return errno.Error()
}

// tried names a program's path for a failure, unless it is one of the job's files, which no failure names.
func (a *attempt) tried(path string) string {
	if slices.ContainsFunc(slices.Concat(a.inputs, a.outputs), func(f *file) bool { return f.Path == path || f.local == path }) {
		return ""
	}
	return fmt.Sprintf(" (tried %q)", path)
}
