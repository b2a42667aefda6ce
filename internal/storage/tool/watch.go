package tool

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

const (
	lookEvery = 250 * time.Millisecond
	// stride is how many bytes count as progress. A stuck tool may still redraw its meter or ping its server.
	stride = 256 << 10
)

// wait waits for a started program, and meanwhile tells of its progress.
func (c Command) wait(ctx context.Context, cmd *exec.Cmd) error {
	if c.Progressed == nil {
		return cmd.Wait()
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	var reported int64
	for look := time.Tick(lookEvery); ; {
		select {
		case err := <-ended:
			if err == nil {
				c.Progressed(ctx)
			}
			return err
		case <-look:
			moved := bytesMoved(cmd.Process.Pid)
			if moved >= reported+stride {
				c.Progressed(ctx)
				reported = moved
			}
			reported = min(reported, moved) // an orphan takes its count with it
		}
	}
}

// bytesMoved adds up what the processes of a session have read and written.
func bytesMoved(session int) (total int64) {
	entries, _ := os.ReadDir("/proc") // what cannot be read shows no progress
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if sid, err := unix.Getsid(pid); err != nil || sid != session {
			continue
		}
		var read, written int64
		counters, _ := os.ReadFile("/proc/" + entry.Name() + "/io")
		_, _ = fmt.Sscanf(string(counters), "rchar: %d\nwchar: %d", &read, &written)
		total += read + written
	}
	return total
}
