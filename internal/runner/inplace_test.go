package runner

import (
	"path/filepath"
	"testing"

	"crs/internal/job"
	"crs/jobfile"
)

func TestUnixFilesAreUsedInPlace(t *testing.T) {
	r := newRig(t)
	r.spec.Job.Inputs = []jobfile.File{{Store: jobfile.Unix, Path: filepath.Dir(r.write("calib/table", "gains"))}}
	r.output(jobfile.Unix, "out/new/a.root")
	r.output(jobfile.Unix, "").Path = "./b.root"
	r.program(`cat $INPUT0/table >$OUTPUT0; printf '%s %s' $OUTPUT1 $ACTUAL_OUTPUT1 >b.root; cp b.root $DATA`)
	result := r.succeeds()
	same(r, "input 0", result.Inputs[0].State, job.FileDone)
	same(r, "output 0", result.Outputs[0], done("gains"))
	same(r, "its content", r.read("out/new/a.root"), "gains")
	same(r, "variables of output 1", r.read("b.root"), "./b.root ./b.root")
}

func TestNextAttemptReplacesWhatAFailedOneWrote(t *testing.T) {
	r := newRig(t)
	r.output(jobfile.Unix, "out/a.root")
	r.program("printf half >>$OUTPUT0; test -e $DATA/mended && printf whole >>$OUTPUT0")
	first := r.fails(job.CodeExecution, "exec-0").Outputs[0]
	same(r, "output 0", first, job.FileResult{State: job.FileError, Sum: sumOf("half")})

	r.write("mended", "")
	r.spec.Own = map[int]job.Sum{0: first.Sum}
	same(r, "output 0", r.succeeds().Outputs[0], done("halfwhole"))
}

func TestStaleFileIsNoOutput(t *testing.T) {
	r := newRig(t)
	r.write("out/a.root", "old")
	out := r.output(jobfile.Unix, "out/a.root")
	r.program("chmod -R g+w $DATA/out")

	out.Overwrite = true
	result := r.fails(job.CodeExport, "output 0: the programs succeeded without writing it")
	same(r, "output 0, which is not the job's to claim", result.Outputs[0], job.FileResult{State: job.FileError})
	same(r, "content", r.read("out/a.root"), "old")

	out.Overwrite, r.spec.Own = false, map[int]job.Sum{0: sumOf("old")}
	r.fails(job.CodeExport, "output 0: the programs succeeded without writing it")
}

func TestOwnOutputThatIsAlsoAnInputStays(t *testing.T) {
	r := newRig(t)
	r.input(jobfile.Unix, "calib/table", "old")
	r.output(jobfile.Unix, "calib/table").Overwrite = true
	r.spec.Own = map[int]job.Sum{0: sumOf("old")}
	r.program("printf +new >>$OUTPUT0")
	same(r, "output 0", r.succeeds().Outputs[0], done("old+new"))
}
