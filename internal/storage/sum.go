package storage

import (
	"context"
	"errors"
	"fmt"
	"hash"
	"hash/adler32"
	"io"
	"os"
	"path/filepath"
	"sync"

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
	size := min(info.Size()+4096, 1<<20)
	m, block, other := newMeter(ctx), make([]byte, size), make([]byte, size)
	// Summing a block takes about as long as reading and writing one, so it goes on beside them.
	var summing sync.WaitGroup
	defer summing.Wait()
	for ; ctx.Err() == nil; block, other = other, block {
		n, err := f.Read(block)
		summing.Wait()
		if errors.Is(err, io.EOF) {
			return m.sum(), ctx.Err()
		} else if err != nil {
			return job.Sum{}, classify(err)
		}
		data := block[:n]
		summing.Go(func() { _, _ = m.Write(data) }) // it fails only once ctx has ended
		if _, err := w.Write(data); err != nil {
			return job.Sum{}, classify(err)
		}
	}
	return job.Sum{}, classify(ctx.Err())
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
