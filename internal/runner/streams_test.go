package runner

import (
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"crs/internal/job"
	"crs/jobfile"
)

func (r *rig) gunzip(name string) string {
	r.Helper()
	zip, err := gzip.NewReader(strings.NewReader(r.read(name)))
	r.must(err)
	content, err := io.ReadAll(zip)
	r.must(err)
	return string(content)
}

func TestStreamsAreKeptOnFailureAndReplacedByANewRun(t *testing.T) {
	r := newRig(t)
	r.write("logs/later", "of an earlier run")
	p := r.program("echo out; echo err >&2; exit 1")
	p.Stdout, p.Stderr, p.Gzip = r.path("logs/new/out"), r.path("logs/new/err"), true
	r.program("echo never").Stdout = r.path("logs/later")
	for range 2 {
		r.fails(job.CodeExecution, "exec-0")
		same(r, "files", r.list(r.path("logs/new")), "err.gz out.gz")
		same(r, "stdout", r.gunzip("logs/new/out.gz"), "out\n")
		same(r, "stderr", r.gunzip("logs/new/err.gz"), "err\n")
		same(r, "stdout of exec-1", r.read("logs/later"), "")
	}
}

func TestSharedStreamKeepsEveryLineInOrder(t *testing.T) {
	for _, zipped := range []bool{false, true} {
		t.Run(fmt.Sprint("gzip ", zipped), func(t *testing.T) {
			r := newRig(t)
			r.must(os.Symlink("logs", r.path("alias")))
			for _, script := range []string{"echo 1; echo 2 >&2; echo 3", "echo 4 >/dev/stderr; echo 5"} {
				p := r.program(script)
				p.Stdout, p.Stderr, p.Gzip = r.path("logs/all"), r.path("alias/all"), zipped
			}
			r.succeeds()
			if zipped {
				same(r, "content", r.gunzip("logs/all.gz"), "1\n2\n3\n4\n5\n")
			} else {
				same(r, "content", r.read("logs/all"), "1\n2\n3\n4\n5\n")
			}
		})
	}
}

func TestStreamThatCannotBeWritten(t *testing.T) {
	r := newRig(t)
	p := r.program("echo lost")
	p.Stdout = r.write("file", "") + "/log"
	r.fails(job.CodeIO, "the stdout or stderr of exec-0 could not be opened: not a directory")
	p.Stdout = "/dev/full"
	r.fails(job.CodeIO, "a stdout or stderr file could not be written: no space left")
}

func TestLogIsCappedAndKeepsTheEnd(t *testing.T) {
	r := newRig(t)
	r.program(fmt.Sprintf("yes | head -c %d; printf 'last words' >&2", 2*logLimit))
	r.succeeds()
	if size := len(r.log()); size > logLimit+2*tailSize {
		t.Errorf("the log has %d bytes", size)
	}
	r.logHas("the log is full")
	r.logHas(fmt.Sprintf(" %d bytes were left out", logLimit+len("last words")-tailSize))
	r.logHas("y\nlast words\n2")
}

func TestStreamIsNoFileOfTheJob(t *testing.T) {
	r := newRig(t)
	r.useDCCP(`cp "$1" "$2"`)
	r.input(jobfile.DCache, "files/a.gz", "events")
	r.output(jobfile.Unix, "files/b.gz")
	r.output(jobfile.NFS, "files/c.gz").Overwrite = true
	r.write("files/c.gz", "result")
	r.must(os.Symlink("files", r.path("alias")))
	p := r.program("echo noise")
	p.Stdout, p.Gzip = strings.TrimSuffix(r.write("log.gz", "earlier"), ".gz"), true
	for name, label := range map[string]string{"a": "input 0", "b": "output 0", "c": "output 1"} {
		p.Stderr = r.path("alias/" + name)
		r.fails(job.CodeIO, "the stdout or stderr of exec-0 could not be opened: it is the same file as "+label)
		same(r, "files", r.list(r.path("files")), "a.gz c.gz")
		same(r, "contents", r.read("files/a.gz")+r.read("files/c.gz")+r.read("log.gz"), "eventsresultearlier")
	}
}
