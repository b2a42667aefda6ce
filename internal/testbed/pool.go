package testbed

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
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
		pool.env = []string{"CONDOR_CONFIG=" + filepath.Join(dir, "condor_config"), "PATH=" + tools + ":" + os.Getenv("PATH")}
		cmd := exec.Command(filepath.Join(bed.checkout, "scripts", "pool.sh"), "start", dir)
		cmd.Env = append(append(os.Environ(), pool.env...), "CRS_FETCH=")
		pool.err = runToEnd(cmd)
	})
	if pool.err != nil {
		t.Fatal(pool.err)
	}
	return slices.Clone(pool.env)
}

func runToEnd(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}
