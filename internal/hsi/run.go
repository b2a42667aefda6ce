// Package hsi is the client for hsi, the command-line program of HPSS.
package hsi

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// Client runs an hsi program. Each call is one session, and so one connection
// to HPSS, which ends with the call's context or with this process.
type Client struct {
	Program string // empty for the hsi on PATH
}

// run gives hsi one command line in the folder dir. One exit code covers a
// whole session, so the report is to be read even if there is an error.
func (c Client) run(ctx context.Context, dir, command string) (report, error) {
	program, err := c.find()
	if err != nil {
		return report{}, fmt.Errorf("%w; set hsi in the store's table of crs.toml", err)
	}
	cmd := exec.CommandContext(ctx, program, "-q", "-P", command)
	cmd.Dir = dir
	// A session of its own has no terminal on which to ask for a password, and
	// is a process group, which matters where hsi is a site's wrapper script.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 5 * time.Second

	runtime.LockOSThread() // Pdeathsig fires when the starting thread ends
	output, err := cmd.CombinedOutput()
	runtime.UnlockOSThread()
	if ctx.Err() != nil {
		return report{}, context.Cause(ctx)
	}
	r := parse(string(output))
	switch {
	case r.first != nil:
		return r, fmt.Errorf("hsi: %w", r.first)
	case err != nil:
		said := strings.Join(strings.Fields(string(output[max(0, len(output)-300):])), " ")
		return r, fmt.Errorf("%s: %w: %q", program, err, said)
	}
	return r, nil
}

// find returns the program's absolute path, as hsi is run in other folders.
func (c Client) find() (string, error) {
	program, err := exec.LookPath(cmp.Or(c.Program, "hsi"))
	if err != nil {
		return "", err
	}
	return filepath.Abs(program)
}

// runScript gives hsi any number of lines, through a file.
func (c Client) runScript(ctx context.Context, lines []string) (r report, err error) {
	err = inScratch("", func(dir string) error {
		if err := os.WriteFile(filepath.Join(dir, "commands"), []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
			return err
		}
		r, err = c.run(ctx, dir, "in commands")
		return err
	})
	return r, err
}

// inScratch calls f with a new folder in parent. Running hsi there keeps local names out of its commands.
func inScratch(parent string, f func(dir string) error) error {
	dir, err := os.MkdirTemp(parent, ".crs-hsi-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	return f(dir)
}
