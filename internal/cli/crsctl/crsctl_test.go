package crsctl

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"crs/internal/config"
	"crs/internal/daemon"
	"crs/internal/job"
	"crs/internal/spool"
	"crs/internal/testbed"
	"crs/logserver"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// shell runs the built programs in a folder, with a relative CRS_HOME and no HTCondor, hsi or dccp on PATH.
type shell struct {
	*testing.T
	dir string
	env []string
}

func newShell(t *testing.T) *shell {
	t.Parallel()
	s := &shell{t, t.TempDir(), []string{"CRS_HOME=home", "PATH=/nowhere"}}
	t.Cleanup(func() { s.run("crsctl stop") })
	return s
}

func (s *shell) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *shell) write(name, text string) {
	s.Helper()
	path := filepath.Join(s.dir, name)
	s.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
}

func (s *shell) run(line string) (output string, exit int) {
	words := strings.Fields(line)
	cmd := exec.Command(testbed.Program(s, words[0]), words[1:]...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), s.env...)
	out, _ := cmd.CombinedOutput()
	return string(out), cmd.ProcessState.ExitCode()
}

// expect runs a command, and looks for phrases in its output, however that is spaced.
func (s *shell) expect(line string, wantExit int, phrases ...string) string {
	s.Helper()
	output, exit := s.run(line)
	if exit != wantExit || strings.Contains(output, "\x1b") || strings.Contains(output, "secret") {
		s.Fatalf("%s exited with %d, want %d and neither escapes nor passwords:\n%s", line, exit, wantExit, output)
	}
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(output), " "), phrase) {
			s.Fatalf("%s does not say %q:\n%s", line, phrase, output)
		}
	}
	return output
}

func (s *shell) status() (got struct{ Daemons []daemon.Status }) {
	s.Helper()
	if err := json.Unmarshal([]byte(s.expect("crsctl status --json", 0)), &got); err != nil || len(got.Daemons) != 2 {
		s.Fatal(got, err)
	}
	return got
}

func TestLifecycle(t *testing.T) {
	s := newShell(t)
	s.expect("crsctl status", 1, "crsctl init")
	s.expect("crsctl stop", 1, "crsctl init")
	s.expect("crsctl start", 0, "Wrote", "database embedded", "farm local", "logserver started", "submitd started")
	s.expect("crsctl start", 0, "logserver already running", "submitd already running")
	s.expect("crsctl init", 0, "Kept")
	s.expect("submitd", 1, "already has a submitd")

	before := s.status().Daemons
	s.expect("crsctl submitd restart", 0)
	if after := s.status().Daemons; after[0] != before[0] || after[1] == before[1] {
		t.Errorf("restarting submitd took %v to %v", before, after)
	}
	s.expect("crsctl stop submitd", 0)
	s.expect("crsctl status", 1, "logserver running", "submitd stopped")
	s.expect("crsctl logserver status", 0)
	s.expect("crsctl stop", 0, "submitd already stopped", "logserver stopped")
}

func TestMisuse(t *testing.T) {
	s := newShell(t)
	s.expect("crsctl stort", 2, `did you mean "start"`)
	s.expect("crsctl submitd stort", 2, `did you mean "start"`)
	s.expect("crsctl stop submit", 2, `"submit"`)
	s.expect("crsctl submitd stop logserver", 2)
	s.expect("crsctl demo --jobs 0", 2, "from 1 to")
}

func TestFaultInConfigStopsNothing(t *testing.T) {
	s := newShell(t)
	s.expect("crsctl start", 0)
	s.write("home/crs.toml", "[farm]\nslot = 1\n")
	s.expect("crsctl restart", 1, "crs.toml:2")
	s.expect("crsctl status", 0, "submitd running", "crs.toml:2")
	s.expect("crsctl doctor", 1, "fail config", "crs.toml:2")
	s.expect("crsctl stop", 0, "submitd stopped")
}

func TestDatabaseAway(t *testing.T) {
	s := newShell(t)
	s.write("home/crs.toml", "[database]\ndsn = 'crs:secret@unix(away.sock)/crs'\n")
	s.expect("crsctl start", 1, "logserver started", "submitd did not start: database")
	s.expect("crsctl status", 1, "MySQL at unix(away.sock)/crs", "error database")
	s.expect("crsctl doctor", 1, "fail database", "Check database.dsn", "ok logserver")

	// A runner's log is kept all the same.
	home := config.Home(filepath.Join(s.dir, "home"))
	to, err := logserver.Endpoint(home.Logserver())
	to.Token = "a token"
	spec := spool.Spec{Attempt: job.Attempt{Job: 1, N: 1}, Logserver: to}
	s.must(errors.Join(err, spool.Spool(home.Spool()).Create(spec)))
	client, err := logserver.Open(filepath.Join(s.dir, "attempt.log"), spec.Attempt, to)
	s.must(err)
	defer client.Close()
	client.Report(job.Progress{Attempt: spec.Attempt, State: job.Running})
	fmt.Fprintln(client, "still here")
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		if log, err := os.ReadFile(logserver.Logs(home.JobLogs()).Path(1)); string(log) == "still here\n" {
			break
		} else if time.Now().After(deadline) {
			t.Fatalf("the job's log is %q, %v", log, err)
		}
	}
}

func TestRestartStopsNothingWhileTheDatabaseIsAway(t *testing.T) {
	s := newShell(t)
	s.expect("crsctl start", 0)
	before := s.status().Daemons
	s.write("home/crs.toml", "[database]\ndsn = 'crs:secret@unix(away.sock)/crs'\n")
	s.expect("crsctl restart", 1, "away.sock", "nothing was stopped")
	if after := s.status().Daemons; after[0] != before[0] || after[1] != before[1] {
		t.Errorf("the daemons went from %v to %v", before, after)
	}
	s.expect("crsctl logserver restart", 0)
}

func TestStatusShowsInsertsThatMetNoDatabase(t *testing.T) {
	s := newShell(t)
	s.write("home/crs.toml", "[database]\ndsn = 'crs:secret@unix(away.sock)/crs'\n")
	s.write("home/logs/failed-inserts.jsonl", `{"at":"2001-01-01T00:00:00Z","command":["old"]}`+"\n"+`{"at":"cut sh`)
	s.expect("crs_insert -dry-run a", 1)
	s.expect("crs_insert -queue high a b", 1)
	s.expect("crsctl status", 1, "failed in the last 7 days: 1 crs_insert --queue=high a b (", "in "+s.dir+") database")
}

func TestDemoAdvisesTheUsersOwnHome(t *testing.T) {
	t.Setenv("CRS_HOME", "/data/crs")
	var out strings.Builder
	if (demoReport{}).print(&out); !strings.Contains(out.String(), "in /data/crs:") {
		t.Error(&out)
	}
}

func TestStatusShowsRefusals(t *testing.T) {
	s := newShell(t)
	s.expect("crsctl init", 0)
	s.write("a", "[exec-0]\nexec = /bin/true\n")
	s.write("b", "[exec-0]\nexec = /bin/false\n")
	s.write("wrong", "[exec-0]\nexec = /bin/true\nstdot = log\n")
	s.expect("crs_insert wrong a b", 1)
	s.expect("crsctl status", 1, "refused in the last 7 days: 1; good files held back: 2", filepath.Join(s.dir, "wrong"), "stdot")
}

func TestDoctor(t *testing.T) {
	s := newShell(t)
	s.expect("crsctl init", 0)
	s.expect("crsctl doctor", 0, "ok database", "ok farm", "note store HPSS", "note staging HPSS", "note store DCACHE", "note submitd stopped")
	s.expect("crsctl start", 0)
	s.expect("crsctl doctor", 0, "ok logserver", "ok submitd")
	s.write("home/crs.toml", "[farm]\nbackend = 'condor'\n[store.HPSS]\nhsi = '/nowhere/hsi'\n[store.TAPE]\nkind = 'hpss'\n")
	s.expect("crsctl doctor", 1, "fail farm", "fail store HPSS", "fail store TAPE", "fail staging TAPE", "staging.kind", "note store DCACHE", "no other machine")
}

func TestDoctorGivesUp(t *testing.T) {
	s := newShell(t)
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	s.write("home/crs.toml", fmt.Sprintf("[database]\ndsn = 'crs@tcp(%s)/crs'\n", silent.Addr()))
	s.expect("crsctl doctor -timeout 1s", 1, "fail database no answer in 1s")
}

func TestDoctorOnTheProductionStack(t *testing.T) {
	s := newShell(t)
	s.env = append(s.env, testbed.Pool(t)...)
	s.write("home/crs.toml", fmt.Sprintf("[database]\ndsn = '%s'\n[farm]\nbackend = 'condor'\n", testbed.MariaDB(t)))
	s.expect("crsctl doctor -timeout 2m", 0, "ok database MySQL at unix(", "ok farm HTCondor; 16 cores")
	for line, want := range map[string]string{"requirements = OpSysMajorVer = = 9": "condor_submit", "executable = b": "remove the line"} {
		s.write("home/crs.toml", fmt.Sprintf("[farm]\nbackend = 'condor'\nsubmit = ['%s']\n", line))
		s.expect("crsctl doctor -timeout 2m", 1, "fail farm", want, "Correct farm.submit")
	}
}

func TestTheManualsGrantsSuffice(t *testing.T) {
	s := newShell(t)
	manual, err := os.ReadFile("../../../docs/site.md")
	s.must(err)
	statements := string(regexp.MustCompile("(?s)```sql\n(.*?)```").FindSubmatch(manual)[1])
	root := testbed.MariaDB(t)
	db, err := sql.Open("mysql", root+"?multiStatements=true")
	s.must(err)
	defer db.Close()
	_, err = db.Exec(strings.ReplaceAll(statements, "submit01.example.org", "localhost"))
	s.must(err)

	server := regexp.MustCompile(`unix\(.*\)`).FindString(root)
	s.write("home/crs.toml", fmt.Sprintf("[database]\ndsn = 'crs:password@%s/crs'\n", server))
	s.write("job", "[exec-0]\nexec = /bin/true\n")
	s.expect("crsctl start", 0)
	s.expect("crs_insert --wait job", 0, "1 of 1 job DONE")
}

func TestExamplesRun(t *testing.T) {
	s := newShell(t)
	if err := os.CopyFS(filepath.Join(s.dir, "examples"), os.DirFS("../../../examples")); err != nil {
		t.Fatal(err)
	}
	if err := os.RemoveAll(filepath.Join(s.dir, "examples/out")); err != nil { // from a run by hand
		t.Fatal(err)
	}
	s.expect("crsctl init", 0)
	s.env = append(s.env, "PATH="+os.Getenv("PATH"))
	s.expect("crsctl start", 0)
	s.expect("crs_insert --wait examples/hello.job examples/brightest.job", 0)
	s.expect("crs_job -log 1", 0, "Hello from job 1 on")
	got, err := os.ReadFile(filepath.Join(s.dir, "examples/out/brightest.txt"))
	if string(got) != "event4 125.3\nevent2 91.2\nevent6 80.4\n" {
		t.Errorf("the output is %q, %v", got, err)
	}
}

func TestPasswordIsNeverShown(t *testing.T) {
	for dsn, want := range map[string]string{
		"crs:secret@tcp(db:3306)/crs?tls=true":  "MySQL at tcp(db:3306)/crs",
		"crs:a@/secret?(x)@unix(/run/sock)/crs": "MySQL at unix(/run/sock)/crs",
		"crs:secret@/crs":                       "MySQL at tcp(127.0.0.1:3306)/crs",
		"crs:secret/crs":                        "MySQL",
		"mysql://crs:secret@db/crs":             "MySQL",
	} {
		if got := describe(&config.Config{Database: config.Database{DSN: dsn}}).Database; got != want {
			t.Errorf("%s is shown as %q, want %q", dsn, got, want)
		}
	}
}
