package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"crs/internal/job"
	"crs/internal/storage"
	"crs/internal/tapesim"
	"crs/internal/tapesim/simtest"
	"crs/jobfile"
)

func (r *rig) useHPSS(onTape ...string) simtest.Sim {
	sim := simtest.Start(r, tapesim.Options{}, onTape...)
	r.spec.Stores[jobfile.HPSS] = storage.Config{Kind: storage.KindHPSS, HSI: sim.HSI}
	return sim
}

func TestEveryMissIsMarkedBeforeAnyCopy(t *testing.T) {
	r := newRig(t)
	sim := r.useHPSS("/raw/a.daq", "/raw/b.daq")
	r.input(jobfile.NFS, "in/c.daq", "on disk")
	r.spec.Job.Inputs = append(r.spec.Job.Inputs,
		jobfile.File{Store: jobfile.HPSS, Path: "/raw/a.daq"}, jobfile.File{Store: jobfile.HPSS, Path: "/raw/b.daq"})
	r.program("true")
	r.start()
	result := r.wait()
	same(r, "state", result.State, job.Retry)
	for n, want := range []job.FileState{job.FileNull, job.FileMiss, job.FileMiss} {
		same(r, "input", result.Inputs[n].State, want)
	}
	same(r, "tapes mounted", sim.Stats().Mounts, 0)
}

func TestHPSSOutputIsReplacedOnlyByItsJob(t *testing.T) {
	r := newRig(t)
	sim := r.useHPSS()
	r.output(jobfile.HPSS, "").Path = "/reco/a.root"
	r.program("cat $DATA/next >$OUTPUT0")
	r.write("next", "one")
	same(r, "output 0", r.succeeds().Outputs[0], done("one"))

	r.write("next", "two")
	r.spec.Own = map[int]job.Sum{0: sumOf("eno")}
	r.fails(job.CodeExport, "output 0: a file that this job did not write")
	r.spec.Own[0] = sumOf("one")
	r.succeeds()
	r.onlyInHPSS(sim, "two")
}

func TestRenameIsJudgedByWhereTheFileIs(t *testing.T) {
	for name, c := range map[string]struct{ mv, want string }{
		"done, but reported as failed":              {`"$hsi" "$@"; exit 64`, "new"},
		"not done, but reported as done":            {`exit 0`, "old"},
		"reported as done, with the temporary lost": {`rm "$root"/reco/.crs-*; exit 0`, "old"},
		"not done, with the temporary lost":         {`rm "$root"/reco/.crs-*; exit 64`, "old"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			sim := r.useHPSS()
			sim.Write("/reco/a.root", "old")
			hsi := fmt.Sprintf("#!/bin/sh\nhsi=%q root=%q\ncase $3 in mv*) %s;; esac\nexec \"$hsi\" \"$@\"", sim.HSI, sim.Root, c.mv)
			r.spec.Stores[jobfile.HPSS] = storage.Config{Kind: storage.KindHPSS, HSI: r.write("hsi", hsi), RetryFor: briefly}
			r.spec.Job.Outputs = []jobfile.File{{Store: jobfile.HPSS, Path: "/reco/a.root", Overwrite: true}}
			r.program("printf new >$OUTPUT0")
			if c.want == "new" {
				same(r, "output 0", r.succeeds().Outputs[0], done("new"))
			} else {
				same(r, "output 0", r.fails(job.CodeExport, "output 0: ").Outputs[0], job.FileResult{State: job.FileError})
			}
			r.onlyInHPSS(sim, c.want)
		})
	}
}

func (r *rig) onlyInHPSS(sim simtest.Sim, want string) {
	r.Helper()
	content, err := os.ReadFile(filepath.Join(sim.Root, "reco/a.root"))
	r.must(err)
	same(r, "content", string(content), want)
	same(r, "files in HPSS", r.list(filepath.Join(sim.Root, "reco")), "a.root")
}
