package storage

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, what string, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s: got %v, want %v", what, err, want)
	}
}

func localFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "-local $x;é")
	must(t, os.WriteFile(path, []byte(content), 0o700))
	return path
}

func TestFilesConforms(t *testing.T) { conform(t, Config{Kind: KindFiles}, t.TempDir()) }

func TestOneOfRacingRenamesWins(t *testing.T) {
	to := filepath.Join(t.TempDir(), "to")
	var wins atomic.Int32
	var wg sync.WaitGroup
	for range 16 {
		from := localFile(t, "x")
		wg.Go(func() {
			if err := (files{}).Rename(t.Context(), from, to, false); err == nil {
				wins.Add(1)
			} else {
				wantError(t, "Rename", err, ErrExists)
			}
		})
	}
	wg.Wait()
	if wins.Load() != 1 {
		t.Errorf("%d renames succeeded", wins.Load())
	}
}

func TestFilesKeepsAScriptRunnable(t *testing.T) {
	local := filepath.Join(t.TempDir(), "script")
	_, err := files{}.Get(t.Context(), localFile(t, "#!/bin/sh"), local)
	must(t, err)
	_, err = exec.LookPath(local)
	must(t, err)
}

func TestFilesRefusesAPipeInsteadOfWaiting(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	must(t, syscall.Mkfifo(pipe, 0o600))
	_, err := files{}.Get(t.Context(), pipe, pipe+".copy")
	wantError(t, "Get", err, ErrPermanent)
}
