package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// rowTemplate writes row.job, a template whose program gets a row's note as $1, and writes out/RUN.
func (in *installation) rowTemplate(script string, more ...string) {
	in.write("row.job", lines("[exec-0]", "exec = /bin/sh", "args = "+in.path(in.write("row.sh", script))+" {{.note}}", "stdout = log/{{.run}}",
		"[output-0]", "type = LOCAL", "path = out", "file = {{.run}}")+lines(more...))
}

const writeNote = `printf %s "$1" > "$OUTPUT0"`

func TestProductionFromCreateToRemove(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		const note = "it's $HOME\n[main]\n# \"x\""
		in.rowTemplate(writeNote, "[main]", "auto_remove = true")
		in.write("runs.csv", lines("run,note,status", `a,"`+strings.ReplaceAll(note, `"`, `""`)+`",go`, "b,=1+1,hold", "c,old,done"))
		create := []string{"create", "reco", "row.job", "runs.csv"}
		in.shows(in.run("crs_prod", append(create, "--dry-run")...), "^a: QUEUED", "output LOCAL .*/out/b$", "^c: RECORDED")
		equal(in, "jobs", in.summary(), counts{})

		in.start()
		in.run("crs_prod", append(create, "--test", "1", "--base", "try")...)
		in.run("crs_prod", "wait", "reco.test")
		equal(in, "the test's output", in.read("try"+in.path("out/a")), note)
		equal(in, "real files", in.exists("out") || in.exists("log"), false)
		in.run("crs_prod", "remove", "-f", "reco.test")

		in.shows(in.run("crs_prod", create...), "1 queued; 1 on hold; 1 recorded")
		in.shows(in.fails("crs_prod", "wait", "reco").stdout, "1 DONE, 1 ONHOLD, 1 RECORDED")
		equal(in, "the output", in.read("out/a"), note)
		in.shows(in.run("crs_prod", create...), "3 already there")
		in.shows(in.run("crs_prod", "status", "reco"), "2 of 3 rows done", "has not verified")
		in.shows(in.run("crs_prod", "status", "reco", "--csv"), `^b,'=1\+1,hold,ONHOLD,`)

		in.run("crs_job", "-destroy", "-f", "-s", "ONHOLD")
		in.shows(in.run("crs_prod", "status", "reco", "-s", "destroyed"), "^b +DESTROYED")
		in.shows(in.run("crs_prod", "go", "reco"), "1 row queued")

		in.write("newer.csv", lines("note,run", "new,a", "more,d"))
		in.shows(in.run("crs_prod", "add", "reco", "newer.csv"), "1 queued; 1 changed but not redone")
		in.run("crs_prod", "wait", "reco")
		equal(in, "the output", in.read("out/a"), note)
		in.shows(in.run("crs_prod", "add", "reco", "newer.csv", "--redo"), "1 already there; 1 redone")
		in.shows(in.run("crs_prod", "wait", "reco"), "3 DONE, 1 RECORDED")
		equal(in, "outputs", []string{in.read("out/a"), in.read("out/b"), in.read("out/d")}, []string{"new", "=1+1", "more"})
		in.shows(in.run("crs_prod", "add", "reco", "newer.csv", "--redo"), "2 already there$")

		in.fails("crs_prod", "remove", "reco")
		in.run("crs_prod", "remove", "-f", "reco")
		equal(in, "productions", in.run("crs_prod", "status", "--json"), "[]\n")
		in.run("crsctl", "check")
	})
}

func TestProductionWithFaultsIsCorrected(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.rowTemplate("exit 3")
		in.write("runs", lines("a one", "b two", "a again", "c/d three"))
		create := []string{"create", "reco", "row.job", "runs", "--columns"}
		in.shows(in.fails("crs_prod", append(create, "run,notes")...).stderr, `row.job:3: .*did you mean "notes"`)
		in.shows(in.fails("crs_prod", append(create, "run,note")...).stderr, "^runs:3: .*also on line 1", "^runs:4: .*row.job:8: ", "nothing was made")
		equal(in, "productions", in.run("crs_prod", "status", "--json"), "[]\n")
		in.shows(in.fails("crs_prod", append(create, "run,note", "--keep-going", "--limit", "1")...).stdout, "2 queued; 2 refused")
		in.shows(in.fails("crs_prod", "create", "twin", "row.job", "runs", "--columns", "run,note").stderr, "^runs:1: .*also written by job 1")
		in.shows(in.run("crs_prod", "hold", "reco", "b"), "1 row put on hold")

		in.start()
		in.fails("crs_prod", "wait", "reco")
		in.shows(in.run("crs_prod", "status", "reco"), "^Failed +1 row, such as a: ", "^Limit +1$")

		in.write("clash.job", strings.Replace(in.read("row.job"), "file = {{.run}}", "file = same", 1))
		in.shows(in.fails("crs_prod", "set", "reco", "--template", "clash.job").stderr, `row "b": .*also an output of row "a"`)
		in.write("mended.job", strings.Replace(in.read("row.job"), in.path("row.sh"), in.path(in.write("mended.sh", writeNote)), 1))
		in.shows(in.run("crs_prod", "set", "reco", "--template", "mended.job"), "2 rows given")
		in.run("crs_prod", "go", "reco")
		in.run("crs_prod", "wait", "reco")
		equal(in, "outputs", []string{in.read("out/a"), in.read("out/b")}, []string{"one", "two"})
	})
}

func TestProductionOfSeveralPages(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.rowTemplate("true", "[input-0]", "type = LOCAL", "path = out", "file = {{.note}}")
		table := "run note\n0 1199\n"
		for i := 1; i < 1200; i++ {
			table += fmt.Sprintln(i, "raw")
		}
		part, _, _ := strings.Cut(table, "\n100 ")
		in.write("part", part)
		in.write("whole", table)
		in.write("loop", strings.Replace(table, "1199 raw", "1199 0", 1))
		in.shows(in.fails("crs_prod", "create", "reco", "row.job", "loop").stderr, "^loop:2: .*wait for itself.*line 1201", "nothing was made")
		in.shows(in.run("crs_prod", "create", "reco", "row.job", "whole"), "1200 queued")
		in.shows(in.run("crs_prod", "add", "reco", "part"), "100 already there")
		equal(in, "jobs", in.summary(), counts{"QUEUED": 1200})
		in.shows(in.run("crs_prod", "hold", "reco"), "1200 rows")
		in.shows(in.run("crs_prod", "go", "reco", "--table", "part"), "100 rows")
		equal(in, "jobs", in.summary(), counts{"QUEUED": 100, "ONHOLD": 1100})
		in.run("crs_prod", "remove", "-f", "reco")
		equal(in, "jobs", in.summary(), counts{})
	})
}

func TestPausedProductionOfAColleague(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.configure(fmt.Sprintf("mail.sendmail = [%q]", in.mailbox("mail.events = ['stalled']", "retry.pause_production_after = 2")))
		in.rowTemplate("test -e " + in.path("mended") + " && " + writeNote)
		alice, bob := in.as("alice"), in.as("bob")
		alice.run("crs_prod", "create", "reco", "row.job", in.write("runs", lines("run note", "a 1", "b 2", "c 3")), "-limit", "1")
		in.start()
		in.awaitLine("its production has paused itself until crs_prod go reco: .* failed in a row", in.mailTo("alice@example.org"))

		for _, change := range [][]string{{"remove", "-f", "reco"}, {"set", "reco", "-template", "row.job"}, {"set", "reco", "-limit", "9"}} {
			in.shows(bob.fails("crs_prod", change...).stderr, `3 jobs of others \(alice 3\), and you are bob; add -everyone`)
		}
		in.shows(bob.try("crs_prod", "go", "reco").stderr, "reco stays paused: .*-everyone")
		in.shows(in.run("crs_prod", "status", "reco"), "^Paused ", "^Limit +1$", "0 of 3 rows")

		in.write("mended", "")
		bob.run("crs_prod", "go", "reco", "-everyone")
		in.run("crs_prod", "wait", "reco")
		in.shows(bob.run("crs_prod", "remove", "-f", "reco", "-everyone"), "removed, with 3 rows")
	})
}

func TestSecondStageThatIsStuckOrStale(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.rowTemplate(writeNote)
		in.write("runs", lines("run note", "a 1", "b 2"))
		nano := in.job("nano.job", `cat "$INPUT0" >"$OUTPUT0"`, input(0, "LOCAL", in.path("out/{{.run}}")), output(0, "LOCAL", in.path("{{.run}}.nano")))
		in.run("crs_prod", "create", "reco", "row.job", "runs", "-hold")
		in.run("crs_prod", "create", "nano", nano, "runs")
		in.run("crs_prod", "go", "reco", "a")
		in.start()
		r := in.fails("crs_prod", "wait", "nano", "-timeout", "1m")
		in.shows(r.stdout+r.stderr, "1 QUEUED, 1 DONE", "none can go on; crs_job -why -production nano")
		in.shows(in.run("crs_prod", "status", "nano"), "^Time left +unknown$", "^Waiting +1 row, .*crs_job -why -production nano")
		in.run("crs_prod", "go", "reco")
		in.run("crs_prod", "wait", "nano")

		in.write("row.sh", `printf new >"$OUTPUT0"`)
		in.run("crs_prod", "redo", "-f", "reco", "b")
		equal(in, "stale rows", len(grep(in.run("crs_prod", "status", "nano", "-stale"), " DONE ")), 1)
		in.run("crs_prod", "redo", "-f", "nano", "-stale")
		in.run("crs_prod", "wait", "nano")
		equal(in, "the output", in.read("b.nano"), "new")
		in.shows(in.run("crs_prod", "status", "nano", "-rows"), `^a +DONE +3 +1 `)
		in.lacks(in.run("crs_prod", "status", "nano"), "^Stale")
	})
}

func TestWaitForARowThatNoMachineMayRun(t *testing.T) {
	on(t, func(in *installation) {
		in.rowTemplate(writeNote, "[main]", "host = absent")
		in.run("crs_prod", "create", "reco", "row.job", in.write("runs", lines("run note", "a 1")))
		in.start()
		in.shows(in.fails("crs_prod", "wait", "reco", "-timeout", "1m").stderr, "none can go on")
	}, embedded)
}
