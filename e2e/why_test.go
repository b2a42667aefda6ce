package e2e

import (
	"fmt"
	"regexp"
	"testing"

	"crs/internal/tapesim"
	"crs/internal/tapesim/simtest"
)

// awaitReason returns when crs_job -why gives a code and a sentence that match regular expressions.
func (in *installation) awaitReason(id, code, sentence string) {
	in.Helper()
	want := regexp.MustCompile("^(" + code + "): .*" + sentence)
	in.eventually(fmt.Sprintf("job %s to wait for %s", id, want), func() (bool, string) {
		r := decode[[]struct{ Reason, Text string }](in, in.run("crs_job", "-why", "--json", id))[0]
		return want.MatchString(r.Reason + ": " + r.Text), fmt.Sprint(r)
	})
}

func TestWhyAJobHasNoSlot(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.configure("farm.slots = 1")
		gate := in.gate("run")
		first := in.create(in.job("first", gate.wait))
		in.shows(in.run("crs_job", "-why", first), "^1: CREATED +it has not been submitted; crs_job -submit 1 ")
		in.run("crs_job", "-submit", first)
		in.awaitReason(first, "submitd_down", "crsctl start")
		in.start()
		in.awaitReason(first, "running", "")

		second, third := in.insert(in.job("second", "true")), in.insert(in.job("third", "echo"))
		in.shows(in.run("crs_job", "-why", "-s", "QUEUED"),
			`^2: QUEUED +all slots are busy \(1\), and it is next in queue default, which has 1 slot for a share of 1 slot$`, "^3: .* has 1 job ahead of it")
		in.run("crs_qedit", "pause", "default")
		in.awaitReason(second, "paused", "crs_qedit resume default")
		in.run("crs_kill", "-f", third)
		in.awaitReason(third, "killed", "crs_job -retry 3")
		in.run("crs_qedit", "resume", "default")
		gate.open()
		in.awaitReason(second, "done", "")
		in.shows(in.fails("crs_job", "-why", "99").stderr, "there is no job 99")
	})
}

func TestWhyAJobIsNotStaged(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		library := in.hpss(tapesim.Options{}, "/raw/a", "/raw/b")
		library.Pause()
		library.Outage(true)
		in.configure("staging.window_files = 1")
		first := in.insert(in.job("first", "true", input(0, "HPSS", "/raw/a")))
		second := in.insert(in.job("second", "true", input(0, "HPSS", "/raw/b")))
		in.start()
		in.awaitReason(first, "tape_trouble", "cannot locate files to stage from HPSS")
		library.Outage(false)
		in.awaitReason(first, "staging", "1 file from tape")
		in.awaitReason(second, "window_files|tape_busy", "")
		library.Resume()
		in.finish()
	})
}

func TestWhyWhileInputsAreLocated(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		library, gate := simtest.Start(in.T, tapesim.Options{}, "/raw/a"), in.gate("hsi")
		in.write("hsi", lines("#!/bin/sh", gate.wait, fmt.Sprintf(`exec '%s' "$@"`, library.HSI)))
		in.configure(fmt.Sprintf("store.HPSS.hsi = %q", in.path("hsi")))
		in.start()
		in.awaitReason(in.insert(in.job("job", "true", input(0, "HPSS", "/raw/a"))), "locating", "")
		gate.open()
		in.finish()
	})
}

func TestWhyHTCondorDoesNotRunAJob(t *testing.T) {
	on(t, func(in *installation) {
		in.configure("farm.submit = ['requirements = false']")
		in.start()
		in.awaitReason(in.insert(in.job("wide", "true", "[main]", "cpus = 64")), "too_big", "16 cores")
		in.awaitReason(in.insert(in.job("idle", "true")), "farm_idle", `\d+ of 16 cores were free`)
		in.run("crs_kill", "-f", "-all")
	}, production)
}

func TestWhyHTCondorRefusesAJob(t *testing.T) {
	on(t, func(in *installation) {
		in.configure("farm.submit = ['rank = 1 = = 2']")
		in.start()
		in.awaitReason(in.insert(in.job("job", "true")), "farm_trouble", "cannot submit to the farm.*(?i:rank)")
		in.run("crs_kill", "-f", "-all")
	}, production)
}
