package e2e

import (
	"regexp"
	"strings"
	"testing"
)

// The pipelines are of the kind that operators' scripts run.
func TestOutputKeepsItsShape(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.start()
		failed := in.insert(in.job("run7", "true", "stdout = logs/run7.log", in.program(1, "exit 134"), "stdout = logs/after.log",
			input(0, "LOCAL", in.write("raw/run7.daq", "events")), output(0, "NFS", "reco/run7.root")))
		in.await("ERROR", failed)
		misleading := in.create(in.job("misleading", "true", "[main]", "name = DONE or ERROR, Status: Machine Tries: 9", "queue = high"))

		equal(in, "crs_job -stat", in.run("crs_job", "-stat", failed), failed+": ERROR      default  run7\n")
		equal(in, "ids of ERROR jobs", in.sh("crs_job -stat | grep ERROR | awk '{print $1}' | sed 's/.$//'"), failed)
		in.lacks(in.run("crs_job", "-stat"), "DONE")

		equal(in, "crs_summary", in.run("crs_summary"), lines(
			"+-------+---------+",
			"| Count | Status  |",
			"+-------+---------+",
			"|     1 | CREATED |",
			"|     1 | ERROR   |",
			"+-------+---------+"))

		long := regexp.MustCompile(`[A-Z][a-z]{2} \d\d \d{4} \d\d:\d\d:\d\d`).ReplaceAllString(in.long(failed), "TIME")
		equal(in, "crs_job -long", strings.ReplaceAll(long, in.dir, ""), lines(
			"Job "+failed+": run7 in queue default",
			"Status: ERROR (TIME)  Created: TIME",
			"Machine: "+in.sh("uname -n"),
			"Tries: 1",
			"Error Code 50: exec-1 exited with status 134",
			"Stdout: /logs/run7.log",
			"Stdout: /logs/after.log",
			"Input 0: LOCAL DONE '/raw/run7.daq'",
			"Output 0: NFS NULL '/reco/run7.root'"))
		equal(in, "crs_job -print", in.run("crs_job", "-print", "-s", "ERROR"), in.long(failed))
		equal(in, "the input's path", in.sh(`crs_job -long `+failed+` | grep run7.daq | cut -d"'" -f2`), in.path("raw/run7.daq"))
		in.shows(in.long(misleading), "Status:", "Machine", "Tries:")
		in.lacks(in.run("crs_job", "-long")+in.run("crsctl", "status")+in.run("crs_qedit"), "\x1b")
	})
}

func TestJSON(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		type item struct {
			ID                  int
			Name, State, Result string
			ErrorCode           int `json:"error_code"`
		}
		items := func(name string, args ...string) []item {
			in.Helper()
			return decode[[]item](in, in.try(name, append(args, "--json")...).stdout)
		}
		in.start()
		equal(in, "no jobs", items("crs_job", "-stat"), []item{})
		equal(in, "crs_insert", items("crs_insert", "--keep-going", in.job("a", "echo said; exit 1"), in.faultyJob("b")),
			[]item{{ID: 1, Name: "a", State: "QUEUED", Result: "created"}, {Result: "refused"}})

		type tally struct{ States counts }
		equal(in, "-wait", decode[tally](in, in.fails("crs_job", "-wait", "--json").stdout), tally{counts{"ERROR": 1}})
		equal(in, "crs_summary", decode[counts](in, in.run("crs_summary", "--json")), counts{"ERROR": 1})
		failed := []item{{ID: 1, Name: "a", State: "ERROR", ErrorCode: 50}}
		equal(in, "-stat", items("crs_job", "-stat"), failed)
		equal(in, "-long", items("crs_job", "-long"), failed)
		equal(in, "-log", lines(decode[[]string](in, in.run("crs_job", "-log", "1", "--json"))...), in.log("1"))
		equal(in, "-reset", items("crs_job", "-reset", "1"), []item{{ID: 1, State: "CREATED", Result: "changed"}})
		equal(in, "crs_kill", items("crs_kill", "1"), []item{{ID: 1, State: "KILLED", Result: "changed"}})
		equal(in, "queues", len(items("crs_qedit")), 3)

		type status struct {
			Daemons      []item
			RefusedTotal int `json:"refused_total"`
		}
		equal(in, "crsctl status", decode[status](in, in.run("crsctl", "status", "--json")),
			status{[]item{{Name: "logserver", State: "running"}, {Name: "submitd", State: "running"}}, 1})
	})
}
