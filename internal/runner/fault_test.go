package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"crs/internal/job"
	"crs/internal/spool"
	"crs/internal/storage"
	"crs/internal/tapesim/simtest"
	"crs/jobfile"
)

// faultyHSI puts shell code in front of the simulator's hsi. It has the command in $3 and
// the simulator's folder in $root. `real "$@"` runs the command, and `once` succeeds one time.
func (r *rig) faultyHSI(sim simtest.Sim, code string) {
	script := fmt.Sprintf("#!/bin/sh\nroot=%q\nreal() { %q \"$@\"; }\nonce() { mkdir %q 2>/dev/null; }\n%s\nreal \"$@\"\n",
		sim.Root, sim.HSI, r.path("once"), code)
	r.spec.Stores[jobfile.HPSS] = storage.Config{Kind: storage.KindHPSS, HSI: r.write("hsi", script)}
}

func (r *rig) configure(store string, change func(*storage.Config)) {
	c := r.spec.Stores[store]
	change(&c)
	r.spec.Stores[store] = c
}

// copyThroughHPSS makes a job that copies one file of HPSS to /reco/a.root.
func (r *rig) copyThroughHPSS() simtest.Sim {
	sim := r.useHPSS()
	store, err := storage.Open(r.spec.Stores[jobfile.HPSS])
	r.must(err)
	_, err = store.Put(r.Context(), r.write("raw", "events"), "/raw/a.daq")
	r.must(err)
	r.spec.Job.Inputs = []jobfile.File{{Store: jobfile.HPSS, Path: "/raw/a.daq"}}
	r.spec.Job.Outputs = []jobfile.File{{Store: jobfile.HPSS, Path: "/reco/a.root"}}
	r.program("cp $INPUT0 $OUTPUT0")
	return sim
}

func TestFaultsOfATool(t *testing.T) {
	for name, c := range map[string]struct {
		on, fault string
		code      job.Code
	}{
		"failed get leaves a part":      {"get*", `printf eve >file; exit 64`, job.CodeImport},
		"get delivers nothing":          {"get*", `exit 0`, job.CodeImport},
		"get is short":                  {"get*", `printf eve >file; exit 0`, job.CodeImport},
		"failed put leaves a void":      {"*put*.part*", `real "$@"; truncate -s0 "$root"/reco/.crs-*.part; exit 64`, job.CodeExport},
		"put delivers nothing":          {"*put*.part*", `exit 0`, job.CodeExport},
		"put is short":                  {"*put*.part*", `real "$@"; truncate -s3 "$root"/reco/.crs-*.part; exit 0`, job.CodeExport},
		"store is full":                 {"*put*.part*", `echo '*** put: No space left on device [-28: HPSS_ENOSPACE]'; exit 64`, job.CodeExport},
		"rename does nothing":           {"mv*", `exit 0`, job.CodeExport},
		"rename loses the file":         {"mv*", `rm "$root"/reco/.crs-*.part; exit 0`, job.CodeExport},
		"rename leaves a part in place": {"mv*", `real "$@"; truncate -s3 "$root"/reco/a.root; exit 0`, job.CodeExport},
	} {
		t.Run(name+", once", func(t *testing.T) {
			r := newRig(t)
			sim := r.copyThroughHPSS()
			r.faultyHSI(sim, fmt.Sprintf(`case $3 in %s) once && { %s; };; esac`, c.on, c.fault))
			same(r, "output 0", r.succeeds().Outputs[0], done("events"))
			r.onlyInHPSS(sim, "events")
			r.logHas("trying again")
		})
		t.Run(name+", always", func(t *testing.T) {
			r := newRig(t)
			sim := r.copyThroughHPSS()
			r.faultyHSI(sim, fmt.Sprintf(`case $3 in %s) %s;; esac`, c.on, c.fault))
			r.configure(jobfile.HPSS, func(c *storage.Config) { c.RetryFor = briefly })
			r.fails(c.code, "")
			same(r, "files in HPSS", r.list(filepath.Join(sim.Root, "reco")), "")
		})
	}
}

func TestFullDisk(t *testing.T) {
	r := newRig(t)
	r.output(jobfile.NFS, "out/a.root")
	r.output(jobfile.NFS, "out/b.root")
	r.configure(jobfile.NFS, func(c *storage.Config) { c.RetryFor = briefly })
	r.must(os.Mkdir(r.path("out"), 0o777))
	r.must(os.Symlink("/dev/full", spool.Temporary(r.spec.Attempt, r.spec.Job.Outputs, 1).Path))
	r.program("echo data | tee $OUTPUT0 >$OUTPUT1")
	r.fails(job.CodeExport, "output 1: store NFS: no space left on device")
	r.logHas("trying again")
	same(r, "files at the destination", r.list(r.path("out")), "")
}

func TestStalledExportIsRepeated(t *testing.T) {
	r := newRig(t)
	r.useDCCP(`mkdir "$DATA/once" 2>/dev/null && exec sleep 600; cp "$1" "$2"`)
	r.configure(jobfile.DCache, func(c *storage.Config) { c.StallAfter.Duration, c.RetryFor.Duration = 2*time.Second, 0 })
	r.output(jobfile.DCache, "out/a.root")
	r.program("printf data >$OUTPUT0")
	r.succeeds()
	r.logHas("the store stalled")
	same(r, "content", r.read("out/a.root"), "data")
}

func TestKillEndsTheWaitForARetry(t *testing.T) {
	r := newRig(t)
	r.useDCCP(`echo >"$DATA/called"; exit 255`)
	r.configure(jobfile.DCache, func(c *storage.Config) { c.RetryFor.Duration = 0 })
	r.must(syscall.Mkfifo(r.path("called"), 0o600))
	r.output(jobfile.DCache, "out/a.root")
	r.program("printf data >$OUTPUT0")
	r.start()
	r.read("called")
	r.must(r.cmd.Process.Signal(syscall.SIGTERM))
	same(r, "state", r.wait().State, job.Killed)
}

// crash runs an attempt that kills its runner, and readies the spec for the next as submitd would.
func (r *rig) crash() {
	r.Helper()
	r.start()
	r.write("pid", fmt.Sprint(r.cmd.Process.Pid))
	if r.cmd.Wait() == nil {
		r.Fatalf("the runner was not killed:\n%s", r.log())
	}
	r.spec.Unfinished = append(r.spec.Unfinished, job.Unfinished{Attempt: r.spec.Attempt, Ended: time.Now()})
	r.spec.Attempt.N++
}

const killRunner = `until test -s "$DATA/pid"; do sleep 0.01; done; kill -9 $(cat "$DATA/pid")`

func TestDeathAtEachStepOfAnExport(t *testing.T) {
	for name, fault := range map[string]string{
		"before the copy":       `*put*.part*) once && die`,
		"during the copy":       `*put*.part*) once && { real "$@"; truncate -s1 "$root"/reco/.crs-*.part; die; }`,
		"before the marker":     `*put*.intent*) once && die`,
		"during the marker":     `*put*.intent*) once && { real "$@"; truncate -s9 "$root"/reco/.crs-*.intent; die; }`,
		"before the rename":     `mv*) once && die`,
		"after the rename":      `mv*) once && { real "$@"; die; }`,
		"at the very last look": `ls*a.root*) grep -qs 42.1 "$root"/reco/a.root && once && die`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			sim := r.useHPSS()
			r.faultyHSI(sim, fmt.Sprintf("die() { %s; exit 64; }\ncase $3 in %s;; esac", killRunner, fault))
			r.spec.Job.Outputs = []jobfile.File{{Store: jobfile.HPSS, Path: "/reco/a.root"}}
			r.program("cp $DATA/next $OUTPUT0")
			r.write("next", "42.1")
			r.crash()

			r.write("next", "42.2")
			same(r, "output 0", r.succeeds().Outputs[0], done("42.2"))
			r.onlyInHPSS(sim, "42.2")
		})
	}
}

func TestForeignFileAfterADeathIsKept(t *testing.T) {
	r := newRig(t)
	sim := r.useHPSS()
	r.faultyHSI(sim, fmt.Sprintf(`case $3 in mv*) %s; exit 64;; esac`, killRunner))
	r.spec.Job.Outputs = []jobfile.File{{Store: jobfile.HPSS, Path: "/reco/a.root"}}
	r.program("printf ours >$OUTPUT0")
	r.crash()

	sim.Write("/reco/a.root", "hers")
	same(r, "steps", len(r.fails(job.CodeExport, "output 0: a file that this job did not write").Steps), 1)
}

func TestUnixOutputOfADeadAttempt(t *testing.T) {
	r := newRig(t)
	r.output(jobfile.Unix, "out/a.root")
	r.program(`printf half >>$OUTPUT0; test -e $DATA/mended || { ` + killRunner + `; }`)
	r.crash()
	r.write("mended", "")

	written, err := os.Stat(r.path("out/a.root"))
	r.must(err)
	r.must(os.Chtimes(r.path("out/a.root"), time.Time{}, time.Now().Add(time.Second)))
	r.start()
	r.must(r.cmd.Wait())
	r.logHas("a file that this job did not write")

	r.must(os.Chtimes(r.path("out/a.root"), time.Time{}, written.ModTime()))
	same(r, "output 0", r.succeeds().Outputs[0], done("half"))
}

func TestStatedSizeAndChecksum(t *testing.T) {
	for _, store := range []string{jobfile.NFS, jobfile.Unix} {
		t.Run(store, func(t *testing.T) {
			r := newRig(t)
			r.input(store, "in/a.daq", "data")
			r.program("true")
			in := &r.spec.Job.Inputs[0]
			in.Size, in.Adler32 = new(int64(4)), sumOf("data").Adler32
			same(r, "input 0", r.succeeds().Inputs[0], done("data"))

			in.Adler32 = sumOf("date").Adler32
			r.fails(job.CodeImport, "input 0: it has checksum")
			same(r, "retries", strings.Count(r.log(), "trying again"), 1)
			in.Size, in.Adler32 = new(int64(0)), ""
			r.fails(job.CodeImport, "input 0: it has 4 bytes, but the job file states 0")
		})
	}
}

func TestFilesMoveSeveralAtATime(t *testing.T) {
	r := newRig(t)
	// No copy ends before three have begun.
	r.useDCCP(`touch "$DATA/begun/$$"; until test $(ls "$DATA/begun" | wc -l) -ge 3; do sleep 0.01; done; cp "$1" "$2"`)
	r.must(os.Mkdir(r.path("begun"), 0o777))
	for _, name := range []string{"a.daq", "b.daq", "c.daq"} {
		r.input(jobfile.DCache, "in/"+name, name)
	}
	r.program("cat $INPUT0 $INPUT1 $INPUT2 >$DATA/all")
	r.succeeds()
	same(r, "inputs", r.read("all"), "a.daqb.daqc.daq")
}
