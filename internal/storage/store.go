// Package storage moves files between a worker's disk and the stores that job files name.
package storage

import (
	"context"
	"errors"

	"crs/internal/job"
)

// Store is a place that holds files under absolute paths. Its methods may be
// called concurrently, and stop when their context ends. They do not retry,
// and need not be atomic or truthful: callers verify. Get and Put call
// Progressed as data moves.
type Store interface {
	// Stat describes the file at path.
	Stat(ctx context.Context, path string) (Info, error)

	// Get copies path to a new local file, and returns the sum of what arrived.
	Get(ctx context.Context, path, local string) (job.Sum, error)

	// Put copies a local file to path, creating folders and replacing any
	// file there, and returns the sum of the local file.
	Put(ctx context.Context, local, path string) (job.Sum, error)

	// Rename moves a file within its folder. Unless replace is set, a file at to is ErrExists.
	Rename(ctx context.Context, from, to string, replace bool) error

	// Remove deletes a file.
	Remove(ctx context.Context, path string) error

	// Close ends any connections.
	Close() error
}

// Info describes a file in a store.
type Info struct {
	Sum    job.Sum // with a checksum only if the store gives one for free
	OnTape bool    // not in the disk cache, so that reading it would wait for a tape
}

// A store's errors wrap one of these where it can tell. Any other error may pass.
var (
	ErrMissing   = errors.New("no such file")
	ErrExists    = errors.New("file exists")
	ErrPermanent = errors.New("refused") // such as a denied permission
)
