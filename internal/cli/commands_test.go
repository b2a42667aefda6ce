package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"crs/schema"
)

// install makes an installation without daemons, and enters a folder that holds files.
func install(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	t.Setenv("CRS_HOME", "home")
	files["home/crs.toml"] = ""
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func jobFile(args string) string { return "[main]\n[exec-0]\nexec = /bin/echo\nargs = " + args + "\n" }

// expect runs a command line, which may begin "INPUT | ", and checks its exit code and a part of its output.
func expect(t *testing.T, line string, code int, part string) {
	t.Helper()
	input, typed, piped := strings.Cut(line, " | ")
	if !piped {
		input, typed = "", line
	}
	args := strings.Fields(typed)
	cmd := map[string]func() *cobra.Command{
		"crs_insert": InsertCommand, "crs_job": JobCommand, "crs_kill": KillCommand, "crs_summary": SummaryCommand, "crs_qedit": QeditCommand,
	}[args[0]]()
	var out strings.Builder
	cmd.SetIn(strings.NewReader(input))
	cmd.SetOut(&out)
	cmd.SetErr(&out)
	if got := run(t.Context(), cmd, args[1:]); got != code || !strings.Contains(out.String(), part) {
		t.Errorf("%q exited with %d and printed\n%swant %d and %q", line, got, &out, code, part)
	}
}

func expectRefusals(t *testing.T, want int) {
	t.Helper()
	in, err := Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	if latest, got, err := in.DB.Refusals(t.Context(), schema.Time{}, 10); err != nil || got != want {
		t.Errorf("the refusals are %v, %v; want %d", latest, err, want)
	}
}

func TestInsert(t *testing.T) {
	install(t, map[string]string{
		"jobs/a": jobFile("a"), "jobs/b/c": jobFile("c"), "bad": "[main]\nqueu = x\n",
		"jobs/a~": "?", "jobs/#a#": "?", "jobs/.git/x": "?", "clutter/a.bak": "?",
	})
	expect(t, "crs_insert -dry-run jobs clutter", 1, "clutter: this folder has no job files")
	expect(t, "crs_insert -dry-run jobs", 0, "valid: jobs/a\nvalid: jobs/b/c\n")
	expectRefusals(t, 0)
	expect(t, "crs_insert jobs bad", 1, "1 of 3 files refused; nothing was inserted")
	expect(t, "crs_job -stat -json", 0, "[]")
	expectRefusals(t, 3)
	expect(t, "crs_job -c jobs/a", 0, "1: CREATED    jobs/a\n")
	expect(t, "crs_insert -keep-going bad jobs/", 1, "1: QUEUED     jobs/a (already in CRS)\n2: QUEUED     jobs/b/c\n")
	expectRefusals(t, 1)
	expect(t, "\ufeffjobs/a\r\n\r\n | crs_insert - -json", 0, `"result":"existing","id":1`)
	expect(t, "crs_insert -", 1, "names no job files")
	expect(t, "crs_job -insert -wait -timeout 1ms jobs", 1, "timed out")
}

func TestSelectAndChange(t *testing.T) {
	install(t, map[string]string{"j/a": jobFile("a"), "j/b": jobFile("b"), "j/c": jobFile("c")})
	expect(t, "crs_insert j", 0, "3: QUEUED")

	expect(t, "crs_kill -f", 2, "or -all")
	expect(t, "crs_kill -f -", 0, "0 jobs killed")
	expect(t, "crs_kill -f -s , -queue default", 2, "empty value")
	expect(t, "crs_kill -f -name a -name b", 2, "one pattern")
	expect(t, "crs_kill -f 3-1", 2, "backwards")
	expect(t, "crs_job -kill -f -dry-run -all", 2, "-dry-run doesn't go with -kill")
	expect(t, "crs_job -stat -s queud", 2, `did you mean "QUEUED"?`)
	expect(t, "crs_job -stat -queue hihg", 2, `did you mean "high"?`)
	expect(t, "crs_summary", 0, "|     3 | QUEUED |")

	expect(t, "1: QUEUED     default  run 2\n | crs_kill -f -", 0, "1 job killed")
	expect(t, "crs_kill -f 1:", 0, "1 already killed")
	expect(t, "crs_kill -f 2,9", 1, "there is no job 9\n1 job killed")
	expect(t, "crs_job -submit 1", 1, "job 1 is KILLED: reset it first")
	expect(t, "crs_job -reset -s held 3", 0, "0 jobs reset")
	expect(t, "crs_job -reset 1-9", 0, "2 jobs reset; 1 skipped (1 QUEUED)")
	expect(t, "crs_job -destroy -f -name b*", 0, "1 job destroyed")
	expect(t, "crs_job -destroy -f 2", 0, "1 already destroyed")
	expect(t, "crs_job -long 2", 1, "job 2 was removed")

	expect(t, "crs_job -wait 1-2", 1, "0 of 2 jobs DONE; 1 CREATED; 1 destroyed")
	expect(t, "crs_job -wait 50-60", 1, "no job among these ids")
	expect(t, "crs_job -wait -s running", 0, "0 of 0 jobs")
}

func TestQedit(t *testing.T) {
	install(t, map[string]string{})
	expect(t, "crs_qedit", 0, "-2   25.28%\ndefault         0   33.45%\nhigh          1.5   41.27%\n")
	expect(t, "crs_qedit add Slow -3", 0, "slow           -3")
	expect(t, "crs_qedit pause SLOW -json", 0, `"name":"slow","priority":-3,"paused":true`)
	expect(t, "crs_qedit set slow fast", 2, "not a priority")
	expect(t, "crs_qedit remove none", 1, "there is no queue")
}

func TestInsertSaysWhatWillNotRun(t *testing.T) {
	install(t, map[string]string{"a": jobFile("a")})
	expect(t, "crs_qedit pause default", 0, "paused")
	expect(t, "crs_insert a", 0, "queue default is paused; 1 job will wait until crs_qedit resume default")
	expect(t, "crs_kill -f 1", 0, "1 job killed")
	expect(t, "crs_insert a", 0, "(1 KILLED); to run one, use crs_job -retry 1")
}

func TestFailedInsertKeepsTheNamesFromStandardInput(t *testing.T) {
	install(t, map[string]string{"home/crs.db/in the way": ""})
	expect(t, "a\nb c\n | crs_insert -", 1, "database")
	got, err := FailedInserts("home", time.Time{})
	if err != nil || len(got) != 1 || !slices.Equal(got[0].Command, []string{"crs_insert", "a", "b c"}) {
		t.Errorf("recorded %v, %v", got, err)
	}
}
