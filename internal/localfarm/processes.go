package localfarm

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"crs/internal/farm"
)

// reapUntil waits for one child, reaping adopted ones meanwhile, and says how it ended.
func reapUntil(pid int) string {
	for {
		var status syscall.WaitStatus
		switch ended, err := syscall.Wait4(-1, &status, 0, nil); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return err.Error()
		case ended == pid && status.Signaled():
			return fmt.Sprintf("killed by signal %d", status.Signal())
		case ended == pid:
			return fmt.Sprintf("exit status %d", status.ExitStatus())
		}
	}
}

// killChildren returns when this process has no descendants. As a subreaper it
// adopts the children of each one that it kills.
func killChildren() {
	parent := fmt.Sprintf("\nPPid:\t%d\n", os.Getpid())
	for {
		switch ended, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); {
		case errors.Is(err, syscall.ECHILD):
			return
		case ended == 0:
			killWhere("status", parent)
			time.Sleep(10 * time.Millisecond)
		}
	}
}

// mark is an entry in the environment by which to find an attempt's processes should its shepherd die.
func (f *Farm) mark(ticket farm.Ticket) string { return "CRS_LOCAL_FARM=" + f.path(running, ticket) }

// killMarked reports whether it has left no process with the mark.
func killMarked(mark string) bool {
	for range 20 {
		if killWhere("environ", mark+"\x00") == 0 {
			return true
		}
		time.Sleep(10 * time.Millisecond)
	}
	return false
}

// killWhere kills and counts the processes whose file under /proc contains the text.
func killWhere(file, text string) (killed int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/" + file)
	for _, path := range paths {
		content, _ := os.ReadFile(path) // the process may be gone, or another user's
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
		if bytes.Contains(content, []byte(text)) && syscall.Kill(pid, syscall.SIGKILL) == nil {
			killed++
		}
	}
	return killed
}
