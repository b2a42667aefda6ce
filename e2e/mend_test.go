package e2e

import (
	"os"
	"testing"
)

func TestErrorsAreGroupedAndRetried(t *testing.T) {
	on(t, func(in *installation) {
		in.start()
		script := "test -e '" + in.path("mended") + "' || exit "
		for _, file := range []string{in.job("a", script+"3"), in.job("b", script+"4"), in.job("c", script+"4"), in.job("d", "true")} {
			in.insert(file)
		}
		in.await("ERROR", "1", "2", "3")
		in.await("DONE", "4")
		in.shows(in.run("crs_job", "-errors"), "^3 jobs failed$", "^ +2 +2 +50 +exec-0 exited with status 4$", "^ +1 +1 +50 +exec-0 exited with status 3$")
		type group struct{ Count, Example int }
		found := decode[struct{ Causes, Machines []group }](in, in.run("crs_job", "-errors", "-name", "?", "2-4", "--json"))
		equal(in, "causes and machines", append(found.Causes, found.Machines...), []group{{2, 2}, {2, 2}})

		in.shows(in.fails("crs_job", "-retry", "-all", "-memory", "lots").stderr, "-memory must")
		in.shows(in.fails("crs_job", "-retry", "-all", "-to-queue", "hihg").stderr, `no queue "hihg"`)
		in.shows(in.fails("crs_job", "-change", "-all").stderr, "say what to change")
		in.shows(in.fails("crs_job", "-change", "4", "-cpus", "2").stderr, "job 4 is DONE")
		in.write("mended", "")
		in.shows(in.run("crs_job", "-retry", "-all", "-to-queue", "High", "-time-limit", "2h"), `^3 jobs retried; 1 skipped \(1 DONE\)$`)
		in.finish()
		in.shows(in.run("crs_job", "-long", "1", "--json"), `"queue":"high".*"time_limit":7200000000000`)
		in.shows(in.run("crs_job", "-long", "1", "-verbose"), "^Resources: .*time limit 2h0m0s$")
		in.shows(in.run("crs_insert", "a"), "^1: DONE .*already in CRS")
		in.shows(in.run("crsctl", "check"), `^All agrees\.$`)
	}, embedded)
}

func TestSubmitdTakesUpAChange(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.start()
		in.run("crs_qedit", "pause", "low")
		waiting := map[string]string{ids(in.run("crs_insert", "-queue", "low", in.job("moved", "true")))[0]: "paused"}
		if in.stack == production {
			waiting[in.insert(in.job("shrunk", "true", "[main]", "cpus = 4000", "memory = 900TB"))] = "machine"
		}
		for id, why := range waiting {
			in.awaitLine(why, func() string { return in.run("crs_job", "-why", id) })
		}
		in.run("crs_job", "-change", "-all", "-to-queue", "default", "-cpus", "1", "-memory", "32MB")
		in.finish()
	})
}

func TestAccept(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.env = append(in.env, "SUDO_USER=admin", "CRS_USER=shift")
		in.start()
		const script = `echo good > "$OUTPUT0"; exit 1`
		good := in.insert(in.job("good", script, output(0, "UNIX", in.path("out/good")), "[main]", "on_complete = touch '"+in.path("completed")+"'"))
		altered := in.insert(in.job("altered", script, output(0, "UNIX", in.path("out/altered"))))
		unsent := in.insert(in.job("unsent", script, output(0, "NFS", in.path("out/unsent")), "[main]", "auto_remove = true"))
		in.await("ERROR", good, altered, unsent)
		in.write("out/altered", "evil\n")

		r := in.fails("crs_job", "-accept", "-s", "ERROR")
		in.shows(r.stdout, "^1 job accepted")
		in.shows(r.stderr, "job 2 stays ERROR: output 0 .* has adler32 .* the ledger says", "job 3 stays ERROR: output 0 is not at NFS")
		in.shows(in.long(good), "^Status: DONE", "^Accepted by shift ", "^Output 0: UNIX DONE")
		in.shows(in.run("crs_job", "-long", good, "--json"), `"accepted":\{"by":"shift"`)
		in.awaitFile("completed")

		in.write("out/unsent", "copied by a person\n")
		in.run("crs_job", "-accept", good, unsent)
		in.shows(in.fails("crs_job", "-stat", unsent).stderr, "removed from CRS when it was DONE")
		in.run("crsctl", "check", "--checksums")
		in.stop()
		in.must(os.Remove(in.path("out/unsent")))
		in.shows(in.run("crsctl", "check", "--outputs"), "^note .*out/unsent: job 3 wrote it and has left CRS", "^All agrees")
		in.must(os.Remove(in.path("out/good")))
		in.shows(in.fails("crsctl", "check", "--outputs", "--repair").stdout, "out/good: job 1 wrote it, but it is not there", "^Not all agrees")
	})
}

func TestAcceptAdoptsNobodyElsesFile(t *testing.T) {
	on(t, func(in *installation) {
		in.start()
		script := `echo ours > "$OUTPUT0"; test -e '` + in.path("mended") + "'"
		in.write("out/foreign", "theirs\n")
		foreign := in.insert(in.job("foreign", script, output(0, "NFS", in.path("out/foreign"))))
		idle := in.insert(in.job("idle", script, input(0, "NFS", in.path("absent")), output(0, "NFS", in.path("out/idle"))))
		files := []string{in.job("unproven", script, output(0, "NFS", in.path("out/unproven"))), in.job("own", script, output(0, "UNIX", in.path("out/own")))}
		unproven, own := in.insert(files[0]), in.insert(files[1])
		in.await("ERROR", foreign, idle, unproven, own)
		in.write("out/idle", "theirs\n")
		in.write("out/unproven", "theirs\n")
		in.shows(in.fails("crs_job", "-accept", foreign, idle).stderr, "job 1 stays ERROR: .*somebody else's file", "job 2 stays ERROR: no attempt")

		in.run("crs_job", "-accept", unproven, own)
		in.run("crs_job", "-destroy", "-f", unproven, own)
		in.write("mended", "")
		in.await("ERROR", in.insert(files[0]))
		in.await("DONE", in.insert(files[1]))
		equal(in, "the accepted file", in.read("out/unproven"), "theirs\n")
	}, embedded)
}

func TestAcceptWaitsForTheFarm(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.start()
		id := in.insert(in.job("slow", in.gate("slow").wait))
		in.await("RUNNING", id)
		in.run("crsctl", "check")
		in.stop()
		in.run("crs_kill", "-f", id)
		in.shows(in.fails("crs_job", "-accept", id).stderr, "still in the farm")
		in.shows(in.run("crsctl", "check", "--repair"), "^note .*attempt 1.1", `^All agrees\.$`)
		in.start()
		in.awaitEmptyFarm()
		in.run("crs_job", "-accept", id)
	})
}
