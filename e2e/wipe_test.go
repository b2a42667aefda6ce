package e2e

import (
	"os"
	"strings"
	"testing"
	"time"
)

// wipeable makes a production "p" whose rows each write out/ROW and logs/ROW, and add a line to runs/ROW.
// A row waits for as long as there is a file slow/ROW.
func (in *installation) wipeable(rows ...string) {
	in.Helper()
	in.write("runs/.keep", "")
	in.write("row.sh", lines("#!/bin/sh", "cd '"+in.dir+"'", `echo run >> "runs/$1"`, `echo "log of $1"`,
		`while [ -e "slow/$1" ]; do sleep 0.1; done`, `cd "$OLDPWD" && echo "made $1" > "$OUTPUT0"`))
	in.write("p.job", lines("[main]", "[exec-0]", "exec = "+in.path("row.sh"), "args = {{.run}}",
		"stdout = "+in.path("logs")+"/{{.run}}", "[output-0]", "type = LOCAL", "path = "+in.path("out"), "file = {{.run}}"))
	in.run("crs_prod", "create", "p", "p.job", in.write("rows.csv", "run\n"+lines(rows...)))
}

func (in *installation) runsOf(row string) int { return strings.Count(in.read("runs/"+row), "\n") }

func TestDeletingRows(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.start()
		in.wipeable("a", "b", "c", "d")
		in.finish()

		asked := in.fails("crs_prod", "wipe", "p")
		in.shows(asked.stdout, `^a: LOCAL .*/out/a \(7 B\)`, `^To delete: 8 files .* of 4 rows`)
		in.shows(asked.stderr, "needs -f")
		in.run("crs_prod", "wipe", "p", "-f", "--dry-run")
		in.run("crs_prod", "wipe", "p", "-f", "--table", in.write("none.csv", "run\n"))
		equal(in, "outputs", in.list("out"), []string{"a", "b", "c", "d"})
		equal(in, "state", in.state("1"), "DONE")

		in.run("crs_prod", "wipe", "p", "a", "-f")
		in.run("crs_prod", "insp", "p", "b", "-f")
		in.shows(in.run("crs_prod", "wipe", "p", "a", "-f"), "^0 files deleted; 1 row on hold")
		equal(in, "outputs", in.list("out"), []string{"c", "d"})
		equal(in, "logs", in.list("logs"), []string{"b", "c", "d"})
		equal(in, "states", in.state("1")+" "+in.state("2"), "ONHOLD ONHOLD")

		// A file that is not the row's any more stays, even at the same size, and so does its row.
		in.write("out/a", "made a\n")
		in.write("out/c", "MADE C\n")
		kill := in.write("kill.csv", "run\na\nc\nd\n")
		refused := in.fails("crs_prod", "redo", "p", "-f", "--table", kill)
		equal(in, "exit status", refused.status, 1)
		in.shows(refused.stderr, `row "a": kept .*/out/a: the ledger does not record it`, `row "c": kept .*/out/c: it has changed`)
		in.holds("out/a", "made a\n")
		in.holds("out/c", "MADE C\n")
		equal(in, "states", in.state("1")+" "+in.state("3"), "ONHOLD ONHOLD")
		in.await("DONE", "4")
		in.shows(in.history("4"), "DONE ONHOLD QUEUED")

		// The table stays in place, as for cron: only its unfinished rows are tried again.
		in.must(os.Remove(in.path("out/a")))
		in.must(os.Remove(in.path("out/c")))
		in.shows(in.run("crs_prod", "redo", "p", "-f", "--table", kill), "^1 row already done", "2 rows queued again")
		in.await("DONE", "1", "3")
		in.shows(in.run("crs_prod", "redo", "p", "-f", "--table", kill), "^3 rows already done")
		equal(in, "runs", []int{in.runsOf("a"), in.runsOf("b"), in.runsOf("c"), in.runsOf("d")}, []int{2, 1, 2, 2})
		in.holds("out/c", "made c\n")
		in.must(os.Chtimes(in.path(kill), time.Time{}, time.Unix(1e9, 0)))
		in.shows(in.run("crs_prod", "redo", "p", "--dry-run", "--table", kill), "^To delete: 3 files")
		in.awaitEmptyFarm()
		in.run("crsctl", "check", "--outputs")
	})
}

func TestWipeStopsARunningRow(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.start()
		in.write("slow/a", "")
		in.wipeable("a")
		in.awaitFile("runs/a")
		in.shows(in.run("crs_prod", "wipe", "p", "-f"), "^To stop first: 1 row", "^1 file deleted; 1 row on hold")
		equal(in, "state", in.state("1"), "ONHOLD")
		equal(in, "files", len(in.list("logs"))+len(in.list("out")), 0)
	})
}

// The ledger outlives a job, and so does its row.
func TestRedoOfARowWhoseJobHasGone(t *testing.T) {
	on(t, func(in *installation) {
		in.start()
		in.wipeable("a")
		in.finish()
		in.run("crs_job", "-destroy", "-f", "1")
		in.shows(in.run("crs_prod", "redo", "p", "-f"), "^To delete: 1 file", "^1 file deleted; 1 row queued again")
		in.finish()
		equal(in, "runs", in.runsOf("a"), 2)
	}, embedded)
}

func TestDeletingRecordedRows(t *testing.T) {
	on(t, func(in *installation) {
		in.start()
		in.wipeable("a")
		in.run("crs_prod", "add", "p", in.write("old.csv", lines("run,status", "7,done", "8,done", "9,done")))
		in.write("out/8", "from before\n")
		in.shows(in.run("crs_prod", "wipe", "p", "-f", "--table", in.write("kill", "")), "0 rows on hold")
		in.shows(in.fails("crs_prod", "wipe", "p", "-f", "--table", "").stderr, "-table has an empty value")
		in.shows(in.fails("crs_prod", "wipe", "p", "-f", "--table", in.write("kill", "9,x\n")).stderr, `has no column "run"`)
		in.shows(in.run("crs_prod", "wipe", "p", "-f", "--table", in.write("kill", "9\r\n")), "1 row on hold")
		in.shows(in.fails("crs_prod", "redo", "p", "7", "8", "-f").stderr, `row "8": kept .*/out/8: the ledger does not record it`)
		in.run("crs_prod", "wait", "p", "a", "7")
		in.holds("out/7", "made 7\n")
		in.holds("out/8", "from before\n")
		in.shows(in.run("crs_prod", "status", "p", "--rows"), "^8 +ONHOLD", "^9 +ONHOLD")
	}, embedded)
}

func TestWipeKeepsSharedFiles(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.start()
		in.wipeable("a")
		in.finish()
		in.write("q.job", strings.Replace(in.read("p.job"), "stdout =", "stdout = "+in.path("logs/all")+"\nstderr =", 1))
		in.run("crs_prod", "create", "q", "q.job", in.write("more.csv", lines("run", "a", "b")))
		in.finish()
		in.shows(in.run("crs_prod", "wipe", "q", "b", "-f"), "^To delete: 2 files", "has changed .* will be kept")
		equal(in, "logs", in.list("logs"), []string{"a", "all"})

		in.shows(in.fails("crs_prod", "insp", "q", "a", "-f").stderr, "kept .*/out/a: .* in p, which is DONE")
		in.run("crs_job", "-destroy", "-f", "1")
		in.shows(in.fails("crs_prod", "insp", "q", "a", "-f").stderr, "kept .*/out/a: .* in p, which is DONE")
		in.holds("out/a", "made a\n")
	})
}

func TestAddRedo(t *testing.T) {
	on(t, func(in *installation) {
		in.start()
		in.wipeable("z")
		in.write("q.job", strings.Replace(in.read("p.job"), "args = {{.run}}", "args = {{.run}} {{.v}}", 1))
		alice, bob := in.as("alice"), in.as("bob")
		alice.run("crs_prod", "create", "q", "q.job", in.write("q.csv", lines("run,v,status", "a,1,go", "b,1,done")))
		in.finish()
		add := []string{"add", "q", in.write("q.csv", lines("run,v,status", "a,2,hold", "b,2,done")), "--redo"}
		in.shows(bob.run("crs_prod", add...), "1 changed but not redone; 1 redone")
		in.finish()
		equal(in, "runs", []int{in.runsOf("a"), in.runsOf("b")}, []int{1, 1})

		in.write("q.csv", lines("run,v,status", "a,2,hold", "b,2,done", "c,2,nonsense"))
		in.shows(bob.fails("crs_prod", append(add, "--everyone", "--dry-run")...).stderr, `to delete.* a: LOCAL .*/out/a \(7 B\)`)
		in.holds("out/a", "made a\n")
		redone := bob.fails("crs_prod", append(add, "--everyone", "--keep-going")...)
		in.shows(redone.stderr, `to delete.* a: LOCAL .*/out/a`)
		in.shows(redone.stdout, "1 redone")
		in.run("crs_prod", "wait", "q")
		equal(in, "runs", in.runsOf("a"), 2)
		in.shows(in.run("crs_job", "-stat", "-owner", "alice"), "DONE .*q:a")
		in.shows(in.fails("crs_prod", "wipe", "q", "-f", "--table", in.write("kill", lines("v", "a"))).stderr, `has no column "run"`)
	}, embedded)
}
