package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"crs/internal/job"
)

// dcache copies with dccp. That can do nothing else, so the rest goes through dCache's mounted namespace.
type dcache struct {
	files
	dccp string
}

func newDCache(c Config) Store { return dcache{dccp: cmp.Or(c.DCCP, "dccp")} }

func (d dcache) Get(ctx context.Context, path, local string) (job.Sum, error) {
	// dccp has one exit status for every fault; the namespace can tell them apart.
	if _, err := d.Stat(ctx, path); err != nil {
		return job.Sum{}, err
	}
	if err := d.copy(ctx, path, local); err != nil {
		return job.Sum{}, err
	}
	return sumFile(ctx, local)
}

func (d dcache) Put(ctx context.Context, local, path string) (job.Sum, error) {
	sum, err := sumFile(ctx, local)
	if err != nil {
		return job.Sum{}, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return job.Sum{}, classify(err)
	}
	// A file in dCache is written only once.
	if err := d.Remove(ctx, path); err != nil && !errors.Is(err, ErrMissing) {
		return job.Sum{}, err
	}
	return sum, d.copy(ctx, local, path)
}

// copy runs dccp. Both paths are absolute, so it takes neither for an option or a URL.
func (d dcache) copy(ctx context.Context, from, to string) error {
	cmd := exec.CommandContext(ctx, d.dccp, from, to)
	cmd.WaitDelay = time.Second // a wrapper script's children may hold the pipe
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("dccp: %w: %s", cmp.Or(ctx.Err(), err), strings.TrimSpace(string(out)))
	}
	return nil
}

// checkDCache has dccp copy a local file, which takes no server.
func checkDCache(ctx context.Context, c Config) (err error) {
	program := cmp.Or(c.DCCP, "dccp")
	if err := findTool("dccp", program); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "crs-doctor")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	probe := filepath.Join(dir, "probe")
	if err := os.WriteFile(probe, []byte("probe"), 0o600); err != nil {
		return err
	}
	if _, err := newDCache(c).Get(ctx, probe, probe+".copy"); err != nil {
		return fmt.Errorf("%s could not copy a local file: %w: check that it is dCache's dccp", program, err)
	}
	return nil
}
