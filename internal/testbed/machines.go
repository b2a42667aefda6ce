package testbed

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// PoolOf is like Pool, but the pool is the test's own and has a machine of two cores for each name.
// They are all this one: a job tells them apart by $TEST_MACHINE.
func PoolOf(t testing.TB, machines ...string) []string {
	t.Helper()
	tools := need(t, "condor")
	dir, err := os.MkdirTemp(bed.dir, poolDir)
	if err != nil {
		t.Fatal(err)
	}
	settings := []string{"DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD"}
	for n, name := range machines {
		settings = append(settings, strings.NewReplacer("ID", fmt.Sprint("NODE", n), "{name}", name).Replace(startd))
		if err := os.Mkdir(filepath.Join(dir, "execute-"+name), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(filepath.Join(dir, "local.conf"), []byte(strings.Join(settings, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	env := []string{"CONDOR_CONFIG=" + filepath.Join(dir, "condor_config"), "PATH=" + tools + ":" + os.Getenv("PATH")}
	control := func(verb string) {
		cmd := exec.Command(filepath.Join(bed.checkout, "scripts", "pool.sh"), verb, dir, "2")
		cmd.Env = append(append(os.Environ(), env...), "CRS_FETCH=")
		if err := runToEnd(cmd); err != nil {
			t.Fatal(err)
		}
	}
	control("start")
	t.Cleanup(func() { control("stop") })
	return env
}

// startd configures one more machine. The environment passes its settings on to its starters.
const startd = `
ID = $(STARTD)
ID_ARGS = -f -local-name ID
ID_ENVIRONMENT = "_CONDOR_NETWORK_HOSTNAME={name} _CONDOR_EXECUTE=$(LOCAL_DIR)/execute-{name} _CONDOR_STARTER_JOB_ENVIRONMENT=TEST_MACHINE={name}"
ID.STARTD_LOG = $(LOG)/StartLog.{name}
ID.STARTD_ADDRESS_FILE = $(LOG)/.startd_address.{name}
DAEMON_LIST = $(DAEMON_LIST) ID
`
