package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash"
	"hash/adler32"
	"io"
	"os"
	"path/filepath"

	"crs/internal/job"
)

// Sum returns the size and checksum of the file at path. Where the store gives
// no checksum and is not mounted, it reads the file through the local folder scratch.
func Sum(ctx context.Context, store Store, path, scratch string) (job.Sum, error) {
	info, err := store.Stat(ctx, path)
	if err != nil || info.Sum.Adler32 != "" {
		return info.Sum, err
	}
	if _, mounted := store.(files); mounted {
		return sumFile(ctx, path)
	}
	dir, err := os.MkdirTemp(scratch, "sum")
	if err != nil {
		return job.Sum{}, err
	}
	sum, err := store.Get(ctx, path, filepath.Join(dir, "copy"))
	return sum, errors.Join(err, os.RemoveAll(dir))
}

// sumFile returns the size and checksum of a local file.
func sumFile(ctx context.Context, local string) (job.Sum, error) {
	return readFile(ctx, local, io.Discard)
}

// readFile writes a local file to w, and returns the sum of what it wrote.
func readFile(ctx context.Context, local string, w io.Writer) (job.Sum, error) {
	f, err := os.Open(local)
	if err != nil {
		return job.Sum{}, classify(err)
	}
	defer func() { _ = f.Close() }() // only read

	info, err := f.Stat()
	if err != nil {
		return job.Sum{}, classify(err)
	}
	m, block := newMeter(ctx), make([]byte, min(info.Size()+4096, 1<<20))
	// Unless it is hidden, the file's WriteTo copies through a small buffer of its own.
	if _, err := io.CopyBuffer(tandem{w, m}, struct{ io.Reader }{f}, block); err != nil {
		return job.Sum{}, classify(err)
	}
	return m.sum(), ctx.Err()
}

// meter is a writer that sums what a transfer moves and reports its progress. It fails once its context has ended.
type meter struct {
	ctx  context.Context
	hash hash.Hash32
	size int64
}

func newMeter(ctx context.Context) *meter { return &meter{ctx: ctx, hash: adler32.New()} }

func (m *meter) Write(p []byte) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	Progressed(m.ctx)
	m.size += int64(len(p))
	return m.hash.Write(p)
}

func (m *meter) sum() job.Sum {
	return job.Sum{Size: m.size, Adler32: fmt.Sprintf("%08x", m.hash.Sum32())}
}

// tandem writes to two writers at the same time, as summing a block takes about as long as writing it.
type tandem struct{ a, b io.Writer }

func (t tandem) Write(p []byte) (int, error) {
	other := make(chan error)
	go func() {
		_, err := t.b.Write(p)
		other <- err
	}()
	n, err := t.a.Write(p)
	return n, cmp.Or(err, <-other)
}
