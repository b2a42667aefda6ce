package runner

import (
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"crs/internal/job"
	"crs/internal/spool"
	"crs/jobfile"
)

func TestImportRunExport(t *testing.T) {
	r := newRig(t)
	r.input(jobfile.NFS, "in/-a $b;é.daq", "raw")
	r.output(jobfile.NFS, "out/new/a.root")
	r.program(`test -f ../result.json -a ! -s ../result.json && ls -A && tr a-z A-Z <"$INPUT0" >a.root`)

	result := r.succeeds()
	same(r, "output", r.read("out/new/a.root"), "RAW")
	same(r, "input 0", result.Inputs[0], done("raw"))
	same(r, "output 0", result.Outputs[0], done("RAW"))
	same(r, "attempt", result.Attempt, r.spec.Attempt)
	host, err := os.Hostname()
	r.must(err)
	var steps []string
	for _, step := range result.Steps {
		steps = append(steps, string(step.State))
		same(r, "machine", step.Machine, host)
	}
	same(r, "steps", strings.Join(steps, " "), "IMPORTING RUNNING EXPORTING")
	same(r, "usage is known", result.Usage.CPU > 0 && result.Usage.Memory > 0, true)
	first, _, _ := strings.Cut(r.log(), "\n")
	same(r, "first line", strings.HasSuffix(first, `attempt 42.1 of "my job" on `+host), true)
	r.logHas("[]\n-a $b;é.daq\n2") // the input is all that the working directory holds
}

func TestEnvironment(t *testing.T) {
	r := newRig(t)
	r.env = []string{"INPUT1=stale", "ACTUAL_OUTPUT7=stale", "STD_ERR=stale", "CRS_JOB_ID=stale", "SITE=kept"}
	r.input(jobfile.NFS, "in/a.daq", "")
	r.input(jobfile.NFS, "in/b c.daq", "")
	r.output(jobfile.NFS, "out/a.root").Optional = true
	r.output(jobfile.Unix, "out/b.root").Optional = true
	p := r.program(`{ env | grep -Ev '^(DATA|PWD|SHLVL|_)=' | LC_ALL=C sort; printf '[%s]' "$@"; } | sed "s|$PWD|WORK|; s|$DATA||"`)
	p.Inputs, p.Outputs, p.Stdout = []int{1}, []int{1, 0}, r.path("logs/env.log")
	p.Args, p.Env = `$INPUT0 ~ $TAG`, `TAG='two words'`
	me, err := user.Current()
	r.must(err)

	r.succeeds()
	same(r, "environment", r.read("logs/env.log"), `ACTUAL_INPUT0=/in/b c.daq
ACTUAL_OUTPUT0=/out/b.root
ACTUAL_OUTPUT1=/out/a.root
CRS_JOB_ID=42
CRS_JOB_NAME=my job
CRS_STDOUT_DIR=/logs
HOME=`+me.HomeDir+`
INPUT0=WORK/b c.daq
LOGNAME=`+me.Username+`
OUTPUT0=/out/b.root
OUTPUT1=WORK/a.root
PATH=/usr/local/bin:/usr/bin:/bin
SITE=kept
STD_OUT=env.log
TAG=two words
USER=`+me.Username+`
[WORK/b c.daq][~][two words]`)
}

func TestFilesOfOneNameDoNotCollide(t *testing.T) {
	r := newRig(t)
	r.input(jobfile.NFS, "east/run.evt", "east")
	r.input(jobfile.NFS, "west/run.evt", "west")
	r.input(jobfile.NFS, "odd/input-1", "odd") // the name of the folder that input 1 would get
	r.output(jobfile.NFS, "one/run.evt")
	r.output(jobfile.NFS, "two/run.evt")
	r.program(`cat $INPUT0 $INPUT1 input-1 >run.evt; for f in $INPUT0 $INPUT1 $OUTPUT1; do basename $f; done >$OUTPUT1`)

	r.succeeds()
	same(r, "output 0", r.read("one/run.evt"), "eastwestodd")
	same(r, "output 1", r.read("two/run.evt"), strings.Repeat("run.evt\n", 3))
}

func TestMissingInput(t *testing.T) {
	for _, store := range []string{jobfile.NFS, jobfile.Unix} {
		t.Run(store, func(t *testing.T) {
			r := newRig(t)
			r.spec.Job.Inputs = []jobfile.File{{Store: store, Path: r.path("gone.daq")}}
			r.program("true")
			result := r.fails(job.CodeImport, "input 0: no such file")
			same(r, "input 0", result.Inputs[0].State, job.FileError)
			same(r, "steps", len(result.Steps), 1)
			r.logHas(r.path("gone.daq"))
		})
	}
}

func TestFirstFailureEndsTheJob(t *testing.T) {
	for script, text := range map[string]string{
		"exit 3":                     "exec-1 exited with status 3",
		"ulimit -c 0; kill -ABRT $$": "exec-1 exited with status 134",
		"kill 0":                     "exec-1 exited with status 143",
		"kill -9 $PPID; read x":      "exec-1 was lost",
	} {
		t.Run(text, func(t *testing.T) {
			r := newRig(t)
			r.output(jobfile.NFS, "out/a.root")
			r.program("echo half >$OUTPUT0")
			r.program(script)
			r.program("mkdir -p $DATA/out/third")
			result := r.fails(job.CodeExecution, text)
			same(r, "output 0", result.Outputs[0], job.FileResult{State: job.FileNull})
			same(r, "files at the destination", r.list(r.path("out")), "")
		})
	}
}

func TestProgramThatCannotStart(t *testing.T) {
	r := newRig(t)
	p := r.program("")
	r.write("bin/0", "#!/bin/sh\r\ntrue\r\n")
	r.fails(job.CodeExecution, "exec-0 could not start: its interpreter is missing")
	r.write("bin/0", "true\n")
	r.fails(job.CodeExecution, "exec-0 could not start: it is neither")
	p.Exec = r.path("absent")
	r.fails(job.CodeExecution, `exec-0 could not start: no such file; exec is a path, and PATH is not searched (tried "`+p.Exec)
}

func TestReadOnlyFoldersAreRemoved(t *testing.T) {
	r := newRig(t)
	kept := filepath.Dir(r.write("kept/file", "x"))
	r.must(os.Chmod(kept, 0o755))
	r.program("mkdir -p a/b && ln -s $DATA/kept a/b/link && chmod 0 a/b && chmod 500 a .")
	r.succeeds()
	info, err := os.Stat(kept)
	r.must(err)
	same(r, "mode of a linked folder", info.Mode().Perm(), 0o755)
	same(r, "file in it", r.read("kept/file"), "x")
}

func TestDamagedSpecStillGivesAResult(t *testing.T) {
	r := newRig(t)
	r.startWith([]byte(`{"attempt":`))
	same(r, "code", r.wait().Failure.Code, job.CodeIO)
	r.logHas(spool.SpecFile)
}
