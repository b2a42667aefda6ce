package demo

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crs/internal/job"
	"crs/internal/testbed"
	"crs/logserver"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// watcher is a View that passes on the counts.
type watcher func(job.Counts)

func (watcher) Step(string)                {}
func (w watcher) States(counts job.Counts) { w(counts) }

func runClean(ctx context.Context, t *testing.T, bin string, jobs int, view watcher) (summary Summary, err error) {
	t.Helper()
	cleanly(t, func() { summary, err = Run(ctx, bin, jobs, view) })
	return summary, err
}

// cleanly checks that a demo leaves nothing and ignores the user's installation.
func cleanly(t *testing.T, demo func()) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "it's temporary")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", dir)
	t.Setenv("CRS_HOME", filepath.Join(dir, "users own"))
	demo()
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("left on disk: %v, %v", left, err)
	}
	environments, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, path := range environments {
		if environment, _ := os.ReadFile(path); bytes.Contains(environment, []byte(dir)) {
			t.Errorf("left running: %s", filepath.Dir(path))
		}
	}
}

func programs(t *testing.T) string { return filepath.Dir(testbed.Program(t, "crsctl")) }

func TestRun(t *testing.T) {
	var done int
	s, err := runClean(t.Context(), t, programs(t), 30, func(counts job.Counts) { done = counts[job.Done] })
	if err != nil || done != 30 || s.Tapes != 2 || s.Mounts < 2 || s.Candidates == 0 {
		t.Errorf("%d done, %+v, %v", done, s, err)
	}
}

func TestTourStaysUpWithTheMonitor(t *testing.T) {
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	jar, _ := cookiejar.New(nil) // it never fails
	var page []byte
	cleanly(t, func() {
		err := Tour(ctx, programs(t), 20, watcher(nil), func(link, _ string) {
			defer leave()
			for len(page) == 0 || bytes.Contains(page, []byte("data-pending")) {
				response, err := (&http.Client{Jar: jar}).Get(link)
				if err != nil {
					t.Fatal(err)
				}
				page, err = io.ReadAll(response.Body)
				if err := errors.Join(err, response.Body.Close()); err != nil {
					t.Fatal(err)
				}
			}
		})
		if err != nil || !bytes.Contains(page, []byte("1 job file refused")) || !bytes.Contains(page, []byte("jpsi-pass2")) {
			t.Errorf("ended with %v, and showed:\n%s", err, page)
		}
	})
}

func TestInterrupted(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	_, err := runClean(ctx, t, programs(t), 200, func(counts job.Counts) {
		if counts[job.Done] > 0 {
			interrupt()
		}
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("ended with %v", err)
	}
}

func TestFailsWithoutItsPrograms(t *testing.T) {
	if _, err := runClean(t.Context(), t, t.TempDir(), 1, nil); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("ended with %v", err)
	}
}

func TestReconstructFindsWhatSimulateHid(t *testing.T) {
	input, output := filepath.Join(t.TempDir(), "raw"), filepath.Join(t.TempDir(), "out")
	for run := range 300 {
		raw, want := simulate(run)
		err := errors.Join(os.WriteFile(input, raw, 0o600), Reconstruct(input, output, new(bytes.Buffer)))
		if got, _ := os.ReadFile(output); err != nil || len(want) == 0 || !bytes.Equal(got, want) {
			t.Fatalf("run %d: %v\n%s\nwant\n%s", run, err, got, want)
		}
	}
}

func TestVerifyNoticesDamage(t *testing.T) {
	s := &site{dir: t.TempDir()}
	_, right := simulate(0)
	line, logPath := logLine(eventsPerRun, right), logserver.Logs(s.home().JobLogs()).Path(7)
	for _, c := range []struct{ output, log, fault string }{
		{string(right), line, ""},
		{string(right[1:]), line, "the output of job 7"},
		{string(right), "", "the log of job 7"},
		{string(right), line + line, "the log of job 7"},
	} {
		for path, text := range map[string]string{filepath.Join(s.outputs(), "run00000.jpsi"): c.output, logPath: c.log} {
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
				t.Fatal(err)
			}
		}
		_, err := s.verify(t.Context(), 1, []listed{{id: 7, state: job.Done, name: runName(0)}})
		if (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("got %v; want %q", err, c.fault)
		}
	}
}
