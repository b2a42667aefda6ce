package e2e

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	_ "github.com/go-sql-driver/mysql"
	"github.com/jmoiron/sqlx"

	"crs/internal/spool"
	"crs/internal/tapesim"
	"crs/internal/tapesim/simtest"
)

// faultyHPSS is hpss with shell code in front of hsi. The code has the command in $3,
// `real "$@"` runs that, `once` succeeds one time, and `die` kills the crs_run that asked.
func (in *installation) faultyHPSS(code string) simtest.Sim {
	sim := simtest.Start(in.T, tapesim.Options{})
	in.write("hsi", lines("#!/bin/sh",
		fmt.Sprintf(`real() { %q "$@"; }`, sim.HSI),
		fmt.Sprintf(`once() { mkdir %q 2>/dev/null; }`, in.path("once")),
		`die() { kill -9 $PPID; exit 64; }`, code, `real "$@"`))
	in.configure(fmt.Sprintf("store.HPSS.hsi = %q", in.path("hsi")))
	return sim
}

// awaitOnly returns when a folder holds just these names.
func (in *installation) awaitOnly(folder string, names ...string) {
	in.Helper()
	in.eventually(fmt.Sprint("only ", names), func() (bool, string) {
		found := strings.Join(in.list(folder), " ")
		return found == strings.Join(names, " "), found
	})
}

func (in *installation) again(id string) {
	in.Helper()
	in.run("crs_job", "-reset", id)
	in.run("crs_job", "-submit", id)
}

func TestOwnOutputAfterADeathInMidExport(t *testing.T) {
	for name, away := range map[string]bool{"with logserver": false, "without": true} {
		t.Run(name, func(t *testing.T) {
			onBothStacks(t, func(in *installation) {
				tape := in.faultyHPSS(`case $3 in mv*) once && { real "$@"; die; };; esac`)
				in.configure("retry.infrastructure = 0")
				in.start()
				if away {
					in.run("crsctl", "stop", "logserver")
				}
				result := tape.Root + "/reco/a"
				file := in.job("dies", `echo $CRS_JOB_ID | tee "$OUTPUT0" >>"$OUTPUT1"`, output(0, "HPSS", "/reco/a"), output(1, "UNIX", in.path("out/b")))
				first := in.insert(file)
				in.await("ERROR", first)
				in.holds(result, first+"\n")

				in.run("crs_job", "-destroy", "-f", first)
				second := in.insert(file)
				in.await("DONE", second)
				in.holds(result, second+"\n")
				in.holds("out/b", second+"\n")
				in.awaitOnly(tape.Root+"/reco", "a")

				// The ledger now knows the second job's file, and no longer the first's.
				in.run("crs_job", "-destroy", "-f", second)
				in.write(result, first+"\n")
				third := in.insert(file)
				in.await("ERROR", third)
				in.shows(in.long(third), "^Error Code 60: output 0: a file that this job did not write")
				in.lacks(in.log(third), "RUNNING$")
				in.write(result, second+"\n")
				in.again(third)
				in.await("DONE", third)
			})
		})
	}
}

func TestTemporaryOfADeadAttemptIsRemoved(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		tape := in.faultyHPSS(`case $3 in *put*) real "$@"; die;; esac`)
		in.configure("retry.infrastructure = 0")
		in.start()
		in.await("ERROR", in.insert(in.job("dies", `echo result >"$OUTPUT0"`, output(0, "HPSS", "/reco/a"))))
		equal(in, "the copy was begun", in.exists(tape.Root+"/reco"), true)
		in.awaitOnly(tape.Root + "/reco")
	})
}

func TestOutageAtExportCostsNoComputing(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		tape := in.faultyHPSS(`test -e ` + in.path("down") + ` && { echo '*** Unable to connect [-50: HPSS_ECONN]'; exit 64; }`)
		in.start()
		id := in.insert(in.job("long", `echo result >"$OUTPUT0"; touch `+in.path("down"), output(0, "HPSS", "/reco/a")))
		in.awaitLine("output 0: .*trying again", func() string { return in.log(id) })
		in.sh("rm down")
		in.await("DONE", id)
		in.shows(in.long(id), "^Tries: 1$")
		in.holds(tape.Root+"/reco/a", "result\n")
	})
}

func TestAlteredCopyGetsNoFinalName(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.write("dccp", lines("#!/bin/sh", `tr r R <"$1" >"$2"`))
		in.configure(fmt.Sprintf("store.DCACHE.dccp = %q", in.path("dccp")), "store.DCACHE.retry_for = '100ms'", "retry.infrastructure = 1", "retry.wait_for_store = '0s'")
		in.start()
		altered := in.insert(in.job("altered", `echo result | tee "$OUTPUT0" >"$OUTPUT1"`, output(0, "LOCAL", "out/a"), output(1, "DCACHE", in.path("out/b"))))
		stated := in.insert(in.job("stated", "true", input(0, "LOCAL", in.write("in/a", "data")), "checksum = adler32:00000001"))
		in.await("ERROR", altered, stated)
		in.shows(in.long(altered), "^Error Code 60: output 1: store DCACHE: the copy has checksum", "^Tries: 2$")
		in.shows(in.long(stated), "^Error Code 40: input 0: it has checksum 0400019b, but the job file states 00000001", "^Tries: 1$")
		equal(in, "files in out", in.list("out"), nil)
	})
}

func TestTransfersStayWithinTheLimit(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		// Each session is slow and leaves a trace, so that any overlap shows.
		tape := in.faultyHPSS(fmt.Sprintf(`mkdir -p %[1]s/$$; ls %[1]s | wc -l >>%[1]s.seen; sleep 0.05; real "$@"; s=$?; rmdir %[1]s/$$; exit $s`, in.path("open")))
		in.configure("store.HPSS.transfers = 2", "farm.slots = 3")
		in.start()
		for i := range 3 {
			name := fmt.Sprint("/reco/", i)
			in.job(fmt.Sprint("jobs/", i), `touch "$OUTPUT0" "$OUTPUT1"`, output(0, "HPSS", name+"a"), output(1, "HPSS", name+"b"))
		}
		in.run("crs_insert", "--wait", "jobs")
		equal(in, "most sessions at one time", in.sh("sort -n open.seen | tail -1"), "2")
		equal(in, "tapesim saw at most 2", tape.Stats().PeakConnections <= 2, true)
		equal(in, "outputs", len(in.list(tape.Root+"/reco")), 6)
	})
}

// dumpMySQL returns every row of the production stack's database as text.
func (in *installation) dumpMySQL() string {
	in.Helper()
	dsn, err := strconv.Unquote(strings.TrimPrefix(grep(in.read("crs/crs.toml"), "^database.dsn")[0], "database.dsn = "))
	in.must(err)
	db, err := sqlx.Open("mysql", dsn)
	in.must(err)
	defer db.Close()
	var tables []string
	in.must(db.Select(&tables, "SHOW TABLES"))
	var dump strings.Builder
	for _, table := range tables {
		rows, err := db.Queryx("SELECT * FROM `" + table + "`")
		in.must(err)
		for rows.Next() {
			row, err := rows.SliceScan()
			in.must(err)
			fmt.Fprintf(&dump, "%s %s\n", table, row)
		}
		in.must(rows.Err())
	}
	in.shows(dump.String(), "^open_attempts ")
	return dump.String()
}

func TestTokenShowsOnlyInTheSpec(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.start()
		gate := in.gate("end")
		id := in.insert(in.job("waits", "env; "+gate.wait+`; touch "$OUTPUT0"`, output(0, "LOCAL", "out/a")))
		in.await("RUNNING", id)
		spec, err := spool.ReadSpec(filepath.Join(in.home, "spool", id+".1"))
		in.must(err)
		token := spec.Logserver.Token
		equal(in, "there is a token", len(token) > 20, true)

		in.lacks(in.run("ps", "-ww", "-eo", "args"), token)
		if in.stack == production {
			in.lacks(in.run("condor_q", "-long", "-constraint", in.ourJobs()), token)
			in.lacks(in.dumpMySQL(), token)
		}
		in.write("token", token)
		// The embedded database, the logs and the farm's files are all in the home.
		holders := func() string { return in.sh("grep -rlFf token -D skip crs | xargs -rn1 basename | sort -u") }
		equal(in, "files with the token", holders(), spool.SpecFile)
		gate.open()
		in.await("DONE", id)
		in.awaitEmptyFarm()
		equal(in, "files with the token in the end", holders(), "")
		in.lacks(in.run("crs_job", "-long", "--json", id), token)
	})
}
