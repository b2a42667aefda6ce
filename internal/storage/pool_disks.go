package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"crs/jobfile"
)

const defaultReserve = "1GB"

// ReserveBytes is the space that a pool leaves free on each disk.
func (c Config) ReserveBytes() (int64, error) {
	return jobfile.ParseSize(cmp.Or(c.Reserve, defaultReserve))
}

func within(name, folder string) bool { return strings.HasPrefix(name+"/", folder+"/") }

func validatePool(c Config) error {
	var faults []error
	if len(c.Disks) == 0 {
		faults = append(faults, errors.New(`a pool needs disks: set it to a list of folders, such as ["/data1", "/data2"]`))
	}
	for i, disk := range c.Disks {
		if !path.IsAbs(disk) || disk != path.Clean(disk) || disk == "/" {
			faults = append(faults, fmt.Errorf(`disks has %q: give a folder's full path, without a / at its end, such as "/data1"`, disk))
		} else if j := slices.IndexFunc(c.Disks[:i], func(d string) bool { return within(d, disk) || within(disk, d) }); j >= 0 {
			faults = append(faults, fmt.Errorf("disks has %q and %q, which overlap: remove one", c.Disks[j], disk))
		}
	}
	if _, err := c.ReserveBytes(); err != nil {
		faults = append(faults, fmt.Errorf("reserve %w", err))
	}
	if c.Writers < 0 {
		faults = append(faults, fmt.Errorf("writers is %d: set it to 1 or more", c.Writers))
	}
	return errors.Join(faults...)
}

func checkPoolPath(c Config, name string) error {
	for _, disk := range c.Disks {
		if within(name, disk) {
			return fmt.Errorf("CRS picks the disk: leave out %s", disk)
		}
	}
	return nil
}

func checkPool(ctx context.Context, c Config) (err error) {
	for _, disk := range c.Disks {
		_, trouble := FreeSpace(ctx, disk)
		err = errors.Join(err, trouble)
	}
	return err
}

// FreeSpace returns the bytes that this account may still write to a disk. It leaves a hung mount behind when ctx ends.
func FreeSpace(ctx context.Context, disk string) (int64, error) {
	var stat unix.Statfs_t
	done := make(chan error, 1)
	go func() { done <- cmp.Or(unix.Access(disk+"/", unix.W_OK), unix.Statfs(disk, &stat)) }()
	select {
	case <-ctx.Done():
		return 0, fmt.Errorf("the disk %s does not answer: %w", disk, ctx.Err())
	case err := <-done:
		if err != nil {
			return 0, fmt.Errorf("the disk %s: %w; mount it and let this account write there, or take it out of disks", disk, err)
		}
		return int64(stat.Bavail) * stat.Frsize, nil
	}
}
