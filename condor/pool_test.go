package condor_test

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"reflect"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"crs/condor"
	"crs/internal/farm"
	"crs/internal/farm/farmtest"
	"crs/internal/testbed"
	"crs/jobfile"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// opener opens farms on the test pool, with these options besides.
func opener(options condor.Options) farmtest.Open {
	return func(t *testing.T, dir, runner string) farm.Farm {
		for _, entry := range testbed.Pool(t) {
			name, value, _ := strings.Cut(entry, "=")
			if err := os.Setenv(name, value); err != nil { // t.Setenv would rule out t.Parallel
				t.Fatal(err)
			}
		}
		options := options
		options.Installation = fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(dir)))
		options.Dir, options.Runner = dir, runner
		f, err := condor.New(options)
		if err != nil {
			t.Fatal(err)
		}
		return f
	}
}

func newRig(t *testing.T, options condor.Options) *farmtest.Rig {
	t.Parallel()
	return farmtest.NewRig(t, opener(options))
}

func tool(t *testing.T, name string, args ...string) string {
	t.Helper()
	out, err := exec.Command(name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", name, err, out)
	}
	return strings.TrimSpace(string(out))
}

func attributes(t *testing.T, a *farmtest.Attempt, expressions ...string) string {
	t.Helper()
	return tool(t, "condor_q", append([]string{string(a.Ticket), "-af"}, expressions...)...)
}

func TestConformance(t *testing.T) {
	t.Parallel()
	farmtest.Run(t, opener(condor.Options{}))
}

func TestResourcesDifferWithinOneCluster(t *testing.T) {
	r := newRig(t, condor.Options{Submit: []string{"request_disk = 3M"}})
	big := r.Prepare("", jobfile.Resources{CPUs: 4, Memory: 3<<30 + 1, Disk: 5 << 20, TimeLimit: time.Hour})
	plain := r.Prepare("", jobfile.Resources{})
	tickets := r.Park(big, plain)
	for a, want := range map[*farmtest.Attempt]string{big: "0 4 3073 5120 25200", plain: "1 1 0 3072 undefined"} {
		if got := attributes(t, a, "ProcId", "RequestCpus", "RequestMemory > 1024 ? RequestMemory : 0", "RequestDisk", "AllowedJobDuration"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	r.Must(r.Release(t.Context(), tickets))
	r.AwaitEnd(big)
	r.AwaitEnd(plain)
}

func TestSiteLinesCombineWithOurs(t *testing.T) {
	r := newRig(t, condor.Options{SharedRunner: true, Submit: []string{
		"accounting_group = group_reco", `+Experiment = "star"`, "Requirements = MY.Go =?= true || false",
	}})
	a := r.Start("note ran")
	if got := attributes(t, a, "AcctGroup", "Experiment", "TransferExecutable", "Requirements"); got != "group_reco star false false" {
		t.Errorf("the job has %s", got)
	}
	if row := r.Listed(a); row.Status != farm.Idle {
		t.Errorf("listed as %v", row)
	}
	tool(t, "condor_qedit", string(a.Ticket), "Go", "true")
	r.AwaitEnd(a)
	if len(a.Notes()) != 1 {
		t.Error("it did not run")
	}
}

// Not parallel: the schedd offers a killed shadow's machine, while it is still
// busy, to any idle job, which then counts as evicted too.
func TestInterruptedAttemptNeverRunsAgain(t *testing.T) {
	for name, interrupt := range map[string]func(*testing.T, *farmtest.Rig, *farmtest.Attempt){
		"vacated": func(t *testing.T, _ *farmtest.Rig, a *farmtest.Attempt) {
			tool(t, "condor_vacate_job", string(a.Ticket))
		},
		"shadow killed": func(t *testing.T, r *farmtest.Rig, a *farmtest.Attempt) {
			r.Must(syscall.Kill(shadow(t, a), syscall.SIGKILL))
		},
		"held and released by hand": func(t *testing.T, r *farmtest.Rig, a *farmtest.Attempt) {
			tool(t, "condor_hold", "-reason", "by hand", string(a.Ticket))
			event := r.AwaitEvent(a, farm.Held)
			r.Must(r.Release(t.Context(), []farm.Ticket{a.Ticket}))
			if row := r.Listed(a); row.Status != farm.Held || !strings.Contains(row.Reason, "by hand") || event.Reason != row.Reason {
				t.Errorf("listed as %v after %v", row, event)
			}
			tool(t, "condor_release", string(a.Ticket))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := farmtest.NewRig(t, opener(condor.Options{}))
			a := r.Start("note $$; exec sleep 600")
			pid := r.AwaitPID(a)
			interrupt(t, r, a)
			r.AwaitEvent(a, farm.Evicted)
			if row := r.Listed(a); row.Status != farm.Evicted {
				t.Errorf("listed as %v", row)
			}
			r.Await("the runner to be stopped", func() bool { return !farmtest.Alive(pid) })
			// Even without the hold it stays idle, while a later job runs.
			tool(t, "condor_qedit", string(a.Ticket), "PeriodicHold", "false")
			tool(t, "condor_release", string(a.Ticket))
			r.AwaitEnd(r.Start(""))
			if row := r.Listed(a); row.Status != farm.Evicted || len(a.Notes()) != 1 {
				t.Errorf("listed as %v, having run as %v", row, a.Notes())
			}
			r.Stop(a)
		})
	}
}

// shadow finds an attempt's shadow in the test pool's log, where a line reads "date time (12.0) (pid): text".
func shadow(t *testing.T, a *farmtest.Attempt) int {
	log, err := os.ReadFile(tool(t, "condor_config_val", "SHADOW_LOG"))
	if err != nil {
		t.Fatal(err)
	}
	mark := fmt.Sprintf("(%s) (", a.Ticket)
	at := strings.LastIndex(string(log), mark)
	digits, _, _ := strings.Cut(string(log[at+len(mark):]), ")")
	pid, err := strconv.Atoi(digits)
	if at < 0 || err != nil {
		t.Fatalf("no shadow of %s in %s", a.Ticket, log)
	}
	return pid
}

func TestTimeLimitHolds(t *testing.T) {
	r := newRig(t, condor.Options{})
	a := r.Prepare("exec sleep 600", jobfile.Resources{TimeLimit: time.Second})
	tickets := r.Park(a)
	shortened := strings.Replace(tool(t, "condor_q", string(a.Ticket), "-af:r", "AllowedJobDuration"), "21600", "1", 1)
	tool(t, "condor_qedit", string(a.Ticket), "AllowedJobDuration", shortened)
	r.Must(r.Release(t.Context(), tickets))
	if held := r.AwaitEvent(a, farm.Held); !strings.Contains(held.Reason, "job duration") {
		t.Errorf("held as %v", held)
	}
	r.Stop(a)
}

func TestRunnerThatDiesAtOnceLeavesStderr(t *testing.T) {
	r := newRig(t, condor.Options{})
	a := r.Start("rm result.json attempt.log; echo last words >&2; exit 2")
	if held := r.AwaitEvent(a, farm.Held); a.File(farm.StderrFile) != "last words\n" {
		t.Errorf("held as %v, with %q", held, a.File(farm.StderrFile))
	}
	r.Stop(a)
}

func TestWorkFolderStaysBehind(t *testing.T) {
	r := newRig(t, condor.Options{})
	a := r.Start("mkdir work; touch work/big stray")
	r.AwaitEnd(a)
	if files, err := os.ReadDir(a.Dir); err != nil || len(files) != 4 {
		t.Errorf("want the spec, result, log and stderr; got %v, %v", files, err)
	}
}

// The tests below are not parallel, so they have the pool to themselves.

func TestSlotsCountsCores(t *testing.T) {
	r := farmtest.NewRig(t, opener(condor.Options{}))
	a := r.Prepare("note $$; exec sleep 600", jobfile.Resources{CPUs: 3})
	r.Must(r.Release(t.Context(), r.Park(a)))
	want := farm.Slots{Total: 16, Free: 13, Largest: jobfile.Resources{CPUs: 16, Memory: 32 << 30}}
	want.Machines = []farm.Machine{{Name: "localhost", Cores: 16, Free: 13, Largest: want.Largest}}
	r.Await("16 cores, with 3 of them in a slot of their own", func() bool {
		slots, err := r.Slots(t.Context())
		r.Must(err)
		for i := range slots.Machines {
			slots.Machines[i].KFlops, slots.Machines[i].Load = 0, 0 // they vary
		}
		return reflect.DeepEqual(slots, want) && tool(t, "condor_status", "-constraint", "Cpus == 3", "-af", "Cpus") == "3"
	})
	r.Stop(a)
}

func queueCalls(t *testing.T, r *farmtest.Rig) map[string]error {
	_, submit := r.Submit(t.Context(), []farm.Request{r.Prepare("", jobfile.Resources{}).Request})
	_, list := r.List(t.Context())
	tickets := []farm.Ticket{"1.0"}
	return map[string]error{"Submit": submit, "List": list, "Release": r.Release(t.Context(), tickets), "Remove": r.Remove(t.Context(), tickets)}
}

func TestFrozenScheddMeetsTheDeadline(t *testing.T) {
	r := farmtest.NewRig(t, opener(condor.Options{Timeout: 500 * time.Millisecond}))
	log, err := os.ReadFile(tool(t, "condor_config_val", "SCHEDD_LOG"))
	r.Must(err)
	var schedd int
	_, rest, _ := strings.Cut(string(log), "** PID = ")
	_, err = fmt.Sscan(rest, &schedd)
	r.Must(err)
	r.Must(syscall.Kill(schedd, syscall.SIGSTOP))
	defer func() { r.Must(syscall.Kill(schedd, syscall.SIGCONT)) }()
	for name, err := range queueCalls(t, r) {
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAbsentScheddIsNotAnEmptyQueue(t *testing.T) {
	r := farmtest.NewRig(t, opener(condor.Options{}))
	t.Setenv("_CONDOR_SCHEDD_HOST", "absent@localhost")
	for name, err := range queueCalls(t, r) {
		if err == nil {
			t.Errorf("%s succeeded", name)
		}
	}
}
