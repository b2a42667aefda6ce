package hsi

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// scripted returns a client whose hsi is a shell script.
func scripted(t *testing.T, script string) Client {
	program := filepath.Join(t.TempDir(), "hsi")
	if err := os.WriteFile(program, []byte("#!/bin/sh\n"+script+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	return Client{Program: program}
}

func TestFailedGetsLeaveNothingAndMayPass(t *testing.T) {
	for want, script := range map[string]string{
		"delivered nothing": "exit 0",
		"HPSS_EIO":          `echo part >file; printf '*** get: I/O error [-5: HPSS_EIO]\n    /a\n'; exit 0`,
		"HPSS_ENOENT":       `printf '*** get: No such file [-2: HPSS_ENOENT]\n    /scratch/file\n'; exit 72`,
		"no credentials":    "echo no credentials >&2; exit 72",
	} {
		dir := t.TempDir()
		err := scripted(t, script).Get(t.Context(), "/a", filepath.Join(dir, "a"))
		if err == nil || !strings.Contains(err.Error(), want) || Lasting(err) {
			t.Errorf("got %v, want a passing error with %q", err, want)
		}
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("%s: left %v", want, left)
		}
	}
}

func TestCancellingKillsTheWrappersChildren(t *testing.T) {
	fifo := filepath.Join(t.TempDir(), "fifo")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	client := scripted(t, "sleep 3600 >'"+fifo+"' & wait")
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- client.Delete(ctx, "/a") }()
	child, err := os.Open(fifo) // returns when the child runs
	cancel()
	if err != nil {
		t.Fatal(err)
	}
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want cancellation", err)
	}
	_, err = io.ReadAll(child) // returns when the child is dead
	if err := errors.Join(err, child.Close()); err != nil {
		t.Error(err)
	}
}
