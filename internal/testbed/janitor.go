package testbed

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

const (
	// janitorVar turns the test binary into the janitor of the folder that it names.
	janitorVar = "CRS_TESTBED_JANITOR"
	// markVar is inherited by whatever the tests start, and holds the testbed's folder.
	markVar = "CRS_TESTBED"
)

// startJanitor starts a process that cleans up after this one, however this
// one ends. Calling sweep has it end the processes now, and leave the
// folder to the caller.
func startJanitor() (sweep func() error, err error) {
	cmd := exec.Command("/proc/self/exe")
	cmd.Dir = "/"
	cmd.Env = append(os.Environ(), janitorVar+"="+bed.dir)
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of Ctrl-C
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	return func() error {
		_, err := io.WriteString(lifeline, "done")
		return errors.Join(err, lifeline.Close(), cmd.Wait())
	}, cmd.Start()
}

func sweepWhenOrphaned(dir string) error {
	tests := os.Getppid()
	farewell, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	for killAll(dir, tests) > 0 {
		continue // they may have forked meanwhile
	}
	if len(farewell) > 0 {
		return nil
	}
	return os.RemoveAll(dir)
}

// killAll kills what the tests started, and counts it.
func killAll(dir string, tests int) (killed int) {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		pid, _ := strconv.Atoi(filepath.Base(process))
		if pid != tests && belongs(process, dir) && syscall.Kill(pid, syscall.SIGKILL) == nil {
			killed++
		}
	}
	return killed
}

// belongs recognises a process by our mark or, as HTCondor gives its jobs a
// fresh environment, by its working in the pool's folder.
func belongs(process, dir string) bool {
	environ, _ := os.ReadFile(filepath.Join(process, "environ"))
	cwd, _ := os.Readlink(filepath.Join(process, "cwd"))
	return slices.Contains(strings.Split(string(environ), "\x00"), markVar+"="+dir) ||
		strings.HasPrefix(cwd, filepath.Join(dir, poolDir, "execute")+"/")
}
