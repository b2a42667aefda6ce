package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// rowTemplate writes a template whose program gets a row's note as $1, and writes out/RUN.
func (in *installation) rowTemplate(script string, more ...string) string {
	return in.write("row.job", lines("[exec-0]", "exec = /bin/sh", "args = "+in.path(in.write("row.sh", script))+" {{.note}}", "stdout = log/{{.run}}",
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
		in.write("part", table[:strings.Index(table, "\n100 ")])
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
