package runner

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/adler32"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"crs/internal/job"
	"crs/internal/spool"
	"crs/internal/storage"
	"crs/internal/testbed"
	"crs/jobfile"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// rig is an attempt under test. Its scripts find the folder data in $DATA.
type rig struct {
	*testing.T
	spec spool.Spec
	data string
	dir  string // where crs_run last started
	env  []string
	cmd  *exec.Cmd
}

func newRig(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	files := storage.Config{Kind: storage.KindFiles}
	return &rig{T: t, data: t.TempDir(), spec: spool.Spec{
		Attempt: job.Attempt{Job: 42, N: 1},
		Name:    "my job",
		Stores:  map[string]storage.Config{jobfile.NFS: files, jobfile.Unix: files},
	}}
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.data, name) }

func (r *rig) write(name, content string) string {
	r.Helper()
	path := r.path(name)
	r.must(os.MkdirAll(filepath.Dir(path), 0o777))
	// A parallel test that forks while a script is open for writing would make it "text file busy".
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	r.must(os.WriteFile(path, []byte(content), 0o755))
	return path
}

func (r *rig) read(name string) string {
	r.Helper()
	content, err := os.ReadFile(r.path(name))
	r.must(err)
	return string(content)
}

func (r *rig) input(store, name, content string) {
	r.spec.Job.Inputs = append(r.spec.Job.Inputs, jobfile.File{Store: store, Path: r.write(name, content)})
}

func (r *rig) output(store, name string) *jobfile.File {
	r.spec.Job.Outputs = append(r.spec.Job.Outputs, jobfile.File{Store: store, Path: r.path(name)})
	return &r.spec.Job.Outputs[len(r.spec.Job.Outputs)-1]
}

// program adds a shell script that sees all the files added so far.
func (r *rig) program(script string) *jobfile.Program {
	j := &r.spec.Job
	p := jobfile.Program{Exec: r.write(fmt.Sprint("bin/", len(j.Programs)), "#!/bin/sh\n"+script+"\n")}
	for n := range j.Inputs {
		p.Inputs = append(p.Inputs, n)
	}
	for n := range j.Outputs {
		p.Outputs = append(p.Outputs, n)
	}
	j.Programs = append(j.Programs, p)
	return &j.Programs[len(j.Programs)-1]
}

func (r *rig) start() {
	r.Helper()
	spec, err := json.Marshal(r.spec)
	r.must(err)
	r.startWith(spec)
}

func (r *rig) startWith(spec []byte) {
	r.Helper()
	r.dir = r.TempDir()
	r.must(os.WriteFile(filepath.Join(r.dir, spool.SpecFile), spec, 0o600))
	r.cmd = exec.CommandContext(r.Context(), testbed.Program(r, "crs_run"))
	r.cmd.Dir, r.cmd.Stderr, r.cmd.Env = r.dir, os.Stderr, append([]string{"DATA=" + r.data}, r.env...)
	r.must(r.cmd.Start())
}

// wait returns the result, and checks what must hold after any attempt.
func (r *rig) wait() spool.Result {
	r.Helper()
	r.must(r.cmd.Wait())
	r.Logf("log:\n%.4000s", r.log())
	result, err := spool.ReadResult(r.dir)
	r.must(err)
	if result.Marked { // as submitd does
		for _, marker := range spool.Markers(r.spec.Attempt, r.spec.Job.Outputs) {
			store, err := storage.Open(r.spec.Stores[marker.Store])
			r.must(err)
			if err := store.Remove(r.Context(), marker.Path); !errors.Is(err, storage.ErrMissing) {
				r.must(err)
			}
		}
	}
	same(r, "files left where crs_run started", r.list(r.dir), "attempt.log result.json spec.json")
	temps, err := filepath.Glob(r.path("*/.crs-*"))
	r.must(err)
	same(r, "temporaries left", strings.Join(temps, " "), "")
	if strings.Contains(result.Failure.Text, "\n") || strings.Contains(result.Failure.Text, ".part") {
		r.Errorf("the failure names a temporary or has a second line: %q", result.Failure.Text)
	}
	for _, f := range slices.Concat(r.spec.Job.Inputs, r.spec.Job.Outputs) {
		if strings.Contains(result.Failure.Text, f.Name()) {
			r.Errorf("the failure names a file: %q", result.Failure.Text)
		}
	}
	return result
}

func (r *rig) succeeds() spool.Result {
	r.Helper()
	r.start()
	result := r.wait()
	if result.State != job.Done || result.Failure.Failed() {
		r.Fatalf("got %s %v, want DONE", result.State, result.Failure)
	}
	return result
}

func (r *rig) fails(code job.Code, prefix string) spool.Result {
	r.Helper()
	r.start()
	result := r.wait()
	if result.State != job.Error || result.Failure.Code != code || !strings.HasPrefix(result.Failure.Text, prefix) {
		r.Fatalf("got %s %v, want ERROR %d %s", result.State, result.Failure, code, prefix)
	}
	return result
}

func (r *rig) log() string {
	r.Helper()
	log, err := os.ReadFile(filepath.Join(r.dir, spool.LogFile))
	r.must(err)
	return string(log)
}

// list returns the names in a folder, which need not exist.
func (r *rig) list(dir string) string {
	r.Helper()
	entries, err := os.ReadDir(dir)
	if !os.IsNotExist(err) {
		r.must(err)
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return strings.Join(names, " ")
}

func (r *rig) logHas(text string) {
	r.Helper()
	if !strings.Contains(r.log(), text) {
		r.Errorf("the log lacks %q", text)
	}
}

func same[T comparable](r *rig, what string, got, want T) {
	r.Helper()
	if got != want {
		r.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func sumOf(content string) job.Sum {
	return job.Sum{Size: int64(len(content)), Adler32: fmt.Sprintf("%08x", adler32.Checksum([]byte(content)))}
}

func done(content string) job.FileResult {
	return job.FileResult{State: job.FileDone, Sum: sumOf(content)}
}
