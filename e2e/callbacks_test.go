package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestCallbacksGetTheJobsData(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.start()
		callbacks := func(job string) string {
			return fmt.Sprintf("[main]\non_complete = env >>%[1]s.complete\non_error = env >>%[1]s.error", in.path(job))
		}
		good := in.insert(in.job("good", `echo result >"$OUTPUT0"`,
			callbacks("good"), "name = it's $(good)", "queue = high", "auto_remove = true", output(0, "LOCAL", "out/result")))
		bad := in.insert(in.job("bad", "exit 7", callbacks("bad"), input(0, "LOCAL", in.write("in/a.dat", "a"))))
		in.awaitLine("on_complete ran", func() string { return in.log(good) })
		in.awaitLine("on_error ran", func() string { return in.log(bad) })

		in.shows(in.read("good.complete"), "^CRS_JOB_ID="+good+"$", `^CRS_JOB_NAME=it's \$\(good\)$`, "^CRS_JOB_STATE=DONE$",
			"^CRS_JOB_QUEUE=high$", "^ACTUAL_OUTPUT0="+in.path("out/result")+"$")
		in.shows(in.read("bad.error"), "^CRS_JOB_ID="+bad+"$", "^CRS_JOB_STATE=ERROR$", "^CRS_ERROR_CODE=50$",
			"^CRS_ERROR_TEXT=exec-0 exited with status 7$", "^ACTUAL_INPUT0="+in.path("in/a.dat")+"$")
		equal(in, "the wrong callback ran", in.exists("good.error") || in.exists("bad.complete"), false)
	})
}

func TestCallbackIsStoppedAtItsTimeLimit(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.configure("callbacks.time_limit = '2s'", "callbacks.parallel = 1")
		in.start()
		hangs := in.insert(in.job("hangs", "true", "[main]", "on_complete = sleep 600 & echo $! >"+in.path("pid")+"; wait"))
		in.awaitFile("pid")
		in.insert(in.job("next", "true", "[main]", "on_complete = touch "+in.path("called")))
		in.awaitFile("called")
		in.shows(in.log(hangs), "on_complete .*time limit")
		equal(in, "processes left", alive(strings.Fields(in.read("pid"))), nil)
		equal(in, "jobs", in.summary(), counts{"DONE": 2})
	})
}
