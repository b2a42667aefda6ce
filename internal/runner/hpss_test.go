package runner

import (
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
	content, err := os.ReadFile(filepath.Join(sim.Root, "reco/a.root"))
	r.must(err)
	same(r, "content", string(content), "two")
	same(r, "files in HPSS", r.list(filepath.Join(sim.Root, "reco")), "a.root")
}
