package e2e

import (
	"fmt"
	"slices"
	"testing"
)

func TestLiveLogLosesNoLineToARestart(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.start()
		down, up, end := in.gate("down"), in.gate("up"), in.gate("end")
		id := in.insert(in.job("talks", lines(
			"seq 1 1000", down.wait,
			"seq 1001 2000", "touch "+in.path("said"), up.wait,
			"seq 2001 3000", end.wait,
			"seq 3001 4000")))
		log := func() string { return in.log(id) }
		checkUpTo := func(last int) {
			in.Helper()
			want := make([]string, last)
			for i := range want {
				want[i] = fmt.Sprint(i + 1)
			}
			if got := grep(log(), `^\d+$`); !slices.Equal(got, want) {
				in.Fatalf("the log has %d numbers, and not 1 to %d in order", len(got), last)
			}
		}
		in.awaitLine("^1000$", log)

		in.run("crsctl", "logserver", "stop")
		down.open()
		in.awaitFile("said")
		checkUpTo(1000)

		in.run("crsctl", "logserver", "start")
		up.open()
		in.awaitLine("^3000$", log)
		checkUpTo(3000)
		equal(in, "state", in.state(id), "RUNNING")

		end.open()
		in.run("crsctl", "logserver", "restart")
		followed := in.run("crs_job", "-log", id, "-follow")
		equal(in, "state", in.state(id), "DONE")
		checkUpTo(4000)
		equal(in, "-follow printed the whole log", followed == log(), true)
	})
}
