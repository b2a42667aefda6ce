package e2e

import (
	"testing"

	"crs/internal/tapesim"
)

func TestEveryTypeOfFile(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		tape := in.hpss(tapesim.Options{}, "/raw/same.dat")
		in.start()
		id := in.insert(in.job("types", lines(
			`cp "$INPUT0" "$OUTPUT1"`, `cp "$INPUT1" "$OUTPUT2"`, `cp "$INPUT2" "$OUTPUT3"`,
			`cp "$INPUT3" elsewhere; ln -s elsewhere "$OUTPUT0"`,
			`echo scribble >"$INPUT0"`,
			`echo "in place: $INPUT2 $ACTUAL_INPUT2 $OUTPUT2 $ACTUAL_OUTPUT2"`,
			`echo "here: $OUTPUT4 $ACTUAL_OUTPUT4"`,
			`echo own >own.txt; cp "$OUTPUT4" `+in.path("copied.txt")),
			input(0, "LOCAL", in.write("local/same.dat", "local")),
			input(1, "NFS", in.write("nfs/with space.dat", "nfs")),
			input(2, "UNIX", in.write(in.path("unix/in.dat"), "unix")),
			input(3, "HPSS", "/raw/same.dat"),
			output(0, "LOCAL", "out/a/b/from_tape"),
			output(1, "NFS", "out/from local"),
			output(2, "UNIX", in.path("unix/new/from_nfs")),
			output(3, "HPSS", "/reco/from_unix"),
			output(4, "UNIX", "./own.txt"),
			output(5, "LOCAL", "out/never"), "optional = true"))
		in.await("DONE", id)

		in.holds("out/a/b/from_tape", "/raw/same.dat")
		in.holds("out/from local", "local")
		in.holds("unix/new/from_nfs", "nfs")
		in.holds(tape.Root+"/reco/from_unix", "unix")
		in.holds("copied.txt", "own\n")
		in.holds("local/same.dat", "local")
		equal(in, "files in out", in.list("out"), []string{"a", "from local"})
		equal(in, "files in place", grep(in.log(id), "^(in place|here):"), []string{
			"in place: " + in.dir + "/unix/in.dat " + in.dir + "/unix/in.dat " + in.dir + "/unix/new/from_nfs " + in.dir + "/unix/new/from_nfs",
			"here: ./own.txt ./own.txt",
		})
	})
}

func TestProgramsAndTheirEnvironment(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.start()
		in.write("second", lines("#!/bin/sh", `printf '<%s>\n' "$@"`, "env", `cat "$INPUT0" left_by_first >"$OUTPUT0"`))
		id := in.insert(in.job("two", `env; echo first >left_by_first; cat a.dat b.dat >"$OUTPUT0"`,
			"stdout = logs/first.out", "stderr = errs/first.err",
			"[exec-1]", "exec = second", "stdout = logs/second.out", "inputs = 1", "outputs = 1",
			`env = MOOD="very good"`, `args = -1 ~ *.dat "two words" $MOOD '$MOOD' $HOME ${CRS_JOB_NAME};x`,
			"[main]", "name = pass one",
			input(0, "LOCAL", in.write("in/a.dat", "a\n")), input(1, "LOCAL", in.write("in/b.dat", "b\n")),
			output(0, "LOCAL", "out/x"), output(1, "LOCAL", "out/y")))
		in.await("DONE", id)

		in.holds("out/x", "a\nb\n")
		in.holds("out/y", "b\nfirst\n")
		in.shows(in.read("logs/first.out"), "^CRS_JOB_ID="+id+"$", "^CRS_JOB_NAME=pass one$",
			"^INPUT0=.*a.dat$", "^INPUT1=.*b.dat$", "^OUTPUT0=.*x$", "^OUTPUT1=.*y$",
			"^ACTUAL_INPUT0="+in.path("in/a.dat")+"$", "^ACTUAL_OUTPUT1="+in.path("out/y")+"$",
			"^STD_OUT=first.out$", "^CRS_STDOUT_DIR="+in.path("logs")+"$",
			"^STD_ERR=first.err$", "^CRS_STDERR_DIR="+in.path("errs")+"$")
		in.lacks(in.read("logs/first.out"), "^MOOD=")
		second := in.read("logs/second.out")
		in.shows(second, "^MOOD=very good$", "^ACTUAL_INPUT0="+in.path("in/b.dat")+"$", "^ACTUAL_OUTPUT0="+in.path("out/y")+"$")
		in.lacks(second, "^(ACTUAL_)?(IN|OUT)PUT1=")
		equal(in, "arguments", grep(second, "^<"),
			[]string{"<-1>", "<~>", "<*.dat>", "<two words>", "<very good>", "<$MOOD>", "<$HOME>", "<pass one;x>"})
	})
}

func TestFlatFormat(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		tape := in.hpss(tapesim.Options{}, "/raw/old.daq")
		in.start()
		in.write("convert", lines("#!/bin/sh", `printf '<%s>' "$@"`, "echo grumble >&2", `cp "$INPUT0" "$OUTPUT0"`))
		in.run("crs_insert", "--wait", in.write("flat", lines(
			"mergefactor=1",
			"   inputnumstreams=1", "inputstreamtype[0]=HPSS", "      inputdir[0]=/raw", "inputfile[0]=old.daq",
			"outputnumstreams=1", "  outputstreamtype[0]=HPSS", "outputdir[0]=/reco", "outputfile[0]=old.root",
			"stdoutdir="+in.path("logs"), "stdout=old.out", "stderrdir="+in.path("logs"), "stderr=old.err",
			"notify=shift@example.org",
			"executable="+in.path("convert"), "executableargs=25,two words,-1")))
		in.holds(tape.Root+"/reco/old.root", "/raw/old.daq")
		in.holds("logs/old.out", "<25><two words><-1>")
		in.holds("logs/old.err", "grumble\n")
	})
}

func TestStdoutAndStderrOfEachRun(t *testing.T) {
	onBothStacks(t, func(in *installation) {
		in.start()
		news := in.path(in.write("news", "a long and bad story\n"))
		id := in.insert(in.job("streams", "echo plain", "stdout = logs/plain.out",
			in.program(1, "cat "+news+"; cat "+news+" >&2; grep -q good "+news),
			"stdout = logs/packed.out", "stderr = logs/packed.err", "gzip_output = True",
			in.program(2, "echo to the log; echo also to the log >&2")))
		in.await("ERROR", id)
		in.holds("logs/packed.out.gz", "a long and bad story\n")
		in.holds("logs/packed.err.gz", "a long and bad story\n")
		in.lacks(in.log(id), "to the log$")

		in.write(news, "good\n")
		in.run("crs_job", "-reset", id)
		in.run("crs_job", "-submit", id)
		in.await("DONE", id)
		in.holds("logs/plain.out", "plain\n")
		in.holds("logs/packed.out.gz", "good\n")
		equal(in, "files in logs", in.list("logs"), []string{"packed.err.gz", "packed.out.gz", "plain.out"})
		in.shows(in.log(id), "^to the log$", "^also to the log$")
	})
}
