package storage

import (
	"fmt"
	"hash/adler32"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"crs/internal/job"
	"crs/internal/spool"
	"crs/internal/storage"
	"crs/internal/testbed"
	"crs/jobfile"
)

// lab holds the files to be copied, and a folder for the copies that is emptied before each run.
type lab struct {
	*testing.B
	samples, copies string
	random          io.Reader
}

// sample is a file of random bytes.
type sample struct {
	path string
	sum  job.Sum
}

// contestant is a way to copy some samples.
type contestant struct {
	name  string
	run   func() cost
	scale float64 // the whole task, as a multiple of what a run does
}

// cost leaves out what the server spends.
type cost struct {
	wall, cpu time.Duration
	memory    int64
}

func newLab(b *testing.B) *lab {
	return &lab{B: b, samples: b.TempDir(), copies: b.TempDir(), random: rand.NewChaCha8([32]byte{})}
}

func (l *lab) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l *lab) sample(name string, size int64) sample {
	f, err := os.Create(filepath.Join(l.samples, name))
	l.must(err)
	hash := adler32.New()
	_, err = io.CopyN(io.MultiWriter(f, hash), l.random, size)
	l.must(err)
	l.must(f.Close())
	return sample{f.Name(), job.Sum{Size: size, Adler32: fmt.Sprintf("%08x", hash.Sum32())}}
}

func (l *lab) copyOf(s sample) string { return filepath.Join(l.copies, filepath.Base(s.path)) }

func (l *lab) wantCopy(s sample) {
	info, err := os.Stat(l.copyOf(s))
	l.must(err)
	if info.Size() != s.sum.Size {
		l.Fatalf("the copy of %s has %d bytes, want %d", s.path, info.Size(), s.sum.Size)
	}
}

// clean keeps one run from paying for another's writes.
func (l *lab) clean() {
	l.must(os.RemoveAll(l.copies))
	l.must(os.Mkdir(l.copies, 0o700))
	syscall.Sync()
	// A virtual machine gives idle memory back to its host, and a copy into such pages takes several times as long.
	l.must(exec.Command("dd", "if=/dev/zero", "of=/dev/null", "iflag=fullblock", "count=1", fmt.Sprint("bs=", *size*3/2)).Run())
}

// measure runs a command, and adds what that costs to c.
func (l *lab) measure(c *cost, cmd *exec.Cmd) {
	start := time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		l.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	c.wall += time.Since(start)
	c.cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	c.memory = max(c.memory, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss<<10)
}

// peer runs a command for each sample.
func (l *lab) peer(name string, samples []sample, command func(sample) *exec.Cmd) contestant {
	return contestant{name, func() (c cost) {
		for _, s := range samples {
			l.measure(&c, command(s))
			l.wantCopy(s)
		}
		return c
	}, 1}
}

// importing is a job that has the samples as inputs, and does nothing with them.
func (l *lab) importing(name string, store storage.Config, samples []sample) contestant {
	j := jobfile.Job{Programs: []jobfile.Program{{Exec: "/bin/true"}}}
	for _, s := range samples {
		j.Inputs = append(j.Inputs, jobfile.File{Store: "STORE", Path: s.path})
	}
	return contestant{name, func() cost {
		c, result := l.attempt(j, store)
		l.wantSums(result.Inputs, samples)
		return c
	}, 1}
}

// exporting is a job that makes the samples its outputs with hard links, which take next to no time.
func (l *lab) exporting(name string, store storage.Config, samples []sample) contestant {
	j := jobfile.Job{Programs: []jobfile.Program{{Exec: "/bin/ln"}}}
	for _, s := range samples {
		j.Programs[0].Args += "'" + s.path + "' "
		j.Outputs = append(j.Outputs, jobfile.File{Store: "STORE", Path: l.copyOf(s)})
	}
	j.Programs[0].Args += "."
	return contestant{name, func() cost {
		c, result := l.attempt(j, store)
		l.wantSums(result.Outputs, samples)
		for _, s := range samples {
			l.wantCopy(s)
		}
		return c
	}, 1}
}

// attempt times crs_run from its start to its exit.
func (l *lab) attempt(j jobfile.Job, store storage.Config) (c cost, result spool.Result) {
	spec := spool.Spec{Attempt: job.Attempt{Job: 1, N: 1}, Job: j, Stores: map[string]storage.Config{"STORE": store}}
	folder := spool.Spool(l.TempDir())
	l.must(folder.Create(spec))
	cmd := exec.Command(testbed.Program(l, "crs_run"))
	cmd.Dir = folder.Dir(spec.Attempt)
	l.measure(&c, cmd)
	result, err := spool.ReadResult(cmd.Dir)
	l.must(err)
	if result.State != job.Done {
		l.Fatalf("the job ended as %v: %v", result.State, result.Failure)
	}
	return c, result
}

func (l *lab) wantSums(results []job.FileResult, samples []sample) {
	for n, s := range samples {
		if results[n].Sum != s.sum {
			l.Fatalf("crs_run gave %s the sum %v, want %v", s.path, results[n].Sum, s.sum)
		}
	}
}
