package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

func TestDeadDaemonsComeBack(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.start()
		in.sh("kill -9 $(cat crs/run/submitd.pid crs/run/logserver.pid)")
		for _, name := range []string{"submitd", "logserver"} {
			in.awaitLine("^"+name+" .*running.*restarts: 1,", func() string { return in.try("crsctl", "status").stdout })
		}
		in.await("DONE", in.insert(in.job("after", "true")))

		in.sh("kill -9 $(cat crs/run/submitd-watcher.pid)")
		in.awaitLine("^submitd .*nothing will restart it", func() string { return in.run("crsctl", "status") })
		in.shows(in.try("crsctl", "doctor").stdout, "^note +submitd .*its watcher has gone")
		in.shows(in.run("crsctl", "start"), "^submitd .*gave it a new watcher$", `^logserver +already running, pid \d+$`)
		in.lacks(in.run("crsctl", "status"), "nothing will restart it")
	})
}

func TestCallbackDiesWithSubmitd(t *testing.T) {
	on(t, func(in *installation) {
		in.start()
		pid := in.path("pid")
		id := in.insert(in.job("hangs", "true", "[main]", fmt.Sprintf("on_complete = test -e %[1]s || { sleep 600 & echo $! >%[1]s; wait; }", pid)))
		in.awaitFile("pid")
		in.sh("kill -9 $(cat crs/run/submitd.pid)")
		in.awaitLine("on_complete ran", func() string { return in.log(id) })
		equal(in, "processes left", alive(strings.Fields(in.read("pid"))), nil)
	}, embedded)
}

func TestCallbackCutShortByAStopHasNotFailed(t *testing.T) {
	on(t, func(in *installation) {
		in.start()
		id := in.insert(in.job("hangs", "true", "[main]", fmt.Sprintf("on_complete = test -e %[1]s || { touch %[1]s; sleep 600; }", in.path("began"))))
		in.awaitFile("began")
		in.run("crsctl", "restart")
		in.awaitLine("on_complete ran", func() string { return in.log(id) })
		in.shows(in.read("crs/logs/submitd.log"), "on_complete was cut short")
		in.lacks(in.log(id)+in.read("crs/logs/submitd.log"), "on_complete failed")
	}, embedded)
}

func TestOldLogsAndRecordsAreRemoved(t *testing.T) {
	on(t, func(in *installation) {
		in.configure("logs.keep = '1s'")
		record := func(at time.Time) string { return fmt.Sprintf("\n{\"at\":%q}", at.Format(time.RFC3339)) }
		recent := record(time.Now())
		inserts := in.write("crs/logs/failed-inserts.jsonl", record(time.Now().AddDate(0, 0, -31))+recent)
		in.start()
		end := in.gate("end")
		running := in.insert(in.job("running", "echo still here; "+end.wait))
		in.awaitLine("^still here", func() string { return in.log(running) })
		done := in.insert(in.job("done", "echo finished"))
		in.await("DONE", done)
		in.eventually("one log and one failed insert", func() (bool, string) {
			left := fmt.Sprint(in.list("crs/logs/jobs/000/000"), in.read(inserts))
			return left == fmt.Sprint([]string{running + ".log"}, recent[1:]), left
		})
		in.shows(in.try("crs_job", "-log", done).stderr, "has expired")
		end.open()
		in.eventually("no folder of logs", func() (bool, string) { return !in.exists("crs/logs/jobs/000/000"), "one" })
	}, embedded)
}

func TestEventLogIsEmptiedUnderARunningJob(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.configure("farm.check_interval = '1h'") // so only an event can end the job
		in.start()
		end := in.gate("end")
		id := in.insert(in.job("running", end.wait))
		in.await("RUNNING", id)
		in.sh("yes ... | head -c 17000000 >>crs/farm/events.log")
		in.eventually("a short event log", func() (bool, string) {
			info, err := os.Stat(in.path("crs/farm/events.log"))
			in.must(err)
			return info.Size() < 1<<20, fmt.Sprint(info.Size())
		})
		end.open()
		in.await("DONE", id)
	})
}

func TestFloodOfOutputIsCut(t *testing.T) {
	on(t, func(in *installation) {
		in.start()
		in.await("DONE", in.insert(in.job("flood", "yes a line of output | head -c 500000000; echo last words")))
		log := in.read("crs/logs/jobs/000/000/1.log")
		equal(in, "whole MiB of log", len(log)>>20, 16)
		in.shows(log[len(log)-2000:], "last words")
	}, embedded)
}
