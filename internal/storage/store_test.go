package storage

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"crs/internal/job"
	"crs/internal/tapesim"
	"crs/internal/tapesim/simtest"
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

// fixtures makes a store of each kind, and names a folder in it that does not exist yet.
var fixtures = map[string]func(*testing.T) (Config, string){
	KindFiles: func(t *testing.T) (Config, string) {
		return Config{Kind: KindFiles}, filepath.Join(t.TempDir(), "a 'b'", "-$c;é")
	},
	KindDCache: func(t *testing.T) (Config, string) {
		if _, err := exec.LookPath("dccp"); err != nil {
			t.Skip("no dccp: install the package dcap")
		}
		return Config{Kind: KindDCache}, filepath.Join(t.TempDir(), "a 'b'", "-$c;é?x=%41#")
	},
	KindHPSS: func(t *testing.T) (Config, string) {
		return Config{Kind: KindHPSS, HSI: simtest.Start(t, tapesim.Options{}).HSI}, "/new/folder"
	},
}

func TestEveryKindKeepsTheContract(t *testing.T) {
	for kind := range kinds {
		t.Run(kind, func(t *testing.T) {
			config, dir := fixtures[kind](t)
			must(t, config.Check(t.Context()))
			must(t, config.CheckPath(dir))
			store, err := Open(config)
			must(t, err)
			testContract(t, store, dir+"/.a.part", dir+"/b")
			must(t, store.Close())
		})
	}
}

func testContract(t *testing.T, store Store, a, b string) {
	ctx, scratch := t.Context(), t.TempDir()
	sums := map[string]job.Sum{"": {Adler32: "00000001"}, "abc": {Size: 3, Adler32: "024d0127"}, "Wikipedia": {Size: 9, Adler32: "11e60398"}}
	put := func(path, content string) {
		t.Helper()
		if sum, err := store.Put(ctx, localFile(t, content), path); err != nil || sum != sums[content] {
			t.Fatalf("Put of %q = %v, %v", content, sum, err)
		}
	}
	holds := func(path, content string) {
		t.Helper()
		local := filepath.Join(t.TempDir(), "got")
		sum, err := store.Get(ctx, path, local)
		must(t, err)
		got, err := os.ReadFile(local)
		must(t, err)
		stored, err := Sum(ctx, store, path, scratch)
		if err != nil || string(got) != content || sum != sums[content] || stored != sum {
			t.Errorf("%s holds %q with %v and %v (%v), want %q", path, got, sum, stored, err, content)
		}
	}

	put(a, "Wikipedia")
	put(a, "abc")
	must(t, store.Rename(ctx, a, b, false))
	holds(b, "abc")

	_, err := store.Stat(ctx, a)
	wantError(t, "Stat of the old name", err, ErrMissing)
	_, err = store.Get(ctx, a, filepath.Join(scratch, "none"))
	wantError(t, "Get of the old name", err, ErrMissing)
	wantError(t, "Remove of the old name", store.Remove(ctx, a), ErrMissing)
	_, err = store.Stat(ctx, filepath.Dir(a))
	wantError(t, "Stat of a folder", err, ErrPermanent)

	put(a, "")
	wantError(t, "Rename onto a file", store.Rename(ctx, a, b, false), ErrExists)
	holds(b, "abc")
	must(t, store.Rename(ctx, a, b, true))
	holds(b, "")

	ended, cancel := context.WithCancel(ctx)
	cancel()
	_, err = store.Put(ended, localFile(t, "abc"), a)
	wantError(t, "Put after its context has ended", err, context.Canceled)

	must(t, store.Remove(ctx, b))
	_, err = store.Stat(ctx, b)
	wantError(t, "Stat after Remove", err, ErrMissing)
}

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
