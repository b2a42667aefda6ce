package monitor

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// command prepares one of CRS's commands. No shell is involved.
func (s *server) command(ctx context.Context, words ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(s.bin, words[0]), words[1:]...)
	cmd.Dir, cmd.Env = string(s.cfg.Home), append(cmd.Environ(), "CRS_HOME="+string(s.cfg.Home))
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 5*time.Second
	return cmd
}

// report returns a way to read what a command prints with -json. One that exits with 1 for bad news still reports.
func report[T any](s *server, words ...string) func(context.Context) (T, error) {
	return func(ctx context.Context) (value T, _ error) {
		var complaint bytes.Buffer
		cmd := s.command(ctx, append(words, "-json")...)
		cmd.Stderr = &complaint
		out, runErr := cmd.Output()
		err := json.Unmarshal(out, &value)
		switch {
		case err == nil:
			return value, nil
		case complaint.Len() > 0:
			return value, fmt.Errorf("%.2000s", bytes.TrimSpace(complaint.Bytes()))
		}
		return value, fmt.Errorf("%s: %w", words[0], cmp.Or(runErr, err))
	}
}
