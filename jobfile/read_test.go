package jobfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

var site = Site{Queues: []string{"low", "default", "high"}, Stores: []string{"eos"}}

// everyKey uses each key of the INI format.
const everyKey = `# A comment
[main]
name: calibrate 7 #2; 50%
queue = High
num_inputs = 2
num_outputs = 3
max_tries = 5
on_complete = echo "$CRS_JOB_ID" >> done
on_error = page  oncall
auto_remove = yes
cpus = 8
memory = 1.5GB
disk = 20 g
time_limit = 1d12h

[exec-1]
exec = /bin/plot
args =
inputs =
outputs = 2, 0

[exec-0]
exec = bin/fit
args = -n 4 \
    # the rest
    "$INPUT0"
env = A=1 B='x y'
stdout = logs/fit.out
stderr = /logs//fit.err
gzip_output = 1

[input-0]
type = hpss
path = /tape/raw/
name = 7.daq

[input-1]
type = LOCAL
path = ../tables
file = gains.db

[output-0]
type = EOS
path = /
file = 7.root
overwrite = true

[output-1]
type = UNIX
path = ./
file = scratch

[output-2]
type = NFS
path = .
file = 7.pdf
optional = TRUE
`

const flat = `mergefactor=1
   executable=/bin/fit
      executableargs=7, two words,it's,,$INPUT0,~,
 inputnumstreams=1
   inputstreamtype[0]= HPSS
   inputdir[0]=/tape/raw
   inputfile[0]=7.daq
#  inputfile[1]=8.daq
 outputnumstreams=1
   OutputStreamType[0]=UNIX
   outputdir[0]=/data
   outputfile[0]=7.root
 stdoutdir=/logs
 stdout=7.out
 stderr=7.err
 notify=shift@example.org
`

// generated has the size and shape of what a production script writes.
const generated = `
[output-0]
path = /tape/derived/pp510/ReversedField/R31b/2031/114/32114020
type = HPSS
file = zerobias_32114020_stream_4500012.micro.root

[output-1]
path = /tape/derived/pp510/ReversedField/R31b/2031/114/32114020
type = HPSS
file = zerobias_32114020_stream_4500012.histograms.root

[exec-0]
args = 25 R31b /scratch+01-04 -1 y2031 tof emc -noevent
gzip_output = True
stdout = /logs/R31b/zerobias_32114020_stream_4500012.log
stderr = /logs/R31b/zerobias_32114020_stream_4500012.err
exec = /software/bin/reconstruct

[main]
num_inputs = 1
num_outputs = 2
queue = default
auto_remove = true

[input-0]
path = /tape/raw/daq/2031/114/32114020
type = HPSS
file = zerobias_32114020_stream_4500012.daq
`

func parse(t *testing.T, text string) *Job {
	t.Helper()
	job, err := site.Parse("/jobs/a/job", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return job
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

func TestEveryKey(t *testing.T) {
	equal(t, parse(t, everyKey), &Job{
		Name: "calibrate 7 #2; 50%", NameLine: 3, Queue: "high", MaxTries: 5, AutoRemove: true,
		OnComplete: `echo "$CRS_JOB_ID" >> done`, OnError: "page  oncall",
		Resources: Resources{CPUs: 8, Memory: 1536 << 20, Disk: 20 << 30, TimeLimit: 36 * time.Hour},
		Programs: []Program{
			{
				Exec: "/jobs/a/bin/fit", Args: `-n 4 "$INPUT0"`, Env: "A=1 B='x y'",
				Stdout: "/jobs/a/logs/fit.out", Stderr: "/logs/fit.err", Gzip: true,
				Inputs: []int{0, 1}, Outputs: []int{0, 1, 2},
			},
			{Exec: "/bin/plot", Outputs: []int{2, 0}},
		},
		Inputs: []File{
			{Store: HPSS, Path: "/tape/raw/7.daq", Line: 35},
			{Store: Local, Path: "/jobs/tables/gains.db", Line: 40},
		},
		Outputs: []File{
			{Store: "EOS", Path: "/7.root", Overwrite: true, Line: 45},
			{Store: Unix, Path: "./scratch", Line: 51},
			{Store: NFS, Path: "/jobs/a/7.pdf", Optional: true, Line: 56},
		},
	})
}

func TestDefaults(t *testing.T) {
	equal(t, parse(t, program), &Job{Queue: "default", MaxTries: 2, Programs: []Program{{Exec: "/bin/true"}}})
}

func TestFlatFormat(t *testing.T) {
	job := parse(t, flat)
	args, _, err := job.Programs[0].Command(map[string]string{"INPUT0": "7.daq"})
	equal(t, err, nil)
	equal(t, args, []string{"7", "two words", "it's", "", "$INPUT0", "~"})
	job.Programs[0].Args = ""
	equal(t, job, &Job{
		Queue: "default", MaxTries: 2, Notify: "shift@example.org",
		Programs: []Program{{Exec: "/bin/fit", Stdout: "/logs/7.out", Stderr: "/jobs/a/7.err", Inputs: []int{0}, Outputs: []int{0}}},
		Inputs:   []File{{Store: HPSS, Path: "/tape/raw/7.daq", Line: 7}},
		Outputs:  []File{{Store: Unix, Path: "/data/7.root", Line: 12}},
	})
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, clean := range []string{everyKey, flat, generated} {
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		equal(t, err, nil)
		for name, text := range map[string]string{
			"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
			"CR":              strings.ReplaceAll(clean, "\n", "\r"),
			"BOM":             "\uFEFF" + clean,
			"UTF-16":          utf16,
			"no last newline": strings.TrimSuffix(clean, "\n"),
			"trailing spaces": strings.ReplaceAll(clean, "\n", " \t\n"),
			"indented":        "\t" + strings.ReplaceAll(clean, "\n", "\n\t"),
			"indented titles": strings.ReplaceAll(clean, "\n\n[", "\n#\n  ["),
			"Latin-1 comment": strings.Replace(clean, "A comment", "caf\xe9", 1),
			"case":            strings.NewReplacer("[main]", "[ MAIN ] # x", "\ntype = ", "\nTYPE:", "HPSS", "Hpss").Replace(clean),
		} {
			t.Run(name, func(t *testing.T) { equal(t, parse(t, text), parse(t, clean)) })
		}
	}
}

func TestSiteQueueOverridesTheFile(t *testing.T) {
	text := []byte(program + "[main]\nqueue = gone\n")
	job, err := Site{Queues: site.Queues, Queue: "LOW"}.Parse("job", text)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, job.Queue, "low")
	_, err = Site{Queues: site.Queues, Queue: "hihg"}.Parse("job", text)
	equal(t, fmt.Sprint(err), `job: unknown queue "hihg" (crs_qedit adds queues); did you mean "high"?`)
}

func TestReadTakesPathsFromTheFilesFolder(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	equal(t, os.Mkdir("jobs", 0o700), nil)
	equal(t, os.WriteFile("jobs/a", []byte("[exec-0]\nexec = run.sh"), 0o600), nil)
	job, err := site.Read("jobs/a")
	if err != nil {
		t.Fatal(err)
	}
	equal(t, job.Programs[0].Exec, filepath.Join(dir, "jobs/run.sh"))
}

func TestReadRefusesWhatIsNoJobFile(t *testing.T) {
	t.Chdir(t.TempDir())
	equal(t, syscall.Mkfifo("fifo", 0o600), nil)
	equal(t, os.WriteFile("huge", nil, 0o600), nil)
	equal(t, os.Truncate("huge", 1<<32), nil)
	for path, want := range map[string]string{
		"absent":    "absent: cannot be read: no such file",
		"a\nb":      `"a\nb": cannot be read`,
		"fifo":      "regular file",
		".":         "regular file",
		"/dev/zero": "regular file",
		"huge":      "larger than 4 MB",
	} {
		_, err := site.Read(path)
		if faults, _ := errors.AsType[Faults](err); len(faults) != 1 || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", path, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{everyKey, flat, generated} {
		f.Add(text)
	}
	for _, c := range faultCases {
		if len(c.text) < 1000 {
			f.Add(c.text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		job, err := site.Parse("/jobs/job", []byte(text))
		if err != nil {
			faults, _ := errors.AsType[Faults](err)
			if len(faults) == 0 || slices.ContainsFunc(faults, func(f Fault) bool { return strings.ContainsFunc(f.Text, unprintable) }) {
				t.Fatalf("not faults that are safe to print: %q", err)
			}
			return
		}
		if len(job.Programs) == 0 {
			t.Fatal("a job without a program")
		}
		for _, p := range job.Programs {
			if _, _, err := p.Command(nil); err != nil || !filepath.IsAbs(p.Exec) {
				t.Fatalf("%+v cannot run: %v", p, err)
			}
		}
		for _, file := range slices.Concat(job.Inputs, job.Outputs) {
			if file.Store == "" || !filepath.IsAbs(file.Path) && !strings.HasPrefix(file.Path, "./") {
				t.Fatalf("%+v has no place", file)
			}
		}
		stored, err := json.Marshal(job)
		equal(t, err, nil)
		var loaded Job
		equal(t, json.Unmarshal(stored, &loaded), nil)
		equal(t, loaded.Digest(), job.Digest())
	})
}

func BenchmarkParse(b *testing.B) {
	data := []byte(generated)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := site.Parse("/jobs/job", data); err != nil {
			b.Fatal(err)
		}
	}
}
