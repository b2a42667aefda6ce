package jobfile

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// program is the smallest job. It has two lines.
const program = "[exec-0]\nexec = /bin/true\n"

// file writes a section of four lines.
func file(title, store, dir, name string) string {
	return fmt.Sprintf("[%s]\ntype = %s\npath = %s\nfile = %s\n", title, store, dir, name)
}

func inputs(n int) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(file(fmt.Sprint("input-", i), HPSS, "/raw", fmt.Sprint(i)))
	}
	return text.String()
}

// Each case has one mistake, and so must give one fault.
var faultCases = []struct {
	text string
	line int
	want string
}{
	{"", 0, "empty"},
	{" \n# nothing\n", 0, "empty"},
	{"\x7fELF\x00\x01", 0, "binary"},
	{"Dear all,\nthe run is over.\n", 0, "not a job file"},
	{"[main]\n", 0, `"exec" is missing from [exec-0]`},
	{"name = a\nqueue = low\n" + program, 1, "before the first section"},

	{"[exec-0]\nexce = /a\n", 2, `did you mean "exec"?`},
	{"[exec-0]\nexec /a\n", 2, "key = value"},
	{"[exec-0]\nexec =\n", 2, "exec has no value"},
	{"[exec-0]\narg = 1\nargs = 2\nexec = /a\n", 2, `did you mean "args"?`},
	{program + "colour = red\n", 3, "the known ones are exec, args"},
	{program + "queue = low\n", 3, "belongs in a section such as [main]"},
	{program + "EXEC = /b\n", 3, "already given on line 2"},
	{"[exec-0]\nargs = 1\n  exec = /a\n", 3, "is indented"},
	{program + "  arg = 1\n", 2, "takes one line"},
	{program + file("output-0", NFS, "/out", "a.root  # the result"), 6, "looks like a comment"},
	{program + "stdout = /logs/a ; kept\n", 3, "looks like a comment"},
	{program + program, 3, "already begins on line 1"},
	{"[exce-0]\nexec = /a\n", 1, "did you mean [exec-0]?"},
	{"[exec]\nexec = /a\n", 1, "did you mean [exec-0]?"},
	{"[exec-0\nexec = /a\n", 1, "did you mean [exec-0]?"},
	{"[program]\nexec = /a\n", 1, "the known ones are [main]"},
	{program + "inputs = 0\n" + file("input_0", HPSS, "/a", "b"), 4, "did you mean [input-0]?"},
	{"[exec-1]\nexec = /a\n", 1, "there is exec 1 but no exec 0"},
	{"[main]\nnum_inputs = 3\n" + program + inputs(1) + file("input-2", HPSS, "/a", "b"), 9, "no input 1"},
	{"[main]\nnum_inputs = 2\n" + program + inputs(1) + inputs(1), 9, "already begins on line 5"},
	{"[main]\nnum_inputs = 0\n" + program + inputs(1), 2, "num_inputs is 0, but the number of inputs described is 1"},

	{program + "[main]\nnum_outputs = two\n", 4, "whole number"},
	{program + "[main]\nqueue = dfault\n", 4, `did you mean "default"?`},
	{program + "[main]\nqueue = express\n", 4, "low, default, high"},
	{program + "[main]\nmax_tries = 0\n", 4, "from 1 to 1000"},
	{program + "[main]\ncpus = -1\n", 4, "whole number"},
	{program + "[main]\nauto_remove = maybe\n", 4, "true or false"},
	{program + "[main]\nmemory = 4000\n", 4, "ambiguous"},
	{program + "[main]\nmemory = 1,5GB\n", 4, "a number and a unit"},
	{program + "[main]\ndisk = 9999999999999999999TB\n", 4, "must be from"},
	{program + "[main]\ntime_limit = 36\n", 4, "ambiguous"},
	{program + "[main]\ntime_limit = 1:30\n", 4, "a number and a unit"},
	{program + "[main]\ntime_limit = 0h\n", 4, "must be from"},
	{program + "[main]\nname = a\x1b[2Jb\n", 4, `at "\x1b"`},
	{program + "[main]\nname = caf\xe9\n", 4, `at "\xe9"`},
	{program + "[main]\nname = a\tb\n", 4, `at "\t"`},
	{program + "[main]\nname = " + strings.Repeat("n", 256), 4, "limit of 255"},

	{program + "args = a\u00a0b\n", 3, `at "\u00a0"`},
	{program + "args = it's\n", 3, "never closed"},
	{program + "args = “a b”\n", 3, "typographic"},
	{program + "args = a \\\n", 3, "ends in a backslash"},
	{program + "args = " + strings.Repeat("a", maxValue+1), 3, "longer than the limit"},
	{program + "env = A=two words\n", 3, `"words" is not NAME=value`},
	{program + "inputs = 0-1\n" + inputs(2), 3, "list of numbers"},
	{program + "inputs = 0, 0\n" + inputs(1), 3, "twice"},
	{program + "outputs = 0\n", 3, "no [output-0]"},
	{program + "stdout = /logs/\n", 3, "is a folder"},
	{program + "stdout = ~/log\n", 3, "plain path"},
	{program + "stdout = /a/b\n" + file("input-0", NFS, "/a", "b"), 3, "replace one of the job's inputs"},

	{program + file("input-0", "HPS", "a", "b"), 4, `did you mean "HPSS"?`},
	{program + file("input-0", "globus", "/a", "b"), 4, "DCACHE, EOS, HPSS, LOCAL, NFS, UNIX"},
	{program + file("input-0", HPSS, "a", "b"), 5, "must start with /"},
	{program + file("input-0", Unix, ".", "b"), 5, "use type LOCAL"},
	{program + file("output-0", Unix, "a", "b"), 5, "write . for the working directory"},
	{program + file("input-0", HPSS, "/a", "../b"), 6, "name alone"},
	{program + file("input-0", HPSS, "/a", strings.Repeat("b", 256)), 6, "limit of 255"},
	{program + file("input-0", HPSS, strings.Repeat("/a", 2048), "b"), 6, "limit of 4095"},
	{program + file("input-0", DCache, "/a", "b*"), 6, `DCACHE cannot take the path "/a/b*": a wildcard`},
	{program + inputs(1) + "name = c\n", 7, "both name and file"},
	{program + inputs(1) + "optional = yes\n", 7, "such as [output-0]"},
	{program + "[input-0]\ntype = HPSS\npath = /a\n", 3, `"file" is missing from [input-0]`},
	{program + "[input-0]\ntype = HPSS\npath = /a\nnmae = b\n", 6, `did you mean "name"?`},
	{program + file("output-0", NFS, "/a", "b") + file("output-1", Unix, "/a/./", "b"), 10, "also written on line 6"},
	{program + inputs(1) + file("output-0", HPSS, "/raw", "0"), 10, "also the input on line 6"},
	{program + inputs(maxFiles+1), 0, "the limit is 10000"},

	{"notify=a\n", 0, "executable is missing"},
	{"executable=/a\nmergefactor=2\n", 2, "must be 1"},
	{"executable=/a\nstdoutdir=/logs\n", 2, "needs a file's name in stdout"},
	{"executable=/a\nexecutable=/b\n", 2, "already given"},
	{"executable=/a\ninputnumstreams=1\n", 2, "inputnumstreams is 1"},
	{strings.Replace(flat, "inputdir", "imputdir", 1), 6, `did you mean "inputdir"?`},
	{strings.Replace(flat, "inputdir[0]", "inputdir[x]", 1), 6, "must have the form inputdir[0]"},
	{strings.Replace(flat, "inputdir", "#", 1), 5, "inputdir[0] is missing"},
}

func TestOneFaultForEachMistake(t *testing.T) {
	picky := site
	picky.CheckPath = func(store, path string) error {
		if store == DCache && strings.Contains(path, "*") {
			return errors.New("a wildcard")
		}
		return nil
	}
	for _, c := range faultCases {
		job, err := picky.Parse("/jobs/job", []byte(c.text))
		faults, _ := errors.AsType[Faults](err)
		if job != nil || len(faults) != 1 || faults[0].Line != c.line || !strings.Contains(faults[0].Text, c.want) {
			t.Errorf("%.200q\n got %v\nwant line %d: %s", c.text, err, c.line, c.want)
		}
	}
}

func TestAllFaultsInOrderOfLine(t *testing.T) {
	_, err := site.Parse("job", []byte(file("input-0", HPSS, "raw", "a")+"[main]\nmemory = 4000\n"+program+"stdot = /log\n"))
	equal(t, fmt.Sprint(err), `job:3: path "raw" is relative; a path in HPSS must start with /
job:6: memory "4000" is ambiguous without a unit; write it like 500MB or 4GB
job:9: unknown key "stdot" in [exec-0]; did you mean "stdout"?`)
}

func TestFaultsAreBounded(t *testing.T) {
	_, err := site.Parse("job", []byte(program+strings.Repeat("x\n", 1_000_000)))
	faults, _ := errors.AsType[Faults](err)
	if len(faults) != maxFaults+1 {
		t.Fatalf("got %d faults", len(faults))
	}
	equal(t, faults[maxFaults].Text, "gave up after 1000 faults")
}

func TestWhatIsJustAllowed(t *testing.T) {
	equal(t, len(parse(t, program+inputs(maxFiles)).Inputs), maxFiles)
	inPlace := parse(t, program+inputs(1)+file("output-0", HPSS, "/raw", "0")+"overwrite = yes\n")
	equal(t, inPlace.Inputs[0].Key(), inPlace.Outputs[0].Key())
}
