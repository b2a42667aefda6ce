package runner

import (
	"bufio"
	"errors"
	"io"
	"os"
	"syscall"
	"testing"
	"time"

	"crs/internal/job"
	"crs/jobfile"
)

// escapees starts processes that leave their parent, group and session. They all hold $DATA/alive open.
const escapees = `exec 4>$DATA/alive
	(setsid sleep 100 &)
	setsid sh -c 'sleep 100 & sleep 100' &
`

// startEscapees starts crs_run and waits for a line on $DATA/alive. The function
// that it returns waits until no process holds that pipe open any more.
func (r *rig) startEscapees() (allGone func()) {
	r.Helper()
	r.must(syscall.Mkfifo(r.path("alive"), 0o600))
	r.start()
	alive, err := os.Open(r.path("alive"))
	r.must(err)
	r.must(alive.SetReadDeadline(time.Now().Add(time.Minute)))
	_, err = bufio.NewReader(alive).ReadString('\n')
	r.must(err)
	return func() {
		r.Helper()
		_, err := io.ReadAll(alive)
		r.must(errors.Join(err, alive.Close()))
	}
}

func TestSignalStopsTheWholeTree(t *testing.T) {
	for name, c := range map[string]struct {
		signal     syscall.Signal
		trap, left string
	}{
		"a program that tidies up and exits 0": {syscall.SIGTERM, "trap 'printf tidy >$OUTPUT0; exit 0' TERM", "tidy"},
		"programs that ignore SIGTERM":         {syscall.SIGINT, "trap '' TERM", "half"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.output(jobfile.Unix, "out/a.root")
			r.program(c.trap + "\nprintf half >$OUTPUT0\n" + escapees + "echo >&4; wait")
			allGone := r.startEscapees()
			r.must(r.cmd.Process.Signal(c.signal))
			result := r.wait()
			allGone()
			same(r, "state", result.State, job.Killed)
			same(r, "output 0", result.Outputs[0], job.FileResult{State: job.FileError, Sum: sumOf(c.left)})
		})
	}
}

func TestTreeDiesWithTheRunner(t *testing.T) {
	r := newRig(t)
	r.program("trap '' TERM\n" + escapees + "echo >&4; wait")
	allGone := r.startEscapees()
	r.must(r.cmd.Process.Kill())
	allGone()
	same(r, "crs_run was killed", r.cmd.Wait() != nil, true)
}

func TestStragglersAreStopped(t *testing.T) {
	r := newRig(t)
	r.program(escapees + "echo >&4")
	allGone := r.startEscapees()
	same(r, "state", r.wait().State, job.Done)
	allGone()
	r.logHas("processes that it left running")
}

func TestTimeLimit(t *testing.T) {
	r := newRig(t)
	r.spec.Job.Resources.TimeLimit = 2 * time.Second
	r.program("trap 'exit 0' TERM; sleep 100 & wait")
	r.fails(job.CodeExecution, "exec-0 was stopped at the time limit of 2s")
}

func TestSignalDuringExportLeavesNothing(t *testing.T) {
	r := newRig(t)
	r.useDCCP(`head -c 1 "$1" >"$2"; exec 4>$DATA/alive; echo >&4; exec sleep 100`)
	r.output(jobfile.NFS, "out/a.root")
	r.output(jobfile.DCache, "out/b.root")
	r.program("printf data | tee $OUTPUT0 >$OUTPUT1")
	allGone := r.startEscapees()
	r.must(r.cmd.Process.Signal(syscall.SIGTERM))
	same(r, "state", r.wait().State, job.Killed)
	allGone()
	same(r, "files at the destination", r.list(r.path("out")), "")
}
