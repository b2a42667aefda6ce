package e2e

import (
	"testing"

	"crs/internal/tapesim"
)

func TestErrorCodes(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.hpss(tapesim.Options{}, "/raw/present.daq")
		in.configure("retry.max_time_limit = '1s'")
		in.start()
		in.write("taken/theirs.root", "somebody's")
		in.write("not_a_folder", "")
		const write = `echo result >"$OUTPUT0"`
		cases := []struct {
			file  string
			lines []string
		}{
			{
				in.job("not_on_tape", "true", input(0, "HPSS", "/raw/present.daq"), input(1, "HPSS", "/raw/absent.daq")),
				[]string{"^Error Code 20: .*input 1", "^Tries: 0$", "absent.daq", "^Input 1: HPSS ERROR "},
			}, {
				in.job("not_on_disk", "true", input(0, "LOCAL", "in/absent.daq")),
				[]string{"^Error Code 40: .*input 0", "absent.daq", "^Input 0: LOCAL ERROR "},
			}, {
				in.job("aborts", write+"; ulimit -c 0; kill -ABRT $$", output(0, "LOCAL", "out/aborted.root")),
				[]string{"^Error Code 50: exec-0 exited with status 134", "^Tries: 1$", "^Output 0: LOCAL NULL "},
			}, {
				in.write("no_program", lines("[exec-0]", "exec = nowhere")),
				[]string{"^Error Code 50: exec-0 could not start"},
			}, {
				in.job("overruns", "sleep 600", "[main]", "time_limit = 1s"),
				[]string{"^Error Code 50: .*time limit"},
			}, {
				in.job("forgets", write, output(0, "LOCAL", "out/made.root"), output(1, "LOCAL", "out/forgotten.root")),
				[]string{"^Error Code 60: .*output 1", "forgotten.root", "^Output 1: LOCAL ERROR "},
			}, {
				in.job("would_replace", write, output(0, "LOCAL", "taken/theirs.root")),
				[]string{"^Error Code 60: .*output 0", "theirs.root"},
			}, {
				in.job("no_stdout", "true", "stdout = not_a_folder/job.out"),
				[]string{"^Error Code 70: .*stdout"},
			},
		}
		var jobs []string
		for _, c := range cases {
			jobs = append(jobs, in.insert(c.file))
		}
		in.fails("crs_job", "-wait")
		equal(in, "jobs", in.summary(), counts{"ERROR": len(cases)})
		for i, c := range cases {
			in.shows(in.long(jobs[i]), c.lines...)
		}
		equal(in, "outputs of failed jobs", in.list("out"), nil)
		in.holds("taken/theirs.root", "somebody's")
		equal(in, "jobs with code 60", ids(in.run("crs_job", "-stat", "-code", "60")), jobs[5:7])
	})
}

func TestOneMissIsRetried(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		tape := in.hpss(tapesim.Options{Misses: 1}, "/raw/a.daq")
		in.start()
		id := in.insert(in.job("missed", `cp "$INPUT0" "$OUTPUT0"`, input(0, "HPSS", "/raw/a.daq"), output(0, "LOCAL", "out/a")))
		in.await("DONE", id)
		equal(in, "history", in.history(id),
			"CREATED QUEUED STAGING SUBMITTED IMPORTING RETRY QUEUED STAGING SUBMITTED IMPORTING RUNNING EXPORTING DONE")
		in.shows(in.long(id), "^Tries: 2$", "^Input 0: HPSS DONE ")
		in.holds("out/a", "/raw/a.daq")
		equal(in, "requests", tape.Stats().Requests, map[string]int{"/raw/a.daq": 2})
	})
}

func TestMissesEndAtMaxTries(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.hpss(tapesim.Options{Misses: -1}, "/raw/a.daq", "/raw/b.daq")
		in.start()
		script := "touch " + in.path("ran")
		twice := in.insert(in.job("twice", script, input(0, "HPSS", "/raw/a.daq")))
		thrice := in.insert(in.job("thrice", script, input(0, "HPSS", "/raw/b.daq"), "[main]", "max_tries = 3"))
		in.await("ERROR", twice, thrice)
		in.shows(in.long(twice), "^Error Code 30: ", "^Tries: 2$", "^Input 0: HPSS MISS ")
		in.shows(in.long(thrice), "^Error Code 30: ", "^Tries: 3$", "^Input 0: HPSS MISS ")
		equal(in, "a program ran", in.exists("ran"), false)
	})
}
