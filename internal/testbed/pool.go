package testbed

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

const poolDir = "pool"

var pool struct {
	once sync.Once
	env  []string
	err  error
}

// Pool returns the environment, CONDOR_CONFIG and PATH as NAME=value, that leads
// to a private HTCondor pool. It has 16 cores and 32 GiB, divided as jobs ask.
func Pool(t testing.TB) []string {
	t.Helper()
	tools := need(t, "condor")
	pool.once.Do(func() {
		dir := filepath.Join(bed.dir, poolDir)
		pool.env = poolEnv(dir, tools)
		pool.err = poolScript("start", dir, pool.env)
	})
	if pool.err != nil {
		t.Fatal(pool.err)
	}
	return slices.Clone(pool.env)
}

func poolEnv(dir, tools string) []string {
	return []string{"CONDOR_CONFIG=" + filepath.Join(dir, "condor_config"), "PATH=" + tools + ":" + os.Getenv("PATH")}
}

func poolScript(verb, dir string, env []string) error {
	cmd := exec.Command(filepath.Join(bed.checkout, "scripts", "pool.sh"), verb, dir)
	cmd.Env = slices.Concat(os.Environ(), env, []string{"CRS_FETCH="})
	return runToEnd(cmd)
}

// Condor is a pool like Pool's that one test has to itself, to crash and to freeze.
type Condor struct {
	Env []string
	t   testing.TB
	dir string
}

// OwnPool starts a pool that lasts as long as the test.
func OwnPool(t testing.TB) Condor {
	t.Helper()
	c := Condor{t: t, dir: filepath.Join(bed.dir, ownName(poolDir))}
	c.Env = append(poolEnv(c.dir, need(t, "condor")),
		// A schedd that dies is back in a second, and the claims that it forgot end in 30 s, not 40 minutes.
		"_CONDOR_MASTER_BACKOFF_CEILING=1", "_CONDOR_JOB_DEFAULT_LEASE_DURATION=30", "_CONDOR_ALIVE_INTERVAL=5",
		"_CONDOR_STARTER_JOB_ENVIRONMENT="+markVar+"="+bed.dir)
	if err := poolScript("start", c.dir, c.Env); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := poolScript("stop", c.dir, c.Env); err != nil {
			t.Error(err)
		}
	})
	return c
}

// Schedd returns the schedd's pid, or none while it is down.
func (c Condor) Schedd() []int { return c.processes("condor_schedd") }

// Runners returns the pid of each crs_run in the pool.
func (c Condor) Runners() []int { return c.processes("crs_run") }

// FreezeMaster keeps daemons that die from being restarted until thaw is called.
func (c Condor) FreezeMaster() (thaw func()) {
	return Freeze(c.t, c.processes("condor_master")[0])
}

// processes finds those that run a program in the pool's folder.
func (c Condor) processes(program string) (pids []int) {
	all, _ := filepath.Glob("/proc/[0-9]*") // the pattern is well formed
	for _, process := range all {
		if cwd, _ := os.Readlink(filepath.Join(process, "cwd")); !strings.HasPrefix(cwd+"/", c.dir+"/") {
			continue
		}
		command, _ := os.ReadFile(filepath.Join(process, "cmdline")) // it may have ended
		if name, _, _ := strings.Cut(string(command), "\x00"); filepath.Base(name) == program {
			pid, _ := strconv.Atoi(filepath.Base(process))
			pids = append(pids, pid)
		}
	}
	return pids
}

// Freeze stops a process until thaw is called, or the test ends.
func Freeze(t testing.TB, pid int) (thaw func()) {
	t.Helper()
	if err := syscall.Kill(pid, syscall.SIGSTOP); err != nil {
		t.Fatalf("freezing process %d: %v", pid, err)
	}
	thaw = sync.OnceFunc(func() { _ = syscall.Kill(pid, syscall.SIGCONT) }) // it may have been killed meanwhile
	t.Cleanup(thaw)
	return thaw
}

var owned atomic.Int64

// ownName names the folder of a service that is one test's own.
func ownName(service string) string { return fmt.Sprint(service, owned.Add(1)) }

func runToEnd(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}
