package e2e

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestOrdersLookHaltAndRestart(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.start()
		end, stdout := in.gate("end"), "stdout = "+in.path("stdout")
		in.write("in/raw", "raw\n")
		id := in.insert(in.write("long", lines(
			in.program(0, lines(`echo first >> "$OUTPUT0"`, `echo first >> "$OUTPUT1"`, `ln -s "$INPUT0" link`)),
			in.program(1, lines(`echo "restart=$CRS_RESTART"`, `cat link >> "$OUTPUT0"`, "touch "+in.path("begun"), end.wait)), stdout, "gzip_output = false",
			input(0, "NFS", in.path("in/raw")), output(0, "NFS", in.path("out/dst")), output(1, "UNIX", in.path("out/hist")))))
		in.awaitFile("begun")
		in.await("RUNNING", id)

		in.run("crsctl", "logserver", "stop")
		in.shows(in.fails("crs_job", "-halt", id).stderr, "stays RUNNING: logserver is down")
		in.run("crsctl", "logserver", "start")

		look := strings.TrimSpace(in.run("crs_job", "-look", id))
		in.holds(filepath.Join(look, "outputs/dst"), "first\nraw\n")
		in.holds(filepath.Join(look, "stdout/stdout"), "restart=\n")

		in.run("crs_job", "-halt", id)
		equal(in, "state", in.state(id), "HALTED")
		equal(in, "exported", in.exists("out/dst"), false)
		saved := filepath.Join(filepath.Dir(look), "halted.tar")
		equal(in, "saved", in.sh("tar tf "+saved+" 2>&1"), "./\ndst\nlink")
		in.shows(in.fails("crs_job", "-look", id).stderr, "is HALTED")
		in.shows(in.fails("crs_job", "-archive", id).stderr, "is HALTED: .*use crs_job -restart "+id+", and -archive once it runs")

		end.open()
		in.run("crs_job", "-restart", id)
		in.await("DONE", id)
		in.holds("out/dst", "first\nraw\nraw\n")
		in.holds("out/hist", "first\n")
		in.holds("stdout", "restart=\nrestart=1\n")
		equal(in, "still saved", in.exists(saved), false)
		if in.stack == production {
			return
		}

		lost := in.insert(in.job("lost", in.gate("never").wait))
		in.await("RUNNING", lost)
		in.run("crs_job", "-halt", lost)
		in.sh("rm crs/logs/jobs/*/*/*.saved/halted.tar")
		in.run("crs_job", "-restart", lost)
		in.await("ERROR", lost)
		in.shows(in.long(lost), "could not be restored: it has been deleted")
	})
}

func TestOrdersArchiveWinsOverAKill(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.start()
		end := in.gate("end")
		in.write("trap", "trap 'echo late > "+in.path("out/dst.partial")+"' TERM")
		id := in.insert(in.job("long", lines(`echo half > "$OUTPUT0"`, `echo half > "$OUTPUT1"`,
			". "+in.path("trap"), "touch "+in.path("begun"), end.wait),
			output(0, "NFS", in.path("out/dst")), output(1, "UNIX", in.path("out/hist")), output(2, "NFS", in.path("out/unwritten"))))
		in.awaitFile("begun")
		in.await("RUNNING", id)

		in.write("out/dst.partial", "foreign")
		in.shows(in.fails("crs_job", "-archive", id).stderr, "stays RUNNING: .*did not write")
		in.holds("out/dst.partial", "foreign")
		in.sh("rm out/dst.partial")

		// An archive that fails once the program has been stopped starts it again.
		in.sh("rm begun")
		in.write("trap", "trap '' TERM") // so that the next one takes long enough for a kill to strike
		in.shows(in.fails("crs_job", "-archive", id).stderr, "stays RUNNING: .*starts again")
		in.awaitFile("begun")
		equal(in, "files", in.list("out"), []string{"dst.partial", "hist"})
		in.holds("out/dst.partial", "late\n")
		in.sh("rm out/dst.partial")

		in.shows(in.fails("crs_job", "-archive", id, "-timeout", "1ms").stderr, "the order stands")
		in.run("crs_job", "-kill", "-f", id)
		in.eventually("ARCHIVED", func() (bool, string) { return in.state(id) == "ARCHIVED", in.state(id) })
		equal(in, "files", in.list("out"), []string{"dst.partial", "hist.partial"})
		in.holds("out/dst.partial", "half\n")

		if in.stack != production { // a reset discards a halt, and the ledger lets the job replace its own partials
			in.write("trap", "")
			for _, order := range []string{"-halt", "-archive"} {
				in.sh("rm begun")
				in.run("crs_job", "-reset", id)
				in.lacks(in.run("crs_job", "-long", "-verbose", id), "^Working directory")
				in.run("crs_job", "-submit", id)
				in.awaitFile("begun")
				in.await("RUNNING", id)
				in.run("crs_job", order, id)
			}
			in.lacks(in.log(id), "restored")
			in.run("crsctl", "check")
		}
	})
}

func TestOrdersKeepAFailureAndRunItByHand(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.configure("logs.keep_failed_size = '1MB'")
		in.start()
		in.write("in/raw", "raw\n")
		keep := lines("[main]", "keep_failed = true")
		id := in.insert(in.job("fails", lines(`echo "$WORD" | cat - "$INPUT0" > clue`, `test -n "$BY_HAND"`, `cp clue "$ACTUAL_OUTPUT0"`),
			`env = WORD="it's \$(text)"`, input(0, "NFS", in.path("in/raw")), output(0, "UNIX", in.path("out/dst")), keep))
		large := in.insert(in.job("large", "head -c 2000000 /dev/zero > core; false", keep))
		in.await("ERROR", id, large)
		in.shows(in.log(large), "was not kept: .*limit is 1024 KiB")
		kept := strings.Join(grep(in.run("crs_job", "-long", "-verbose", id, large), "^Working directory: "), "")
		equal(in, "kept", in.sh("tar xOf "+strings.TrimPrefix(kept, "Working directory: ")+" clue"), "it's $(text)\nraw")

		equal(in, "script", in.run("crs_job", "-setup", id, "by 'hand"), in.path("by 'hand/run.sh")+"\n")
		in.sh(`BY_HAND=1 "./by 'hand/run.sh"`)
		in.holds("by 'hand/work/dst", "it's $(text)\nraw\n")
		equal(in, "real output", in.exists("out/dst"), false)
		in.shows(in.fails("crs_job", "-setup", id, "by 'hand").stderr, "is not empty")
	})
}
