package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"crs/internal/job"
)

// pool is several mounted disks as one store. A path is within the pool, and names the file on whichever disk has it.
type pool struct {
	files
	config Config
}

func newPool(c Config) Store { return pool{config: c} }

// DiskOf returns the disk of a pool that has a file. It looks first where the ledger has it, then on the attempt's own disk.
func (c Config) DiskOf(path string) (string, error) {
	var trouble error
	for _, disk := range slices.Concat([]string{strings.TrimSuffix(c.RealPaths[path], path), c.Disk}, c.Disks) {
		if disk == "" {
			continue
		}
		if _, err := os.Lstat(disk + path); err == nil {
			return disk, nil
		} else if !errors.Is(err, fs.ErrNotExist) {
			trouble = cmp.Or(trouble, classify(err))
		}
	}
	return "", cmp.Or(trouble, fmt.Errorf("%w: no disk of the pool has %s", ErrMissing, path))
}

// ReadPath is where a file is read from: in a pool its real path, and elsewhere the path itself.
func (c Config) ReadPath(path string) string {
	disk, _ := c.DiskOf(path) // whoever reads it meets the error
	return disk + path
}

// WritePath is likewise where a file is written to.
func (c Config) WritePath(path string) string { return c.Disk + path }

func (p pool) Stat(ctx context.Context, path string) (Info, error) {
	disk, err := p.config.DiskOf(path)
	if err != nil {
		return Info{}, err
	}
	return p.files.Stat(ctx, disk+path)
}

func (p pool) Get(ctx context.Context, path, local string) (job.Sum, error) {
	disk, err := p.config.DiskOf(path)
	if err != nil {
		return job.Sum{}, err
	}
	return p.files.Get(ctx, disk+path, local)
}

// Put writes to the attempt's disk, or without one to the first.
func (p pool) Put(ctx context.Context, local, path string) (job.Sum, error) {
	disk, err := p.config.DiskOf(path)
	if errors.Is(err, ErrMissing) {
		disk = cmp.Or(p.config.Disk, p.config.Disks[0])
	} else if err != nil {
		return job.Sum{}, err
	}
	// Making the disk's own folder would hide the file under a missing mount.
	if _, err := os.Stat(disk); err != nil {
		return job.Sum{}, fmt.Errorf("the disk is not mounted here: %s", err.Error())
	}
	return p.files.Put(ctx, local, disk+path)
}

// Rename keeps a file on its disk. The name counts as taken if any disk has it.
func (p pool) Rename(ctx context.Context, from, to string, replace bool) error {
	disk, err := p.config.DiskOf(from)
	if err != nil {
		return err
	}
	other, err := p.config.DiskOf(to)
	switch {
	case errors.Is(err, ErrMissing), other == disk:
		return p.files.Rename(ctx, disk+from, disk+to, replace)
	case err != nil:
		return err
	case !replace:
		return fmt.Errorf("rename to %s: %w", other+to, ErrExists)
	}
	if err := p.files.Rename(ctx, disk+from, disk+to, true); err != nil {
		return err
	}
	return p.files.Remove(ctx, other+to)
}

func (p pool) Remove(ctx context.Context, path string) error {
	disk, err := p.config.DiskOf(path)
	if err != nil {
		return err
	}
	return p.files.Remove(ctx, disk+path)
}
