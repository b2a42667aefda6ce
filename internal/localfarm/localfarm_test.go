package localfarm_test

import (
	"context"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"crs/internal/farm"
	"crs/internal/farm/farmtest"
	"crs/internal/localfarm"
	"crs/internal/testbed"
	"crs/jobfile"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 5 && os.Args[1] == "release-and-die" {
		releaseAndDie(os.Args[2], os.Args[3], farm.Ticket(os.Args[4]))
	}
	testbed.Main(m)
}

func open(t *testing.T, dir, runner string) farm.Farm {
	f, err := localfarm.New(localfarm.Options{Dir: dir, Runner: runner})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func releaseAndDie(dir, runner string, ticket farm.Ticket) {
	f, err := localfarm.New(localfarm.Options{Dir: dir, Runner: runner})
	if err == nil && f.Release(context.Background(), []farm.Ticket{ticket}) == nil {
		_ = syscall.Kill(-os.Getpid(), syscall.SIGKILL)
	}
	os.Exit(1)
}

func TestConformance(t *testing.T) { farmtest.Run(t, open) }

func TestAttemptOutlivesItsSubmitter(t *testing.T) {
	r := farmtest.NewRig(t, open)
	a := r.Prepare("note $$; exec sleep 600", jobfile.Resources{})
	submitter := exec.Command(os.Args[0], "release-and-die", r.Dir, r.Runner, string(r.Park(a)[0]))
	submitter.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := submitter.Run(); err == nil || err.Error() != "signal: killed" {
		t.Fatalf("the submitter ended with %v", err)
	}
	pid := r.AwaitPID(a)
	if row := r.Listed(a); row.Status != farm.Running {
		t.Errorf("listed as %v", row)
	}
	r.Stop(a)
	if farmtest.Alive(pid) {
		t.Error("the runner is still running")
	}
}

func TestKilledShepherdLeavesNothing(t *testing.T) {
	r := farmtest.NewRig(t, open)
	a := r.Start("setsid sleep 600 & note $!; note $$; kill -9 $PPID; wait")
	r.Await("List to omit it", func() bool { return r.Listed(a).Status == "" })
	r.AwaitEnd(a)
	if len(a.Notes()) != 2 {
		t.Fatalf("noted %v", a.Notes())
	}
	for _, note := range a.Notes() {
		if pid, _ := strconv.Atoi(note); farmtest.Alive(pid) {
			t.Errorf("process %d is still running", pid)
		}
	}
}

func TestMissingRunnerIsExplained(t *testing.T) {
	r := farmtest.NewRig(t, open)
	r.Must(os.Remove(r.Runner))
	if end := r.AwaitEnd(r.Start("")); !strings.Contains(end.Reason, "crs_run: no such file") {
		t.Errorf("ended as %v", end)
	}
}
