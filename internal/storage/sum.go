package storage

import (
	"context"
	"errors"
	"fmt"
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

	hash := adler32.New()
	size, err := io.CopyBuffer(io.MultiWriter(w, hash), stoppable{ctx, f}, make([]byte, 256<<10))
	if err != nil {
		return job.Sum{}, classify(err)
	}
	return job.Sum{Size: size, Adler32: fmt.Sprintf("%08x", hash.Sum32())}, nil
}

// stoppable is a reader that fails once its context has ended.
type stoppable struct {
	ctx context.Context
	r   io.Reader
}

func (s stoppable) Read(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.r.Read(p)
}
