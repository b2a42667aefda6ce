package runner

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"crs/internal/job"
	"crs/internal/storage"
	"crs/jobfile"
)

func TestNothingIsPublishedWithoutEveryRequiredOutput(t *testing.T) {
	for name, script := range map[string]string{
		"absent": "true", "dangling": "ln -s nowhere $OUTPUT1", "folder": "mkdir $OUTPUT1", "pipe": "mkfifo $OUTPUT1",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.output(jobfile.NFS, "out/a.root")
			r.output(jobfile.NFS, "out/b.root")
			r.program("echo a >$OUTPUT0; " + script)
			result := r.fails(job.CodeExport, "output 1: ")
			same(r, "output 0", result.Outputs[0].State, job.FileNull)
			same(r, "output 1", result.Outputs[1].State, job.FileError)
			same(r, "files at the destination", r.list(r.path("out")), "")
		})
	}
}

func TestOptionalOutputAndSymlink(t *testing.T) {
	r := newRig(t)
	r.output(jobfile.NFS, "out/a.root").Optional = true
	r.output(jobfile.NFS, "out/b.root")
	r.output(jobfile.Unix, "out/c.root")
	r.program("printf real >target; ln -s target $OUTPUT1; ln -s $PWD/target $OUTPUT2")
	result := r.succeeds()
	same(r, "output 0", result.Outputs[0].State, job.FileNull)
	same(r, "output 1", r.read("out/b.root"), "real")
	same(r, "output 2", r.read("out/c.root"), "real")
	same(r, "its result", result.Outputs[2], done("real"))
}

func TestFileAtTheDestination(t *testing.T) {
	for _, store := range []string{jobfile.NFS, jobfile.Unix} {
		for name, c := range map[string]struct {
			own       job.Sum
			overwrite bool
			want      string
		}{
			"foreign":              {want: "old"},
			"foreign of own size":  {own: sumOf("odd"), want: "old"},
			"own without checksum": {own: job.Sum{Size: 3}, want: "old"},
			"own":                  {own: sumOf("old"), want: "newer"},
			"overwrite":            {overwrite: true, want: "newer"},
		} {
			t.Run(store+" "+name, func(t *testing.T) {
				r := newRig(t)
				r.write("out/a.root", "old")
				r.output(store, "out/a.root").Overwrite = c.overwrite
				r.spec.Own = map[int]job.Sum{0: c.own}
				r.program("printf newer >$OUTPUT0")
				if c.want == "old" {
					result := r.fails(job.CodeExport, "output 0: a file that this job did not write")
					same(r, "steps", len(result.Steps), 1)
					same(r, "output 0", result.Outputs[0], job.FileResult{State: job.FileError})
				} else {
					same(r, "output 0", r.succeeds().Outputs[0], done(c.want))
				}
				same(r, "content", r.read("out/a.root"), c.want)
			})
		}
	}
}

func TestFileThatAppearsDuringTheRunIsKept(t *testing.T) {
	r := newRig(t)
	r.output(jobfile.NFS, "out/a.root")
	r.output(jobfile.NFS, "out/b.root")
	r.program("touch $OUTPUT0 $OUTPUT1; mkdir $DATA/out; printf theirs >$ACTUAL_OUTPUT1")
	r.fails(job.CodeExport, "output 1: a file that this job did not write")
	same(r, "files at the destination", r.list(r.path("out")), "b.root")
	same(r, "content", r.read("out/b.root"), "theirs")
}

func TestPublishedOutputsAreReportedAfterAFailure(t *testing.T) {
	r := newRig(t)
	r.must(os.Mkdir(r.path("out"), 0o777))
	r.must(os.Symlink("out", r.path("alias")))
	r.output(jobfile.NFS, "out/a.root")
	r.output(jobfile.NFS, "alias/a.root") // free until the other takes it
	r.program("printf first >$OUTPUT0; printf second >$OUTPUT1")
	result := r.fails(job.CodeExport, "output ")
	winner := slices.Index([]string{"first", "second"}, r.read("out/a.root"))
	same(r, "the published output", result.Outputs[winner], done(r.read("out/a.root")))
	same(r, "the other", result.Outputs[1-winner], job.FileResult{State: job.FileError})
}

var briefly = storage.Duration{Duration: 50 * time.Millisecond}

// useDCCP gives the job a dcache store whose dccp is a shell script.
func (r *rig) useDCCP(script string) {
	r.spec.Stores[jobfile.DCache] = storage.Config{Kind: storage.KindDCache, DCCP: r.write("dccp", "#!/bin/sh\n"+script), RetryFor: briefly}
}

func TestToolThatLies(t *testing.T) {
	for name, c := range map[string]struct{ dccp, text string }{
		"nothing": {`true`, ""},
		"short":   {`head -c 2 "$1" >"$2"`, "the copy has 2 bytes instead of 4"},
		"altered": {`tr d D <"$1" >"$2"`, "the copy has checksum"},
		"partial": {`head -c 2 "$1" >"$2"; echo "can't copy $1 to $2"; exit 255`, `dccp: exit status 255: "can't copy `},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.useDCCP(c.dccp)
			r.output(jobfile.NFS, "out/a.root")
			r.output(jobfile.DCache, "out/b.root")
			r.program("printf data | tee $OUTPUT0 >$OUTPUT1")
			r.fails(job.CodeExport, "output 1: store "+jobfile.DCache+": "+c.text)
			same(r, "files at the destination", r.list(r.path("out")), "")

			r.input(jobfile.DCache, "in/a.daq", "data")
			r.fails(job.CodeImport, "input 0: store "+jobfile.DCache+": "+c.text)
		})
	}
}

func TestToolThatIsNotThere(t *testing.T) {
	r := newRig(t)
	r.spec.Stores[jobfile.DCache] = storage.Config{Kind: storage.KindDCache, DCCP: r.path("absent")}
	r.input(jobfile.DCache, "in/a.daq", "data")
	r.fails(job.CodeImport, "input 0: fork/exec "+r.path("absent"))
}

func TestExportToolIsSoughtBeforeThePrograms(t *testing.T) {
	r := newRig(t)
	r.spec.Stores["SITE"] = storage.Config{
		Kind: storage.KindCommand, Stat: []string{"stat", "-c%s", "{path}"}, Get: []string{"cp", "{path}", "{local}"},
		Put: []string{"no-such-put", "{local}", "{path}"}, Rename: []string{"mv", "{path}", "{to}"}, Remove: []string{"rm", "{path}"},
		Patterns: storage.Patterns{Missing: "No such file"},
	}
	r.output("SITE", "out/a.root")
	r.program("touch $OUTPUT0")
	same(r, "steps", len(r.fails(job.CodeExport, `output 0: exec: "no-such-put"`).Steps), 1)
}

func TestFailureNamesTheStoreAndTheFileOnce(t *testing.T) {
	r := newRig(t)
	down := []string{"sh", "-c", "exit 9", "{path}"}
	r.spec.Stores["SITE"] = storage.Config{
		Kind: storage.KindCommand, Stat: down, Get: []string{"cp", "{path}", "{local}"},
		Put: []string{"cp", "{local}", "{path}"}, Rename: []string{"mv", "{path}", "{to}"}, Remove: []string{"rm", "{path}"},
		Patterns: storage.Patterns{Missing: "No such file"}, RetryFor: briefly,
	}
	r.output("SITE", "out/a.root")
	r.program("touch $OUTPUT0")
	r.fails(job.CodeExport, "output 0: store SITE: sh: exit status 9")
}

func TestFailureGivesTheCauseWithLabels(t *testing.T) {
	r := newRig(t)
	r.useDCCP(`printf 'quota exceeded\n%s\nto %s as %s' "${1##*/}" "$2" "${2##*/}"; exit 1`)
	r.output(jobfile.DCache, "out/a b.root")
	r.program(`touch "$OUTPUT0"`)
	r.fails(job.CodeExport, "output 0: store "+jobfile.DCache+`: dccp: exit status 1: "quota exceeded output 0 to output 0 as output 0"`)

	r.spec.Stores[jobfile.DCache] = storage.Config{Kind: storage.KindSFTP, Host: "127.0.0.1:1", Agent: r.path("agent"), KnownHosts: r.path("hosts")}
	text := r.fails(job.CodeExport, "output 0: ").Failure.Text
	same(r, "advice in "+text, strings.Contains(text, "set known_hosts"), true)
}

func TestDanglingSymlinkIsForeign(t *testing.T) {
	for _, store := range []string{jobfile.NFS, jobfile.Unix} {
		t.Run(store, func(t *testing.T) {
			r := newRig(t)
			r.must(os.Symlink("theirs", r.path("a.root")))
			out := r.output(store, "a.root")
			r.program("printf ours >$OUTPUT0")
			r.fails(job.CodeExport, "output 0: a file that this job did not write")
			same(r, "files", r.list(r.data), "a.root bin")
			out.Overwrite = true
			r.succeeds()
			same(r, "content", r.read("a.root"), "ours")
		})
	}
}

func TestUnwrittenOptionalOutputLeavesNoOwnFile(t *testing.T) {
	for _, store := range []string{jobfile.NFS, jobfile.Unix} {
		t.Run(store, func(t *testing.T) {
			r := newRig(t)
			r.write("out/a.root", "old")
			out := r.output(store, "out/a.root")
			out.Optional, r.spec.Own = true, map[int]job.Sum{0: sumOf("old")}
			r.program("true")
			for range 2 { // the ledger's entry outlives the file
				same(r, "output 0", r.succeeds().Outputs[0], job.FileResult{State: job.FileNull})
				same(r, "files", r.list(r.path("out")), "")
			}

			r.write("out/a.root", "her")
			r.fails(job.CodeExport, "output 0: a file that this job did not write")
			out.Overwrite = true
			r.succeeds()
			same(r, "a foreign file", r.read("out/a.root"), "her")

			r.input(store, "out/a.root", "old")
			r.succeeds()
			same(r, "an input", r.read("out/a.root"), "old")
		})
	}
}
