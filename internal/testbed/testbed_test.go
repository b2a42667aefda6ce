package testbed_test

import (
	"bufio"
	"database/sql"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"crs/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func TestEachDatabaseIsEmptyAndOnTheRightServer(t *testing.T) {
	for name, newDatabase := range map[string]func(testing.TB) string{"MariaDB": testbed.MariaDB, "MySQL": testbed.MySQL} {
		t.Run(name, func(t *testing.T) {
			for range 2 {
				db, err := sql.Open("mysql", newDatabase(t))
				if err != nil {
					t.Fatal(err)
				}
				defer db.Close()
				if _, err := db.Exec("CREATE TABLE first (n INT)"); err != nil {
					t.Fatal(err)
				}
				var version string
				if err := db.QueryRow("SELECT VERSION()").Scan(&version); err != nil {
					t.Fatal(err)
				}
				if strings.Contains(version, "MariaDB") != (name == "MariaDB") {
					t.Errorf("the server is %s", version)
				}
			}
		})
	}
}

func TestAServerThatStartsLeavesAnothersTemporaryTables(t *testing.T) {
	db, err := sql.Open("mysql", testbed.MariaDB(t))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	if _, err := db.Exec("CREATE TEMPORARY TABLE kept (n INT) ENGINE = Aria"); err != nil {
		t.Fatal(err)
	}
	var dir string
	if err := db.QueryRow("SELECT @@tmpdir").Scan(&dir); err != nil {
		t.Fatal(err)
	}
	testbed.OwnMariaDB(t)
	if files, _ := filepath.Glob(filepath.Join(dir, "#sql*")); len(files) == 0 {
		t.Errorf("the table's files are gone from %s", dir)
	}
}

func TestProgramsShareAFolder(t *testing.T) {
	dir := filepath.Dir(testbed.Program(t, "crs_run"))
	if out, err := exec.Command(filepath.Join(dir, "crs_job"), "--help").CombinedOutput(); err != nil {
		t.Errorf("crs_job: %v: %s", err, out)
	}
}

func TestPoolHasSixteenCores(t *testing.T) {
	out, err := exec.Command("env", append(testbed.Pool(t), "condor_status", "-af", "Cpus")...).CombinedOutput()
	if err != nil || string(out) != "16\n" {
		t.Errorf("condor_status: %q, %v", out, err)
	}
}

func TestNothingOutlivesAKilledTestBinary(t *testing.T) {
	if os.Getenv("VICTIM") != "" {
		daemon := exec.Command("sleep", "600")
		daemon.Stdout, daemon.SysProcAttr = os.Stdout, &syscall.SysProcAttr{Setsid: true}
		if err := daemon.Start(); err != nil {
			t.Fatal(err)
		}
		fmt.Println(os.TempDir())
		t.Fatal(daemon.Wait())
	}
	victim := exec.Command(os.Args[0], "-test.run="+t.Name())
	victim.Env = append(os.Environ(), "VICTIM=1")
	pipe, err := victim.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	victim.Stderr = victim.Stdout
	if err := victim.Start(); err != nil {
		t.Fatal(err)
	}
	dir, _ := bufio.NewReader(pipe).ReadString('\n')
	dir = strings.TrimSpace(dir)
	if _, err := os.Stat(dir); err != nil {
		t.Error(err)
	}
	if err := victim.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	// The pipe closes only when the daemon and the janitor have both ended.
	if rest, err := io.ReadAll(pipe); err != nil || len(rest) > 0 {
		t.Errorf("after the kill: %q, %v", rest, err)
	}
	if _, err := os.Stat(dir); !os.IsNotExist(err) {
		t.Errorf("%s is still there: %v", dir, err)
	}
}
