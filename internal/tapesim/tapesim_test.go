package tapesim_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crs/internal/hsi"
	"crs/internal/tapesim"
	"crs/internal/tapesim/simtest"
	"crs/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// expect runs hsi with an empty environment, and checks its exit code and a part of its output.
func expect(t *testing.T, program, command string, exit int, want string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, "-q", "-P", command)
	cmd.Env = []string{}
	out, _ := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != exit || !strings.Contains(string(out), want) {
		t.Errorf("%.60s: exit %d and %q, want %d and %q", command, got, out, exit, want)
	}
}

func TestAnswersAsHSIDoes(t *testing.T) {
	sim := simtest.Start(t, tapesim.Options{FilesPerTape: 2}, "/d/c", "/d/a", "/d/b")
	sim.Write("/a-later", "12345")
	sim.Write("/empty", "")
	t.Chdir(t.TempDir())
	if err := os.WriteFile("script", []byte("stage -w <<EOF\n/d/a\n/d/b\nEOF\nls -U /d/a\nls -U /d/c\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	expect(t, sim.HSI, "ls -P /d/b", 0, "FILE\t/d/b\t4\t4\t2+0\tT0000100\t")
	expect(t, sim.HSI, "ls -P /a-later", 0, "FILE\t/a-later\t5\t5\t2+0\tT0000200\t")
	expect(t, sim.HSI, "ls -P /empty", 0, "FILE\t/empty\t0\t0\t0\t        \t")
	expect(t, sim.HSI, "ls -P /d", 0, "DIRECTORY\t/d")
	expect(t, sim.HSI, "ls -U /d/a /nope", 72, "*** ls: No such file or directory [-2: HPSS_ENOENT]\r\n    /nope")
	expect(t, sim.HSI, "stage -w /d/a /nope; ls -U /d/a", 72, "TAPE")
	expect(t, sim.HSI, "in script", 0, " aA:/home/tapesim-> /d:")
	expect(t, sim.HSI, "ls -U /d/b", 0, "DISK")
	expect(t, sim.HSI, "mkdir -p /x/y; put script : /x/y/s cos=3; ls -U /x/y/s", 0, "DISK")
	expect(t, sim.HSI, "ls -U /../.tapesim/hsi", 64, "[-13:")
	expect(t, sim.HSI, "ls -U"+strings.Repeat(" /d/a", 700), 64, "3072")
	expect(t, sim.HSI, "du", 64, "does not know")
	if out, err := exec.CommandContext(t.Context(), sim.HSI, "ls -U /d/a").Output(); err != nil || len(out) > 0 {
		t.Errorf("without -P, standard output has %q (%v)", out, err)
	}
	if stats := sim.Stats(); stats.Mounts != 1 || stats.PeakOutstanding != 2 || stats.Requests["/d/a"] != 1 {
		t.Errorf("stats = %+v, want one mount for two requests", stats)
	}
}

func TestPurging(t *testing.T) {
	t.Run("by age", func(t *testing.T) {
		sim := simtest.Start(t, tapesim.Options{PurgeAfter: time.Hour}, "/a")
		expect(t, sim.HSI, "stage -w /a", 0, "")
		staged := sim.Stats().VirtualSeconds
		sim.Await(func(s tapesim.Stats) bool { return s.VirtualSeconds > staged+3600 })
		expect(t, sim.HSI, "ls -U /a", 0, "TAPE")
	})
	t.Run("on demand", func(t *testing.T) {
		sim := simtest.Start(t, tapesim.Options{}, "/a", "/b")
		expect(t, sim.HSI, "stage -w /a /b", 0, "")
		sim.Purge("/a")
		expect(t, sim.HSI, "ls -U /a", 0, "TAPE")
		expect(t, sim.HSI, "ls -U /b", 0, "DISK")
		sim.Purge()
		expect(t, sim.HSI, "ls -U /b", 0, "TAPE")
	})
	t.Run("as a job comes", func(t *testing.T) {
		sim := simtest.Start(t, tapesim.Options{Misses: 2}, "/a")
		client := hsi.Client{Program: sim.HSI}
		for staging, missed := range []bool{true, true, false} {
			expect(t, sim.HSI, "stage -w /a", 0, "")
			if files, err := client.List(t.Context(), []string{"/a"}); err != nil || files[0].OnTape {
				t.Errorf("staging %d: the stager sees %+v, %v", staging, files, err)
			}
			if file, err := client.Stat(t.Context(), "/a"); err != nil || file.OnTape != missed {
				t.Errorf("staging %d: the job sees %+v, %v", staging, file, err)
			}
		}
	})
}

func TestAKilledSessionFreesItsConnectionAndItsOwnRequests(t *testing.T) {
	sim := simtest.Start(t, tapesim.Options{Connections: 2}, "/own", "/shared")
	sim.Pause()
	client, done := hsi.Client{Program: sim.HSI}, make(chan error)
	stage := func(ctx context.Context, paths ...string) {
		_, err := client.Stage(ctx, paths)
		done <- err
	}
	ctx, kill := context.WithCancel(t.Context())
	go stage(ctx, "/own", "/shared")
	go stage(t.Context(), "/shared")
	sim.Await(func(s tapesim.Stats) bool { return s.Connections == 2 && s.Outstanding == 2 })
	expect(t, sim.HSI, "ls -U /own", 64, "Too many connections")
	kill()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("the killed session gave %v", err)
	}
	sim.Await(func(s tapesim.Stats) bool { return s.Connections == 1 })
	sim.Resume()
	if err := <-done; err != nil {
		t.Error(err)
	}
	expect(t, sim.HSI, "ls -U /own", 0, "TAPE")
	expect(t, sim.HSI, "ls -U /shared", 0, "DISK")
}

func TestServesAnAwkwardFolderOnceAtATime(t *testing.T) {
	root, program := filepath.Join(t.TempDir(), "it's $a "+strings.Repeat("long", 40)), testbed.Program(t, "tapesim")
	for range 2 {
		server, err := tapesim.Start(root, program, tapesim.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := tapesim.Start(root, program, tapesim.Options{}); err == nil {
			t.Error("a second server started")
		}
		expect(t, server.HSI(), "ls -P /", 0, "DIRECTORY")
		if err := server.Close(); err != nil {
			t.Error(err)
		}
		expect(t, server.HSI(), "ls -P /", 64, "[-50:")
	}
}

func TestRefusesImpossibleOptions(t *testing.T) {
	for _, o := range []tapesim.Options{{Speed: -1}, {Drives: -1}, {Connections: -1}, {FileSize: 13e12}, {FilesPerTape: 3001}} {
		if _, err := tapesim.Start(t.TempDir(), "tapesim", o); err == nil {
			t.Errorf("%+v was accepted", o)
		}
	}
}
