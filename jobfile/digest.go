package jobfile

import (
	"crypto/sha256"
	"encoding/binary"
	"hash/crc32"
	"path"
)

// Digest is the first half of a SHA-256 sum.
type Digest [16]byte

// NearBytes is how much of a digest near replaces.
const NearBytes = 4

// near starts a digest with a checksum of a file's folder. A campaign works through a few folders at
// a time, so an index of such digests is written in a few places, and need not fit in memory.
func (d Digest) near(f File) Digest {
	folder, _ := path.Split(f.Path)
	binary.BigEndian.PutUint32(d[:], crc32.ChecksumIEEE([]byte(folder)))
	return d
}

// Digest identifies the whole description, however its file was named, ordered or spaced.
func (j *Job) Digest() Digest {
	e := make(encoding, 0, 1024).work(j).text(j.Name).text(j.Queue).text(j.OnComplete).text(j.OnError).text(j.Notify)
	e = e.number(int64(j.MaxTries)).flag(j.AutoRemove)
	r := j.Resources
	e = e.number(int64(r.CPUs)).number(r.Memory).number(r.Disk).number(int64(r.TimeLimit))
	for _, p := range j.Programs {
		e = e.text(p.Stdout).text(p.Stderr).flag(p.Gzip)
	}
	for _, files := range [][]File{j.Inputs, j.Outputs} {
		for _, f := range files {
			e = e.text(f.Store).flag(f.Optional).flag(f.Overwrite)
			if f.Size != nil {
				e = e.number(-1).number(*f.Size)
			}
			if f.Adler32 != "" {
				e = e.number(-2).text(f.Adler32)
			}
		}
	}
	if j.Priority != 0 || j.Reason != "" {
		e = e.number(-3).number(int64(j.Priority)).text(j.Reason)
	}
	if j.Owner != "" || j.Project != "" || j.Comment != "" {
		e = e.number(-10).text(j.Owner).text(j.Project).text(j.Comment)
	}
	if j.Host != "" || j.Top != 0 {
		e = e.number(-20).text(j.Host).number(int64(j.Top))
	}
	if j.Retries != nil {
		e = e.number(-4).number(int64(*j.Retries))
	}
	if j.KeepFailed {
		e = e.number(-20)
	}
	if len(j.Outputs) > 0 {
		return e.sum().near(j.Outputs[0])
	}
	return e.sum()
}

// Work identifies what the job computes: its commands, and the places of its inputs and outputs.
// How it is run and where its logs go play no part. These digests are stored for ever, so their
// encoding must never change.
func (j *Job) Work() Digest { return make(encoding, 0, 1024).work(j).sum() }

// Key identifies the file's place. LOCAL, NFS and UNIX are three ways to reach the same places.
// The key of a file that is InWorkDir means nothing outside its job.
func (f File) Key() Digest { return make(encoding, 0, 256).place(f).sum().near(f) }

func (e encoding) work(j *Job) encoding {
	e = e.number(int64(len(j.Programs)))
	for _, p := range j.Programs {
		e = e.text(p.Exec).words(p.Args).words(p.Env).indexes(p.Inputs).indexes(p.Outputs)
	}
	for _, files := range [][]File{j.Inputs, j.Outputs} {
		e = e.number(int64(len(files)))
		for _, f := range files {
			e = e.place(f)
		}
	}
	return e
}

// A place is where a file lies, whichever way it is reached.
type place struct{ namespace, path string }

func (f File) place() place {
	if f.Store == NFS || f.Store == Unix {
		return place{Local, f.Path}
	}
	return place{f.Store, f.Path}
}

// An encoding is a run of fields that each show where they end, so that no two runs are alike.
type encoding []byte

func (e encoding) number(n int64) encoding { return binary.AppendVarint(e, n) }

func (e encoding) text(s string) encoding { return append(e.number(int64(len(s))), s...) }

func (e encoding) flag(set bool) encoding {
	if set {
		return e.number(1)
	}
	return e.number(0)
}

func (e encoding) place(f File) encoding {
	at := f.place()
	return e.text(at.namespace).text(at.path)
}

func (e encoding) indexes(list []int) encoding {
	for _, i := range list {
		e = e.number(int64(i))
	}
	return e.number(-1)
}

// words leaves out spacing and the style of quoting, but tells $X from '$X'.
func (e encoding) words(text string) encoding {
	mark := func(_, written string) string { return "\x00" + written + "\x00" }
	err := eachWord(text, mark, func(word string) error {
		e = e.text(word)
		return nil
	})
	if err != nil { // only in a Job that did not come from Parse
		e = e.number(-2).text(text)
	}
	return e.number(-1)
}

func (e encoding) sum() Digest {
	sum := sha256.Sum256(e)
	return Digest(sum[:len(Digest{})])
}
